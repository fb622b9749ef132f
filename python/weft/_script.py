"""Programs in `.weft` text."""

from __future__ import annotations

import os
import sys
from typing import Any

from weft import _core
from weft._errors import Error, WeftAttributeError
from weft._jit import Function, Math, Options

__all__ = ["Script", "export", "load"]


class Script:
    """What `load` returns. Each entry point is an attribute, and also an item."""

    def __init__(self, path: str, options: Options) -> None:
        self._path = os.path.abspath(path)
        self._options = options
        self._parsed = _core.ParsedScript(os.fsencode(path))
        self._entries: dict[str, Function] = {}

    def __getitem__(self, name: str) -> Function:
        from weft._entry import Entry

        if name not in self._entries:
            try:
                parameters = self._parsed.parameters(name)
            except Error as error:
                raise WeftAttributeError(str(error)) from None
            self._entries.setdefault(name, Entry(self, name, parameters))
        return self._entries[name]

    def __getattr__(self, name: str) -> Function:
        if name.startswith("__"):
            raise AttributeError(name)
        entry = self.__dict__[name] = self[name]
        return entry

    def __dir__(self) -> list[str]:
        return self._parsed.names()

    def __reduce__(self) -> tuple[Any, ...]:
        return Script, (self._path, self._options)

    def __repr__(self) -> str:
        return f"<weft.Script {self._path} with {', '.join(self._parsed.names()) or 'no entry points'}>"


def load(
    path: str | os.PathLike[str], *, device: str | None = None, threads: int | None = None, math: Math = "default"
) -> Script:
    """Reads a `.weft` file, whose entry points can then be called: `weft.load("prog.weft").main(x)`.

    The options are those of `jit`. Records come back as named tuples.
    """
    return Script(os.fsdecode(path), Options.checked(device, threads, math))


def export(
    path: str | os.PathLike[str],
    folder: str | os.PathLike[str],
    *entries: str,
    name: str | None = None,
    math: Math = "default",
) -> None:
    """Writes a `.weft` file's entry points into the folder as a C header and library, as `weft export` does."""
    import subprocess

    words = [os.path.abspath(path), "-o", os.path.abspath(folder), "--math", math]
    words += [word for entry in entries for word in ("--entry", entry)] + (["--name", name] if name else [])
    # The command takes over its process's signals, so it gets one of its own.
    ended = subprocess.run([sys.executable, "-m", "weft", "export", *words], capture_output=True, errors="replace")
    if ended.returncode != 0:
        raise Error(ended.stderr.strip())
