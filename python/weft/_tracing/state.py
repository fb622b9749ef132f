"""The trace that a thread is making."""

import contextlib
import threading
from collections.abc import Hashable, Iterator
from types import FrameType
from typing import Any, NoReturn

from weft._core import Builder, Tree
from weft._errors import Error, WeftTypeError
from weft._tracing.sites import Sites
from weft._tracing.types import Form


class Trace:
    """One run of a function on placeholders."""

    def __init__(self, builder: Builder, root: FrameType) -> None:
        self.builder = builder
        self.sites = Sites(root)
        self.token = object()  # What placeholders keep, so that one that escapes does not keep the whole trace.
        self.forms: list[Form] = []
        self.constants: dict[Hashable, tuple[Any, Tree]] = {}  # Captured arrays, with their parameters, in order.
        self.short_sizes: list[Any] = []  # The terms that are known to be 0 or 1.
        self.definitions: list[Any] = []  # Of the recursive functions whose bodies are running.


class _Thread(threading.local):
    trace: Trace | None = None


thread = _Thread()


@contextlib.contextmanager
def opened(trace: Trace) -> Iterator[Trace]:
    enclosing, thread.trace = thread.trace, trace
    try:
        yield trace
    finally:
        thread.trace = enclosing


def current() -> Trace:
    assert thread.trace is not None
    return thread.trace


def builder() -> Builder:
    return current().builder


def fail(message: str, kind: type[Error] = WeftTypeError) -> NoReturn:
    """Raises an error that names the user's line which is running."""
    sites = thread.trace.sites if thread.trace else Sites()
    raise kind(sites.here().describe(message)) from None
