"""Every report starts in Firefox too, which is driven through its Marionette protocol."""

import json
import shutil
import socket
import subprocess
import time

import pytest

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
# The page marks itself ready only if all of its script ran.
STATE = """
const done = arguments[0], deadline = Date.now() + 20000;
(function look() {
  const ready = Boolean(document.documentElement.dataset.ready);
  if (!ready && Date.now() < deadline) return setTimeout(look, 20);
  const inked = (canvas) =>
    canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
  const blank = [...document.querySelectorAll("canvas")].filter((canvas) => !inked(canvas));
  done({ ready, blank: blank.length, rows: document.querySelectorAll("tbody tr").length > 0 });
})();
"""


def receive(stream):
    length = b"".join(iter(lambda: stream.read(1) or b":", b":"))
    return json.loads(stream.read(int(length)))


@pytest.fixture
def firefox(tmp_path):
    """`firefox(command, **parameters)` gives the answer to a WebDriver command."""
    if FIREFOX is None:
        pytest.skip("needs Firefox on PATH")
    (tmp_path / "user.js").write_text('user_pref("marionette.port", 0);')
    line = [FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", tmp_path]
    process = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    port = tmp_path / "MarionetteActivePort"

    def send(command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        connection.sendall(b"%d:%s" % (len(message), message))
        _, _, error, answer = receive(stream)
        assert error is None
        return answer

    try:
        for _ in range(600):
            if port.exists() and port.read_text():
                break
            time.sleep(0.1)
        with socket.create_connection(("127.0.0.1", int(port.read_text())), 60) as connection:
            stream = connection.makefile("rb")
            receive(stream)
            send("NewSession")
            yield send
    finally:
        process.terminate()
        process.wait()


def test_every_report_starts_in_firefox(firefox, results, other_models, tmp_path):
    for kind, result in (results | other_models).items():
        firefox("Navigate", url=result.report(tmp_path / f"{kind}.html").as_uri())
        state = firefox("ExecuteAsyncScript", script=STATE, args=[])["value"]
        assert state == {"ready": True, "blank": 0, "rows": True}, kind
