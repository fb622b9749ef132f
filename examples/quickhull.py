"""The convex hull of random points, by recursion over arrays of records. Run it with `python quickhull.py`."""

from typing import NamedTuple

import numpy as np

import weft
from weft import Value


class Point(NamedTuple):
    x: Value
    y: Value


def cross(a: Value, b: Value, p: Value) -> Value:
    """Negative where `p`, which may be an array of points, lies to the right of the line from `a` to `b`."""
    return (b.x - a.x) * (p.y - a.y) - (b.y - a.y) * (p.x - a.x)


@weft.recursive
def side(a: Value, b: Value, points: Value) -> Value:
    """The corners from `a` up to `b`, without `b`."""
    outside = weft.filter(lambda p: cross(a, b, p) < 0, points)

    def split() -> Value:
        far = outside[weft.argmin(cross(a, b, outside))]
        return weft.concat(side(a, far, outside), side(far, b, outside))  # The two calls run in parallel.

    return weft.if_else(weft.len(outside) == 0, lambda: [a], split)


@weft.jit
def hull(xs: Value, ys: Value) -> Value:
    points = weft.map(Point, xs, ys)
    left, right = points[weft.argmin(xs)], points[weft.argmax(xs)]
    return weft.concat(side(left, right, points), side(right, left, points))


if __name__ == "__main__":
    corners = hull(*np.random.default_rng(0).normal(size=(2, 1_000_000)))
    print(f"The hull of a million points has {len(corners.x)} corners.")
