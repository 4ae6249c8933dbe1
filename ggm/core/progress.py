"""Long steps say how far they are; a front end may listen. By default nothing is shown."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[int], None]
Listener = Callable[[str, int | None], AbstractContextManager[Advance]]


def _ignore(description: str, total: int | None) -> AbstractContextManager[Advance]:
    return nullcontext(lambda steps: None)


_listener: ContextVar[Listener] = ContextVar("listener", default=_ignore)


def stage(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """`with stage("Resampling", 1000) as advance:` and then `advance(steps_done)`."""
    return _listener.get()(description, total)


@contextmanager
def reporting_to(listener: Listener = _ignore) -> Iterator[None]:
    """Send the stages inside this block to `listener`, or to nobody."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
