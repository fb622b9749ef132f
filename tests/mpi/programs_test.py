"""Whole programs give what one process does, and the heat stencil needs only its share of memory and its halo."""

import json
import sys
import unittest

from launch import EXAMPLES, HERE, ON_PROCESSES, WEFT, InFolder, distributed, np

HEAT = EXAMPLES / "heat.weft"
PEAK = HERE.parents[1] / "bench/harness/peak_child.py"


class Programs(InFolder):
    random = np.random.default_rng(1)

    def expect_as_alone(self, tolerance, *words):
        self.output([WEFT, "run", *words, "-o", "one.npy"])
        self.output(distributed(3, "run", *words, "-o", "three.npy"))
        np.testing.assert_allclose(np.load("three.npy"), np.load("one.npy"), rtol=tolerance)

    def test_nbody(self):
        np.save("bodies", self.random.random((1000, 7)))
        self.expect_as_alone(1e-9, EXAMPLES / "nbody.weft", 3, 1e-5, "bodies.npy")

    def test_kmeans(self):
        points = self.random.random((100_000, 4), "f") + self.random.integers(0, 2, (100_000, 4)).astype("f") * 4
        np.save("points", points)
        np.save("start", points[:8])
        self.expect_as_alone(1e-3, EXAMPLES / "placement/kmeans.weft", "points.npy", "start.npy", 4)

    def test_heat(self):
        np.save("plate", self.random.random((401, 300)))
        self.expect_as_alone(1e-14, HEAT, 20, "plate.npy")

    def test_multigrid_class_w_gives_its_published_norm(self):
        norm = 0.6467329375339e-05
        words = ["run", HERE.parent / "conformance/multigrid.weft", "--entry", "nas", 128, norm]
        self.assertAlmostEqual(float(self.output(distributed(2, *words))) / norm, 1, delta=1e-8)

    def test_heat_sends_its_halo_alone(self):
        steps, width, borders = 10, 500, 3
        for height in (400, 1600):
            np.save("plate", np.ones((height, width)))
            report = json.loads(self.output(distributed(borders + 1, "explain", HEAT, steps, "plate.npy", "--json")))
            sent = sum(each["bytes"] for each in report["communications"])
            halos = steps * borders * 2 * width * 8
            self.assertTrue(halos <= sent < 1.05 * halos, report["communications"])

    def test_heat_on_four_processes_takes_under_35_percent_of_the_memory(self):
        np.save("plate", np.ones((6000, 6000)))
        words = [sys.executable, "-I", PEAK, WEFT, "run", HEAT, 3, "plate.npy", "-o", "out.npy"]
        alone = int(self.output(words))
        peaks = [int(peak) for peak in self.output([ON_PROCESSES, 4, *words, "--distribute"]).split()]
        self.assertEqual(len(peaks), 4)
        self.assertLess(max(peaks), 0.35 * alone)
        self.assertTrue((np.load("out.npy", mmap_mode="r")[::1499] == 1).all())


unittest.main()
