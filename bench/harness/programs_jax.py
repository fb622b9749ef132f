"""The race's programs in JAX. Quickhull is absent: its arrays' sizes depend on the data, which jit cannot trace."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from .arguments import Arguments
from .stencil_weights import COARSEN, RESIDUAL, SMOOTH, Weights

jax.config.update("jax_enable_x64", True)


def bind(program: Callable[..., Any], arguments: Arguments) -> Callable[[], Any]:
    """Arrays are moved to the device beforehand."""
    ready = [jax.device_put(a) if isinstance(a, np.ndarray) else a for a in arguments]
    return lambda: jax.block_until_ready(program(*ready))


@jax.jit
def nbody(steps: int, dt: float, bodies: Array) -> Array:
    def step(_: int, state: tuple[Array, Array]) -> tuple[Array, Array]:
        pos, vel = state

        # A scan over the attracting bodies is several times faster than broadcasting to all pairs.
        def attract(acc: Array, body: tuple[Array, Array]) -> tuple[Array, None]:
            r = body[0][:, None] - pos
            inverse = lax.rsqrt(r[0] ** 2 + r[1] ** 2 + r[2] ** 2 + 1e-9)
            return acc + r * (body[1] * inverse**3), None

        vel = vel + lax.scan(attract, jnp.zeros_like(pos), (pos.T, bodies[:, 6]))[0] * dt
        return pos + vel * dt, vel

    return lax.fori_loop(0, steps, step, (bodies.T[:3], bodies.T[3:6]))[0].T


def relax(w: Weights, x: Array) -> Array:
    def around(a: Array, axis: int) -> Array:
        return lax.slice_in_dim(a, 0, -2, axis=axis) + lax.slice_in_dim(a, 2, None, axis=axis)

    padded = jnp.pad(x, 1, mode="wrap")
    mid = padded[1:-1, 1:-1]
    side = around(padded[:, 1:-1], 0) + around(padded[1:-1], 1)
    corner = around(around(padded, 0), 1)
    return (
        w[0] * x
        + w[1] * (side[..., 1:-1] + around(mid, 2))
        + w[2] * (corner[..., 1:-1] + around(side, 2))
        + w[3] * around(corner, 2)
    )


def refine(z: Array) -> Array:
    for axis in range(3):
        pairs = jnp.stack([(jnp.roll(z, 1, axis) + z) / 2, z], axis + 1)
        z = lax.collapse(pairs, axis, axis + 2)
    return z


def cycle(r: Array) -> Array:
    if len(r) <= 2:
        return relax(SMOOTH, r)
    z = refine(cycle(relax(COARSEN, r)[1::2, 1::2, 1::2]))
    return z + relax(SMOOTH, r - relax(RESIDUAL, z))


@jax.jit
def multigrid(cycles: int, v: Array) -> Array:
    def step(_: int, state: tuple[Array, Array]) -> tuple[Array, Array]:
        u = state[0] + cycle(state[1])
        return u, v - relax(RESIDUAL, u)

    _, r = lax.fori_loop(0, cycles, step, (jnp.zeros_like(v), v))
    return jnp.sqrt(jnp.mean(r * r))


@jax.jit
def attention(queries: Array, keys: Array, values: Array) -> Array:
    return jax.nn.softmax(queries @ keys.T) @ values


@jax.jit
def saxpy(a: float, x: Array, y: Array) -> Array:
    return a * x + y


@jax.jit
def inner(x: Array, y: Array) -> Array:
    return jnp.sum(x * y)


def normal_cdf(d: Array) -> Array:
    k = 1 / (1 + 0.2316419 * jnp.abs(d))
    series = k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))))
    tail = 0.3989422804 * jnp.exp(-0.5 * d * d) * series
    return jnp.where(d > 0, 1 - tail, tail)


@jax.jit
def black_scholes(spot: Array, strike: Array, years: Array) -> Array:
    spread = 0.3 * jnp.sqrt(years)
    d = (jnp.log(spot / strike) + 0.065 * years) / spread
    return spot * normal_cdf(d) - strike * jnp.exp(-0.02 * years) * normal_cdf(d - spread)


@jax.jit
def gemm(a: Array, b: Array) -> Array:
    return a @ b


@jax.jit
def min_plus(a: Array, b: Array) -> Array:
    # A scan over the inner axis is many times faster than the minimum of all n^3 sums.
    def shorten(paths: Array, through: tuple[Array, Array]) -> tuple[Array, None]:
        return jnp.minimum(paths, through[0][:, None] + through[1]), None

    return lax.scan(shorten, jnp.full((len(a), b.shape[1]), jnp.iinfo(a.dtype).max, a.dtype), (a.T, b))[0]


@jax.jit
def prefix(x: Array) -> Array:
    return jnp.cumsum(x, dtype=x.dtype)


def positives(x: Array) -> Array:
    """Not under jit, where a result has a fixed size. Padding it there is slower than this."""
    return x[x > 0]


@jax.jit
def counts(x: Array) -> Array:
    return jnp.bincount(x.astype(jnp.int32), length=256)


@jax.jit
def ordered(x: Array) -> Array:
    return jnp.sort(x, stable=False)


@jax.jit
def spmv(lengths: Array, columns: Array, values: Array, x: Array) -> Array:
    rows = jnp.repeat(jnp.arange(len(lengths), dtype=jnp.int32), lengths, total_repeat_length=len(values))
    return jax.ops.segment_sum(values * x[columns], rows, len(lengths), indices_are_sorted=True)


@jax.jit
def kmeans_step(points: Array, centres: Array) -> Array:
    # The distances as a matrix product, less each point's own square, which does not change the nearest.
    nearest = jnp.argmin(jnp.sum(centres**2, axis=1) - 2 * points @ centres.T, axis=1)
    members = jnp.bincount(nearest, length=len(centres))
    return jax.ops.segment_sum(points, nearest, len(centres)) / jnp.maximum(members, 1)[:, None].astype(points.dtype)


@jax.jit
def sobel(image: Array) -> Array:
    padded = jnp.pad(image, 1, mode="edge")

    def at(di: int, dj: int) -> Array:
        return padded[1 + di : 1 + di + image.shape[0], 1 + dj : 1 + dj + image.shape[1]]

    gx = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1)
    gy = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1)
    return jnp.sqrt(gx * gx + gy * gy)


@partial(jax.jit, static_argnums=0)
def mandelbrot(n: int) -> Array:
    def escape(cx: Array, cy: Array) -> Array:
        _, _, steps = lax.while_loop(
            lambda s: (s[2] < 255) & (s[0] * s[0] + s[1] * s[1] < 4),
            lambda s: (s[0] * s[0] - s[1] * s[1] + cx, 2 * s[0] * s[1] + cy, s[2] + 1),
            (cx, cy, jnp.int32(0)),
        )
        return steps

    # A row at a time, since a vectorised loop runs until its slowest point escapes.
    axis = 3 * jnp.arange(n, dtype=jnp.float32) / n
    return lax.map(lambda cy: jax.vmap(escape, (0, None))(axis - 2, cy), axis - 1.5)
