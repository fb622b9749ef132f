"""Compiled functions."""

from __future__ import annotations

import _thread
import functools
import os
import sys
import types
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple, overload

from weft import _core
from weft._errors import WeftTypeError, WeftValueError

__all__ = ["Function", "Statistics", "jit"]

Math = Literal["strict", "default", "fast"]
Stage = Literal["ir", "plan", "loops", "llvm", "asm", "cuda", "opencl"]
Static = str | int | Iterable[str | int]

_MOST_THREADS = 1024


class Statistics(NamedTuple):
    """What a function has done so far, over all its signatures. Compile time leaves out tracing."""

    traces: int = 0
    kernels_compiled: int = 0
    kernels_loaded: int = 0
    launches: int = 0
    compile_seconds: float = 0
    uploads: int = 0
    uploaded_bytes: int = 0
    downloads: int = 0
    downloaded_bytes: int = 0


def _total(*parts: Sequence[Any]) -> Statistics:
    return Statistics(*map(sum, zip(*parts)))


class Options(NamedTuple):
    """As the extension takes them."""

    device: str
    threads: int
    math: int

    @staticmethod
    def checked(device: str | None, threads: int | None, math: Math) -> Options:
        """Whether the device is present shows at the first call, since looking for it starts its driver."""
        if not isinstance(device, str | None):
            raise WeftTypeError(f"device must be a name such as 'cpu' or 'cuda:0', not {device!r}")
        if threads is not None and threads not in range(1, _MOST_THREADS + 1):
            raise WeftValueError(f"threads must be a whole number from 1 to {_MOST_THREADS}, not {threads!r}")
        return Options(device or "", int(threads or 0), _position_among(Math, math, "math"))


class Function(_core.Dispatcher):
    """What `jit` returns. Any number of threads may call it at once."""

    __name__: str
    __qualname__: str

    def __init__(
        self,
        function: Callable[..., Any],
        options: Options,
        names: Sequence[str | None],
        statics: Iterable[str | int] = (),
    ) -> None:
        super().__init__(function, tuple(names), tuple(statics), *options)
        self.__name__ = self.__qualname__ = type(function).__name__
        functools.update_wrapper(self, function, updated=())
        attributes = getattr(function, "__dict__", {})
        self.__dict__.update({name: attributes[name] for name in attributes if not hasattr(self, name)})
        self._recipe = function, options, names, statics
        self._locks: dict[int, _thread.RLock] = {}
        self._dropped = Statistics()

    def statistics(self) -> Statistics:
        """Counts of traces, kernels, launches and transfers."""
        return _total(self._dropped, *self._statistics())

    def explain(self, /, *args: Any, **kwargs: Any) -> str:
        """Runs the function twice, and tells of each kernel its lines, time and device, as `weft explain` does."""
        return self._explain(*self._fitted(args, kwargs))

    def listing(self, stage: Stage, /, *args: Any, **kwargs: Any) -> str:
        """The program for arguments of these types, at some stage of its compilation. Runs nothing."""
        return self._listing(_position_among(Stage, stage, "the stage"), *self._fitted(args, kwargs))

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> str | tuple[Any, ...]:
        """Like any function it is pickled by name, unless that name is still the plain function's."""
        plain = self.__dict__["__wrapped__"]
        if getattr(sys.modules.get(self.__module__), self.__qualname__, self) is self and hasattr(plain, "__name__"):
            return self.__qualname__
        return type(self), self._recipe

    def __repr__(self) -> str:
        return f"<weft.Function {self.__qualname__}>"

    def _fit(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...] | None:
        """Before a new trace: positional arguments to use in place of these, if any."""
        return None

    def _fitted(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        fitted = self._fit(args, kwargs)
        return (args, kwargs) if fitted is None else (fitted, {})

    def _note_dropped(self, counts: Sequence[Any]) -> None:
        """A trace that makes room for a newer one stays in the statistics."""
        self._dropped = _total(self._dropped, counts)

    def _tracing_lock(self) -> _thread.RLock:
        """The child of a fork has its own, since a thread that it lacks may hold the parent's."""
        return self._locks.setdefault(os.getpid(), _thread.RLock())


@overload
def jit(
    function: Callable[..., Any],
    /,
    *,
    device: str | None = None,
    threads: int | None = None,
    math: Math = "default",
    static: Static = (),
) -> Function: ...
@overload
def jit(
    *, device: str | None = None, threads: int | None = None, math: Math = "default", static: Static = ()
) -> Callable[[Callable[..., Any]], Function]: ...
def jit(
    function: Callable[..., Any] | None = None,
    /,
    *,
    device: str | None = None,
    threads: int | None = None,
    math: Math = "default",
    static: Static = (),
) -> Function | Callable[[Callable[..., Any]], Function]:
    """Compiles a function over arrays and numbers. Write `@weft.jit`, or `@weft.jit(device="cpu")`.

    The function is traced at its first call with each signature of element types and ranks. Sizes and the values of
    numbers never cause another trace. Called inside another trace, it becomes part of that one.

    device: "auto", "cpu", "interp", "cuda[:N]" or "opencl[:N]". By default WEFT_DEVICE, or else "auto".
    threads: by default WEFT_THREADS, or else every core.
    math: "strict" rounds as written, "default" may fuse a multiply with an add, and "fast" may also reorder.
    static: names or positions of parameters that stay ordinary Python values, with a trace for each value.
    """
    options = Options.checked(device, threads, math)
    marked = (static,) if isinstance(static, str | int) else tuple(static)

    def compiled(function: Callable[..., Any]) -> Function:
        if not callable(function):
            raise WeftTypeError(f"jit takes a function, and its options by name, but got {function!r}")
        return Function(function, options, *_parameters_of(function, marked))

    return compiled if function is None else compiled(function)


def _position_among(choices: Any, choice: str, what: str) -> int:
    names: tuple[str, ...] = choices.__args__
    if choice not in names:
        raise WeftValueError(f"{what} must be one of {', '.join(map(repr, names))}, not {choice!r}")
    return names.index(choice)


def _parameters_of(
    function: Callable[..., Any], marked: tuple[str | int, ...]
) -> tuple[list[str | None], list[str | int]]:
    """The keyword of each positional parameter, and each static parameter both by position and by name."""
    import inspect  # It takes longer to import than all of Weft.

    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return [], list(marked)
    positional = [each for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    kinds = {each.kind for each in parameters}
    for label in marked:
        if isinstance(label, str):
            exists = inspect.Parameter.VAR_KEYWORD in kinds or any(each.name == label for each in parameters)
        else:
            exists = label >= 0 and (inspect.Parameter.VAR_POSITIONAL in kinds or label < len(positional))
        if not exists:
            raise WeftValueError(f"static names {label!r}, but the function has no such parameter")
    statics = list(marked)
    for position, each in enumerate(positional):
        if position in marked or each.name in marked:
            statics += [position, each.name]
    return [each.name if each.kind == each.POSITIONAL_OR_KEYWORD else None for each in positional], statics
