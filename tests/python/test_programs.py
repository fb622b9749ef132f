"""Whole programs, compiled, against plain NumPy."""

import runpy
from pathlib import Path

import numpy as np
from agreement import assert_same

import weft

RANDOM = np.random.default_rng(1)


def test_n_body_is_the_same_program_in_numpy_and_in_weft():
    def step(position, velocity, mass, dt):
        apart = position[None, :, :] - position[:, None, :]
        weight = mass / ((apart**2).sum(axis=2) + 1e-2) ** 1.5
        velocity = velocity + dt * (apart * weight[:, :, None]).sum(axis=1)
        return position + dt * velocity, velocity

    @weft.jit
    def simulate(position, velocity, mass, dt, steps):
        return weft.for_loop(steps, (position, velocity), lambda _, state: step(*state, mass, dt))

    state, mass = tuple(RANDOM.random((2, 50, 3), np.float32)), RANDOM.random(50, np.float32)
    got = simulate(*state, mass, 1e-3, 4)
    for _ in range(4):
        state = step(*state, mass, 1e-3)
    assert got[0].dtype == np.float32
    np.testing.assert_allclose(got, state, atol=1e-4)


def test_k_means():
    @weft.jit
    def k_means(points, centres):
        def improve(centres, _):
            nearest = weft.map(lambda p: weft.argmin(weft.sum((centres - p) ** 2, axis=1)), points)
            sums = weft.histogram(weft.add, 0, weft.len(centres), nearest, points)
            moved = sums / weft.histogram(weft.add, 0, weft.len(centres), nearest, 1)[:, None]
            return moved, weft.max(abs(moved - centres))

        return weft.while_loop((centres, weft.inf), lambda _, change: change > 1e-9, improve)[0]

    points = RANDOM.normal(size=(600, 2)) + np.repeat([[0, 0], [9, 0], [0, 9]], 200, axis=0)
    centres = np.asarray(k_means(points, points[::200]))
    nearest = ((points[:, None] - centres) ** 2).sum(2).argmin(1)
    np.testing.assert_allclose(centres, [points[nearest == k].mean(0) for k in range(3)])
    assert np.bincount(nearest).tolist() == [200, 200, 200]


def test_quickhull():
    example = runpy.run_path(Path(__file__).parents[2] / "examples/quickhull.py")
    hull, cross, Point = example["hull"], example["cross"], example["Point"]
    points = Point(*RANDOM.integers(10**6, size=(2, 2000)))
    corners = list(map(Point, *hull(*points)))
    assert len(corners) > 8 and set(corners) <= set(zip(*points))
    for a, b in zip(corners, corners[1:] + corners[:1]):
        assert cross(a, b, points).min() == 0 and (cross(a, b, points) == 0).sum() == 2


def test_game_of_life():
    def neighbours(at):
        return sum(at(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j)

    @weft.jit
    def life(board, steps):
        def rule(at):
            return weft.u8((neighbours(at) | at(0, 0)) == 3)

        return weft.for_loop(steps, board, lambda _, now: weft.stencil(rule, weft.wrap, now))

    board = RANDOM.integers(2, size=(20, 37), dtype=np.uint8)
    got = life(board, 5)
    for _ in range(5):
        board = np.uint8((neighbours(lambda i, j: np.roll(board, (i, j), (0, 1))) | board) == 3)
    assert_same(got, board)
