"""A failure on one process ends all of them, with one message."""

import os
import signal
import subprocess
import time
import unittest
from pathlib import Path

from launch import ON_PROCESSES, WEFT, InFolder, distributed, np

PROGRAM = """
def main(x: i64[n]) = map(v => 100 / v, x)
def narrow(x: i8[n]) = x
def spins(x: i64[n]) = map(v => loop w = 100 / v while w > 0 do w * w % 7, x)
def talks(x: i64[n]) = loop y = x while sum(y) != 1 do map(v => 2 * (100 / v), y)
def large(n: i64) = [f64(i) for i < n]
"""
RUN = ["run", "p.weft", "--split-from", 0]


class Failures(InFolder):
    def setUp(self):
        super().setUp()
        Path("p.weft").write_text(PROGRAM)

    def expect_as_alone(self, *words):
        alone = self.call([WEFT, "run", "p.weft", *words])
        done = self.call(distributed(3, *RUN, *words))
        self.assertIn("error: ", alone.stderr)
        self.assertEqual((done.returncode, done.stdout, done.stderr), (alone.returncode, "", alone.stderr))

    def expect_failure(self, words, message):
        done = self.call(words)
        self.assertEqual((done.returncode, done.stdout, done.stderr.count("error: ")), (1, "", 1), done.stderr)
        self.assertIn(message, done.stderr)

    def unlike(self, first, second):
        """Two processes with a command line each."""
        return [*distributed(1, *first), ":", "-n", 1, WEFT, *second, "--distribute"]

    def test_a_failed_check_keeps_the_old_output(self):
        Path("o.npy").write_text("old")
        self.expect_as_alone("[1,2,3,4,0]", "-o", "o.npy")
        self.assertEqual((Path("o.npy").read_text(), sorted(os.listdir())), ("old", ["o.npy", "p.weft"]))

    def test_the_first_bad_element_of_a_file_is_named(self):
        np.save("x", [1, 2, 3, 400, 5, 600])
        self.expect_as_alone("--entry", "narrow", "x.npy")

    def test_a_wrong_command_line(self):
        self.expect_as_alone("[1]", "--thread", 2)

    def test_an_output_that_cannot_be_written(self):
        self.expect_as_alone("[1,2,3]", "-o", "absent/o.npy")

    def test_an_endless_loop_that_does_not_communicate_is_stopped(self):
        self.expect_failure(distributed(3, *RUN, "--entry", "spins", "[1,0,1]"), "division by zero")

    def test_an_endless_loop_that_communicates_is_stopped(self):
        self.expect_failure(distributed(3, *RUN, "--entry", "talks", "[2,2,300]"), "division by zero")

    def test_a_process_that_cannot_be_interrupted_is_ended(self):
        os.mkfifo("never.weft")
        self.expect_failure(self.unlike(["run", "never.weft"], ["run", "absent.weft"]), "absent.weft")

    def test_faults_of_one_process_alone(self):
        np.save("x", [1, 2])
        np.save("y", [1, 2, 3])
        Path("other.weft").write_text("def main(x: i64[n]) = x + 1")
        Path("wrong.weft").write_text("def main(x: i64[n]) = x + y")
        for second, message in [
            (["p.weft", "absent.npy"], "absent.npy: error: cannot read"),
            (["p.weft", "x.npy", "--thread", 2], "unknown option '--thread'"),
            (["wrong.weft", "x.npy"], "wrong.weft:1:27: error"),
            (["other.weft", "x.npy"], "the program must be the same on all processes"),
            (["p.weft", "y.npy"], "the shape of the argument 'x' must be the same"),
        ]:
            with self.subTest(message):
                self.expect_failure(self.unlike(["run", "p.weft", "x.npy"], ["run", *second]), message)

    def limited(self, limit, *words):
        """Two processes, of which the second has a ulimit."""
        shell = f'[ "$OMPI_COMM_WORLD_RANK" = 0 ] || ulimit {limit}; exec "$@"'
        return [ON_PROCESSES, 2, "bash", "-c", shell, "bash", WEFT, *RUN, "--entry", "large", *words, "--distribute"]

    def test_one_process_runs_out_of_memory(self):
        self.expect_failure(self.limited("-v 3000000", 8 * 10**8, "--threads", 1, "-o", "o.npy"), "out of memory")

    def test_one_process_cannot_write_its_part(self):
        self.expect_failure(self.limited("-f 10000", 2_000_000, "-o", "o.npy"), "o.npy: error: cannot write")
        self.assertEqual(os.listdir(), ["p.weft"])

    def test_a_process_that_is_killed_while_writing_leaves_the_old_file(self):
        Path("o.npy").write_text("old")
        words = distributed(2, *RUN, "--entry", "large", 40_000_000, "-o", "o.npy")
        launcher = subprocess.Popen(map(str, words), stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        writers = []
        while len(writers) < 2 and launcher.poll() is None:
            writers = [child for child in children_of(launcher.pid) if has_file_here(child)]
            time.sleep(0.002)
        os.kill(writers[0], signal.SIGKILL)
        self.assertNotEqual(launcher.wait(60), 0)
        self.assertEqual((Path("o.npy").read_bytes(), sorted(os.listdir())), (b"old", ["o.npy", "p.weft"]))

    def test_a_missing_module_says_what_to_do(self):
        done = self.call(distributed(3, *RUN, "[1]"), WEFT_MPI_MODULE="./absent.so")
        self.assertEqual((done.returncode, done.stderr.count("apt-get install openmpi-bin")), (1, 1))


def children_of(process):
    return [int(child) for path in Path(f"/proc/{process}/task").glob("*/children") for child in read(path).split()]


def read(path):
    try:
        return path.read_text()
    except OSError:
        return ""


def has_file_here(process):
    try:
        files = [Path(os.readlink(link)) for link in Path(f"/proc/{process}/fd").iterdir()]
    except OSError:
        return False
    return any(file.parent == Path.cwd() and file.name != "p.weft" for file in files)


unittest.main()
