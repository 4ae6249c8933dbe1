"""A worker process: reads a job and then ranges of draws, and replies with batches or errors."""

import os
import pickle
import sys
import threading
import traceback
from contextlib import suppress
from typing import BinaryIO

from ggm.resample.batches import Job, run_batch


def serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not land among the replies
    threading.excepthook = lambda failure: os._exit(1)  # the parent must not wait for a lost reply
    # Draws run aside, so that the parent's end is noticed in the middle of one.
    with suppress(EOFError, pickle.UnpicklingError):
        job = pickle.load(sys.stdin.buffer)
        while True:
            numbers = pickle.load(sys.stdin.buffer)
            threading.Thread(target=_reply, args=(job, numbers, replies)).start()
    os._exit(0)


def _reply(job: Job, numbers: range, replies: BinaryIO) -> None:
    try:
        reply = pickle.dumps(run_batch(job, numbers))
    except Exception as error:
        error.add_note(traceback.format_exc())
        reply = pickle.dumps(error)
    replies.write(reply)
    replies.flush()


if __name__ == "__main__":
    serve()
