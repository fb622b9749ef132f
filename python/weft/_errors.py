"""The exceptions. Each is a `weft.Error` and, where the cause can be told, the builtin that Python would raise."""

import re

__all__ = [
    "Error", "InternalError", "WeftAssertionError", "WeftAttributeError", "WeftIndexError", "WeftMemoryError",
    "WeftOverflowError", "WeftRecursionError", "WeftTypeError", "WeftValueError", "WeftZeroDivisionError",
]  # fmt: skip


class Error(Exception):
    """A mistake in a program or its data. The message names the place in the source and the values involved."""


class WeftTypeError(Error, TypeError):
    """Types or ranks that do not fit, or a traced value where Python needs a real one."""


class WeftValueError(Error, ValueError):
    """Sizes that do not fit, or another bad value."""


class WeftIndexError(Error, IndexError):
    """An index out of bounds, or too many indices."""


class WeftAttributeError(Error, AttributeError):
    """A field or method that a traced value does not have."""


class WeftOverflowError(Error, OverflowError):
    """A Python integer that does not fit the type that it meets."""


class WeftZeroDivisionError(Error, ZeroDivisionError):
    """An integer divided by zero."""


class WeftAssertionError(Error, AssertionError):
    """A failed `weft.assert_that`."""


class WeftMemoryError(Error, MemoryError):
    """An array that there is no room for."""


class WeftRecursionError(Error, RecursionError):
    """Recursion that is too deep."""


class InternalError(RuntimeError):
    """A fault in Weft itself."""


_CAUSES: tuple[tuple[str, type[Error]], ...] = (
    (r"assertion failed", WeftAssertionError),
    (r"(index|slice) .* is out of bounds|.* has rank \d+, but is given", WeftIndexError),
    (r"division by zero", WeftZeroDivisionError),
    (r"out of memory", WeftMemoryError),
    (r"recursion too deep", WeftRecursionError),
    (r"the Python integer", WeftOverflowError),
    (r"size |negative |the step of a slice|\w+ of an empty array|there is no device|.* has no axis", WeftValueError),
    (r"(an argument or|a) result has rank", WeftTypeError),
)


_ONLY_KNOWN_ONES_FIT = (
    "Operators repeat an axis of size 1 only if the function itself makes it so, as x[:, None], x[:, 0:1] and "
    "keepdims=True do."
)


def from_message(text: str, while_tracing: bool) -> Error:
    """The exception for a message of the compiler or the runtime, which have one class for all mistakes."""
    place, _, cause = text.partition("error: ")
    cause = cause or text
    if re.match(r"size mismatch: (1 and \d+|\d+ and 1)$", cause, re.MULTILINE) and ".weft:" not in place:
        text += f"\n{_ONLY_KNOWN_ONES_FIT}"
    for pattern, kind in _CAUSES:
        if re.match(pattern, cause):
            return kind(text)
    return WeftTypeError(text) if while_tracing else Error(text)
