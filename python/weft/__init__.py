"""Weft: a data-parallel array language. Write a function over arrays, and `jit` compiles it for the CPU or a GPU."""

from weft._core import __version__ as __version__
