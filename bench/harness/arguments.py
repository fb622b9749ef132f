"""A program's arguments as the words of a command line, with arrays in .npy files."""

import ast
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

Arguments = Sequence[Any]  # arrays and numbers


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="weft-bench-") as folder:
        yield Path(folder)


def save(arguments: Arguments, folder: Path) -> list[str]:
    """Returns the words. Files that are in the folder already are left alone."""
    own_folder = Path(tempfile.mkdtemp(dir=folder))
    words = []
    for position, argument in enumerate(arguments):
        if isinstance(argument, np.ndarray):
            words.append(str(own_folder / f"{position}.npy"))
            np.save(words[-1], np.ascontiguousarray(argument))
        else:
            words.append(repr(argument))
    return words


def load(words: Sequence[str]) -> Arguments:
    return [np.load(word) if word.endswith(".npy") else ast.literal_eval(word) for word in words]
