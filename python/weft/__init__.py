"""Weft: a data-parallel array language. Write a function over arrays, and `jit` compiles it for the CPU or a GPU."""

# Each module's __all__ lists what it adds to the package.
# ruff: noqa: F403

import typing as _typing

from weft._array import Array as Array
from weft._core import __version__ as __version__
from weft._devices import *
from weft._errors import *
from weft._jit import *
from weft._script import *

if _typing.TYPE_CHECKING:
    from weft._language import *
else:
    # The operations load at their first use: where Python keeps no bytecode, they take longer than all the rest.

    def _load():
        from weft import _language

        names = globals()
        names.update({name: item for name, item in vars(_language).items() if not name.startswith("_")})
        names["__all__"] = [name for name in [*names] if not name.startswith("_")]
        return names

    def __getattr__(name):
        if (name == "__all__" or not name.startswith("_")) and name in _load():
            return globals()[name]
        raise AttributeError(f"module 'weft' has no attribute {name!r}")

    def __dir__():
        return [*_load()]
