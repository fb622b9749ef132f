"""The race's programs in Numba: plain loops, with prange on the outermost one where its trips are independent."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import prange

from .arguments import Arguments
from .measure import Array
from .stencil_weights import COARSEN, RESIDUAL, SMOOTH, Weights

Function = TypeVar("Function", bound=Callable[..., Any])
Point = tuple[float, float]
f32 = np.float32  # a bare constant would be f64, and would widen what it meets
CHUNKS = 64  # the pieces that scans and histograms are cut into, for the threads to share


def parallel(function: Function) -> Function:
    return cast(Function, numba.njit(function, parallel=True, fastmath=True, error_model="numpy", cache=True))


def serial(function: Function) -> Function:
    return cast(Function, numba.njit(function, fastmath=True, error_model="numpy", cache=True))


def strict(function: Function) -> Function:
    return cast(Function, numba.njit(function, cache=True))


def bind(program: Callable[..., Any], arguments: Arguments) -> Callable[[], Any]:
    return lambda: program(*arguments)


@parallel
def accelerate(pos: Array, vel: Array, mass: Array, dt: float) -> None:
    for i in prange(len(mass)):
        ax = ay = az = 0.0
        for j in range(len(mass)):
            dx, dy, dz = pos[0, j] - pos[0, i], pos[1, j] - pos[1, i], pos[2, j] - pos[2, i]
            r2 = dx * dx + dy * dy + dz * dz + 1e-9
            f = mass[j] / (r2 * np.sqrt(r2))
            ax += f * dx
            ay += f * dy
            az += f * dz
        vel[0, i] += ax * dt
        vel[1, i] += ay * dt
        vel[2, i] += az * dt


def nbody(steps: int, dt: float, bodies: Array) -> Array:
    state = bodies.T.copy()
    pos, vel, mass = state[:3], state[3:6], state[6]
    for _ in range(steps):
        accelerate(pos, vel, mass, dt)
        pos += vel * dt
    return pos.T


@parallel
def relax(w: Weights, x: Array, step: int, base: Array | None, sign: float) -> Array:
    """base + sign * the stencil of x, at every step-th point."""
    n = len(x)
    m = n // step
    out = np.empty((m, m, m))
    for a in prange(m):
        mid, side, corner = np.empty(n + 2), np.empty(n + 2), np.empty(n + 2)
        for b in range(m):
            i, j = np.int64(a) * step + step - 1, b * step + step - 1
            i0, i1, j0, j1 = (i - 1) % n, (i + 1) % n, (j - 1) % n, (j + 1) % n
            for k in range(n):
                mid[k + 1] = x[i, j, k]
                side[k + 1] = x[i0, j, k] + x[i1, j, k] + x[i, j0, k] + x[i, j1, k]
                corner[k + 1] = x[i0, j0, k] + x[i0, j1, k] + x[i1, j0, k] + x[i1, j1, k]
            mid[0], side[0], corner[0] = mid[n], side[n], corner[n]
            mid[n + 1], side[n + 1], corner[n + 1] = mid[1], side[1], corner[1]
            if base is None:
                for k in range(m):
                    out[a, b, k] = sign * weigh(w, mid, side, corner, k * step + step - 1)
            else:
                for k in range(m):
                    out[a, b, k] = base[a, b, k] + sign * weigh(w, mid, side, corner, k)
    return out


@serial
def weigh(w: Weights, mid: Array, side: Array, corner: Array, k: int) -> Any:
    return (
        w[0] * mid[k + 1]
        + w[1] * (side[k + 1] + mid[k] + mid[k + 2])
        + w[2] * (corner[k + 1] + side[k] + side[k + 2])
        + w[3] * (corner[k] + corner[k + 2])
    )


@parallel
def refine(z: Array) -> Array:
    m = len(z)
    out = np.empty((2 * m, 2 * m, 2 * m))
    for i in prange(2 * m):
        line = np.empty(m + 1)
        for j in range(2 * m):
            i0, i1, j0, j1 = (np.int64(i) - 1) // 2 % m, np.int64(i) // 2, (j - 1) // 2 % m, j // 2
            for k in range(m):
                line[k + 1] = (z[i0, j0, k] + z[i0, j1, k] + z[i1, j0, k] + z[i1, j1, k]) / 4
            line[0] = line[m]
            for k in range(m):
                out[i, j, 2 * k], out[i, j, 2 * k + 1] = (line[k] + line[k + 1]) / 2, line[k + 1]
    return out


@parallel
def add(x: Array, y: Array) -> Array:
    return x + y


def cycle(r: Array) -> Array:
    if len(r) <= 2:
        return relax(SMOOTH, r, 1, None, 1.0)
    z = refine(cycle(relax(COARSEN, r, 2, None, 1.0)))
    return relax(SMOOTH, relax(RESIDUAL, z, 1, r, -1.0), 1, z, 1.0)


def multigrid(cycles: int, v: Array) -> Any:
    u, r = np.zeros_like(v), v
    for _ in range(cycles):
        u = add(u, cycle(r))
        r = relax(RESIDUAL, u, 1, v, -1.0)
    return np.sqrt(inner(r.ravel(), r.ravel()) / r.size)


@strict
def above(a: Point, b: Point, x: Array, y: Array) -> tuple[Array, Array, Point]:
    """The points above the line ab, and the highest of them."""
    kept_x, kept_y = np.empty_like(x), np.empty_like(y)
    count, best, top = 0, 0.0, a
    for i in range(len(x)):
        height = (b[0] - a[0]) * (y[i] - a[1]) - (b[1] - a[1]) * (x[i] - a[0])
        kept_x[count], kept_y[count] = x[i], y[i]
        count += height > 0
        if height > best:
            best, top = height, (x[i], y[i])
    return kept_x[:count], kept_y[:count], top


@strict
def quickhull(x: Array, y: Array) -> Array:
    """On one thread: Numba has no parallel tasks."""
    left = right = (x[0], y[0])
    for i in range(len(x)):
        if (x[i], y[i]) < left:
            left = (x[i], y[i])
        if (x[i], y[i]) > right:
            right = (x[i], y[i])
    hull = []
    pending = [(right, left, x, y), (left, right, x, y)]
    while pending:
        a, b, xs, ys = pending.pop()
        xs, ys, top = above(a, b, xs, ys)
        if len(xs) == 0:
            hull.append(a)
        else:
            pending.append((top, b, xs, ys))
            pending.append((a, top, xs, ys))
    return np.array(hull)


@parallel
def softmax_rows(scores: Array) -> None:
    for i in prange(len(scores)):
        row = scores[i]
        peak, total = row[0], f32(0)
        for j in range(len(row)):
            peak = max(peak, row[j])
        for j in range(len(row)):
            row[j] = np.exp(row[j] - peak)
            total += row[j]
        for j in range(len(row)):
            row[j] /= total


def attention(queries: Array, keys: Array, values: Array) -> Array:
    """Numba leaves matrix products to the BLAS."""
    scores = queries @ keys.T
    softmax_rows(scores)
    return scores @ values


@parallel
def saxpy(a: float, x: Array, y: Array) -> Any:
    return f32(a) * x + y


@parallel
def inner(x: Array, y: Array) -> float:
    total = 0.0  # an f32 total would lose the answer
    for i in prange(len(x)):
        total += x[i] * y[i]
    return total


@serial
def normal_cdf(d: Any) -> Any:
    k = f32(1) / (f32(1) + f32(0.2316419) * abs(d))
    series = f32(1.781477937) + k * (f32(-1.821255978) + k * f32(1.330274429))
    series = k * (f32(0.31938153) + k * (f32(-0.356563782) + k * series))
    tail = f32(0.3989422804) * np.exp(f32(-0.5) * d * d) * series
    return f32(1) - tail if d > 0 else tail


@parallel
def black_scholes(spot: Array, strike: Array, years: Array) -> Array:
    out = np.empty_like(spot)
    for i in prange(len(spot)):
        spread = f32(0.3) * np.sqrt(years[i])
        d = (np.log(spot[i] / strike[i]) + f32(0.065) * years[i]) / spread
        out[i] = spot[i] * normal_cdf(d) - strike[i] * np.exp(f32(-0.02) * years[i]) * normal_cdf(d - spread)
    return out


@serial
def gemm(a: Array, b: Array) -> Array:
    return a @ b


@parallel
def min_plus(a: Array, b: Array) -> Array:
    out = np.full((len(a), b.shape[1]), np.iinfo(np.int32).max, np.int32)
    for i in prange(len(a)):
        for k in range(len(b)):
            left = a[i, k]
            for j in range(b.shape[1]):
                out[i, j] = min(out[i, j], np.int32(left + b[k, j]))
    return out


@serial
def chunk(x: Array, index: int) -> Array:
    return x[len(x) * np.int64(index) // CHUNKS : len(x) * (np.int64(index) + 1) // CHUNKS]


@parallel
def prefix(x: Array) -> Array:
    out, totals = np.empty_like(x), np.zeros(CHUNKS + 1, np.int64)
    for c in prange(CHUNKS):
        source, total = chunk(x, c), 0
        for i in range(len(source)):
            total += source[i]
        totals[c + 1] = total
    starts = np.cumsum(totals)
    for c in prange(CHUNKS):
        source, target, running = chunk(x, c), chunk(out, c), starts[c]
        for i in range(len(source)):
            running += source[i]
            target[i] = running
    return out


@parallel
def positives(x: Array) -> Array:
    kept = np.zeros(CHUNKS + 1, np.int64)
    for c in prange(CHUNKS):
        source, count = chunk(x, c), 0
        for i in range(len(source)):
            count += source[i] > 0
        kept[c + 1] = count
    starts = np.cumsum(kept)
    out = np.empty(starts[-1], x.dtype)
    for c in prange(CHUNKS):
        source, at, end = chunk(x, c), starts[c], starts[c + 1]
        for i in range(len(source)):
            if at == end:
                break
            out[at] = source[i]
            at += source[i] > 0
    return out


@parallel
def counts(x: Array) -> Any:
    bins = np.zeros((CHUNKS, 256), np.int64)
    for c in prange(CHUNKS):
        source = chunk(x, c)
        for i in range(len(source)):
            bins[c, source[i]] += 1
    return bins.sum(axis=0)


@serial
def ordered(x: Array) -> Array:
    return np.sort(x)


@parallel
def spmv(lengths: Array, columns: Array, values: Array, x: Array) -> Array:
    ends, out = np.cumsum(lengths), np.empty(len(lengths), f32)
    for row in prange(len(lengths)):
        total = f32(0)
        for k in range(ends[row] - lengths[row], ends[row]):
            total += values[k] * x[columns[k]]
        out[row] = total
    return out


@parallel
def cluster_totals(points: Array, centres: Array) -> tuple[Array, Array]:
    k, d = centres.shape
    totals, members = np.zeros((CHUNKS, k, d), f32), np.zeros((CHUNKS, k), f32)
    for c in prange(CHUNKS):
        source = chunk(points, c)
        for i in range(len(source)):
            nearest, least = 0, f32(1e30)
            for j in range(k):
                distance = f32(0)
                for e in range(d):
                    gap = source[i, e] - centres[j, e]
                    distance += gap * gap
                if distance < least:
                    nearest, least = j, distance
            members[c, nearest] += 1
            for e in range(d):
                totals[c, nearest, e] += source[i, e]
    return totals, members


def kmeans_step(points: Array, centres: Array) -> Any:
    totals, members = cluster_totals(points, centres)
    return totals.sum(axis=0) / np.maximum(members.sum(axis=0), 1)[:, None]


@serial
def gradient(up: Array, mid: Array, down: Array, left: int, j: int, right: int) -> Any:
    gx = up[right] + f32(2) * mid[right] + down[right] - up[left] - f32(2) * mid[left] - down[left]
    gy = down[left] + f32(2) * down[j] + down[right] - up[left] - f32(2) * up[j] - up[right]
    return np.sqrt(gx * gx + gy * gy)


@parallel
def sobel(image: Array) -> Array:
    h, w = image.shape
    out = np.empty_like(image)
    for row in prange(h):
        i = int(np.int64(row))  # prange counts in an unsigned type
        up, mid, down = image[max(i - 1, 0)], image[i], image[min(i + 1, h - 1)]
        out[i, 0], out[i, w - 1] = gradient(up, mid, down, 0, 0, 1), gradient(up, mid, down, w - 2, w - 1, w - 1)
        for j in range(w - 2):
            out[i, j + 1] = gradient(up, mid, down, j, j + 1, j + 2)
    return out


@parallel
def mandelbrot(n: int) -> Array:
    out = np.empty((n, n), np.int32)
    for first in prange(CHUNKS):
        for i in range(first, n, CHUNKS):  # rows are dealt in turn, since their costs differ
            for j in range(n):
                cx, cy = f32(3) * f32(j) / f32(n) - f32(2), f32(3) * f32(i) / f32(n) - f32(1.5)
                x, y, steps = cx, cy, 0
                while steps < 255 and x * x + y * y < f32(4):
                    x, y, steps = x * x - y * y + cx, f32(2) * x * y + cy, steps + 1
                out[i, j] = steps
    return out
