"""The names that a traced function is written with."""

# ruff: noqa: F403

from weft._operations.arrays import *
from weft._operations.combining import *
from weft._operations.control import *
from weft._operations.math import *
from weft._operations.recursion import *
from weft._operations.scalar_types import *
from weft._operations.selecting import *
from weft._operations.stencil import *
from weft._operations.totals import *
from weft._tracing.value import Value as Value

# Python reserves this name of the language, so only getattr reaches it.
globals()["assert"] = globals()["assert_that"]
