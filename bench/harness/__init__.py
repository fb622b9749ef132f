"""Weft's benchmarks, run by `./dev bench`. docs/performance.md describes the method."""

import os

# These select a slower OpenBLAS kernel, and must go before NumPy is imported.
for _pinned in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(_pinned, None)

# Times and peaks include compiling. A section that wants the kernel cache brings its own.
os.environ["WEFT_CACHE_SIZE"] = "0"
