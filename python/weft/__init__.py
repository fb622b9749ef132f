"""Weft: a data-parallel array language. Write a function over arrays, and `jit` compiles it for the CPU or a GPU."""

# Each module's __all__ lists what it adds to the package.
# ruff: noqa: F403

from weft._array import Array as Array
from weft._core import __version__ as __version__
from weft._devices import *
from weft._errors import *
from weft._jit import *
from weft._operations.arrays import *
from weft._operations.combining import *
from weft._operations.control import *
from weft._operations.math import *
from weft._operations.recursion import *
from weft._operations.scalar_types import *
from weft._operations.selecting import *
from weft._operations.stencil import *
from weft._operations.totals import *
from weft._script import *
from weft._tracing.value import Value as Value

# Python reserves this name of the language, so only getattr reaches it.
globals()["assert"] = globals()["assert_that"]
