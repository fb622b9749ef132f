"""Where things are in the source tree."""

from pathlib import Path

BENCH = Path(__file__).resolve().parents[1]
ROOT = BENCH.parent
BUILD = ROOT / "build"
DOCS = ROOT / "docs"
EXAMPLES = ROOT / "examples"
