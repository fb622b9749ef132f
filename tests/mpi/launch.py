"""Runs $WEFT under mpirun, in an empty folder for each test."""

import importlib.util
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "examples"
WEFT = str(Path(os.environ["WEFT"]).resolve())
ON_PROCESSES = str(HERE / "on_processes.sh")
SKIPPED = 77

if importlib.util.find_spec("numpy") is None or subprocess.call([ON_PROCESSES, "1", "true"]) == SKIPPED:
    sys.exit(SKIPPED)

import numpy as np  # noqa: E402, F401


def distributed(processes, *words):
    return [ON_PROCESSES, processes, WEFT, *words, "--distribute"]


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, HERE)
        os.chdir(folder.name)

    def call(self, words, stdin="", **environment):
        words = [str(word) for word in words]
        environment = {**os.environ, **environment}
        return subprocess.run(words, input=stdin, capture_output=True, text=True, timeout=200, env=environment)

    def output(self, words, stdin="", **environment):
        done = self.call(words, stdin, **environment)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout
