"""Arguments and results of `weft --distribute`."""

import json
import os
import unittest
from pathlib import Path

from launch import ON_PROCESSES, WEFT, InFolder, distributed, np

SPLIT = ["--split-from", 0]


class Files(InFolder):
    def test_every_layout_of_npy_is_read_by_rows(self):
        cube = np.arange(7 * 3 * 2).reshape(7, 3, 2)
        records = np.array([(i, i / 2, (i, -i)) for i in range(5)], [("a", ">i2"), ("b", "<f4"), ("c", "<i4", 2)])
        arrays = {
            "plain": cube.astype("f8"),
            "fortran": np.asfortranarray(cube.astype("f8")),
            "swapped": cube.astype(">f8"),
            "converted": np.asfortranarray(cube.astype(">i2")),
            "half": cube.astype("f2"),
            "short": np.asfortranarray(cube[:2].astype("f4")),
            "empty": cube[:0],
        }
        for name, array in {**arrays, "records": records}.items():
            np.save(name, array)
        parameters = ", ".join(f"{name}: f64[_, _, _]" for name in arrays)
        results = ", ".join(f"{name} = {name} + 1" for name in arrays)
        Path("p.weft").write_text(
            f"def main({parameters}, r: {{a: i64[n], b: f64[n], c: i32[n, 2]}}) = {{{results}, c = r.c, d = r.b * 2}}"
        )
        self.output(distributed(3, "run", "p.weft", *(f"{n}.npy" for n in [*arrays, "records"]), *SPLIT, "-o", "o.npz"))
        got = np.load("o.npz")
        for name, array in arrays.items():
            np.testing.assert_array_equal(got[name].ravel(), (array + 1).ravel(), name)
        np.testing.assert_array_equal(got["c"], records["c"])
        np.testing.assert_array_equal(got["d"], records["a"])

    def test_blocks_make_the_same_file_as_one_process(self):
        Path("p.weft").write_text("def main(x: i32[n, m]) = map(r => map(v => {v = v * v, odd = v % 2 == 1}, r), x)")
        for rows in (10, 2):
            np.save("x", np.arange(rows * 3, dtype="i4").reshape(rows, 3))
            self.output([WEFT, "run", "p.weft", "x.npy", "-o", "one.npy"])
            self.output(distributed(3, "run", "p.weft", "x.npy", *SPLIT, "-o", "x.npy"))
            self.assertEqual(Path("x.npy").read_bytes(), Path("one.npy").read_bytes())
        self.assertEqual(sorted(os.listdir()), ["one.npy", "p.weft", "x.npy"])

    def test_a_process_writes_its_own_rows_alone(self):
        Path("p.weft").write_text("def main(x: f64[n]) = x * 2")
        np.save("x", np.arange(3_000_000.0))
        # A shell's count includes its children's.
        counting = ["sh", "-c", '"$@" && grep -h -e ^rchar -e ^wchar /proc/$$/io', "sh", WEFT]
        counts = self.output([ON_PROCESSES, 3, *counting, "run", "p.weft", "x.npy", "-o", "y.npy", "--distribute"])
        np.testing.assert_array_equal(np.load("y.npy"), np.arange(3_000_000.0) * 2)
        lines = [line.split() for line in counts.splitlines()]
        self.assertEqual([int(count) // 1_000_000 for name, count in lines if name == "wchar:"], [8, 8, 8])
        self.assertLess(max(int(count) for name, count in lines if name == "rchar:"), 9_000_000)

    def test_a_result_prints_once_and_standard_input_reaches_all(self):
        Path("p.weft").write_text("def main(x: i64[n], k: i64[m]) = (scan((+), 0, x), sum(k))")
        printed = self.output(distributed(3, "run", "p.weft", "-", "[4,5]", *SPLIT), stdin="1\n2\n3\n4\n")
        self.assertEqual(printed, "([1, 3, 6, 10], 9)\n")

    def test_a_note_on_a_file_is_given_once(self):
        Path("p.weft").write_text("def main(x: i64[n]) = sum(x)")
        np.save("x", [1, 2, 3])
        Path("x.npy").write_bytes(Path("x.npy").read_bytes() + b"more")
        done = self.call(distributed(2, "run", "p.weft", "x.npy", *SPLIT))
        self.assertEqual((done.stdout, done.stderr.count("left out the 4 bytes")), ("6\n", 1))

    def test_explain_counts_what_all_processes_send(self):
        Path("p.weft").write_text("def main(x: f64[n]) = rotate(1, x) + x")
        np.save("x", np.ones(100_000))
        report = json.loads(self.output(distributed(3, "explain", "p.weft", "x.npy", "--json", "--html", "e.html")))
        (halo,) = (each for each in report["communications"] if each["kind"] == "halo")
        self.assertEqual((report["processes"], halo["times"], halo["bytes"], halo["most_bytes"]), (3, 1, 24, 8))
        self.assertIn("communication: halo at p.weft:1:", Path("e.html").read_text())
        self.assertIn("24 bytes sent in 3 messages", Path("e.html").read_text())

    def test_processes_share_the_cores(self):
        Path("p.weft").write_text("def main(n: i64) = sum([sin(f64(i)) for i < n])")
        cores = len(os.sched_getaffinity(0))
        words = ["explain", "p.weft", 1_000_000, "--json", "--device", "cpu"]
        shared = json.loads(self.output(distributed(2, *words)))["kernels"][0]["device"]
        alone = json.loads(self.output([WEFT, *words, "--threads", max(1, cores // 2)]))["kernels"][0]["device"]
        self.assertEqual(shared, alone)

    def test_processes_may_outnumber_the_gpus(self):
        Path("p.weft").write_text("def main(x: i64[n]) = x + 1")
        stand_ins = {"LD_LIBRARY_PATH": str(Path(WEFT).parents[1] / "tests/cuda/lib"), "STAND_IN_DEVICES": "90 90"}
        words = ["run", "p.weft", "[1,2,3]", *SPLIT, "--device", "cuda"]
        self.assertEqual(self.output(distributed(3, *words), **stand_ins), "[2, 3, 4]\n")

    def test_mpirun_without_distribute_gets_one_warning(self):
        Path("p.weft").write_text("def main() = 7")
        done = self.call([ON_PROCESSES, 2, WEFT, "run", "p.weft"])
        self.assertEqual((done.stdout, done.stderr.count("warning: without --distribute")), ("7\n7\n", 1))


unittest.main()
