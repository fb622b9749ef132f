"""Square brackets pick what they pick in NumPy."""

import itertools
import math

import numpy as np
import pytest
from agreement import assert_like_numpy, assert_same, run

import weft

CUBE = np.arange(60, dtype=np.int32).reshape(3, 4, 5)
BOUNDS = [None, 0, 1, 3, 9, -1, -3, -9, 2**70, -(2**70)]

KEYS = """
1; -1; 1, -2; 0, 1, 2; -1, -1, -1; (); ...; None; 1:; :, 1; :, :, ::-2; ..., 0; 1, ..., None; None, 1, None, 2:
:, None, 1:3, ...; [2, 0]; [-1, 0], 1; :, [[0], [3]], [1, 2]; [0, 1], :, [1, 2]; 0, :, [1, 2]; :, 0, [1, 2]; []
..., np.array([4, -5], np.int8); [0, 1], None, [1, 2]; [0, 1], ..., [1, 2]; :, (0, 1); np.int8(-1); range(2)
i; i, i; :, i, 1:; i[:, None], i; k, :, i; k; k, k + 1, -1; k:; :-k; -k:, ::k; ::-k; x > 30; x[:, :, 0] > 20
x[:, 0, 0] > 10; :, x[0, :, 0] > 5; ..., x[0] % 2 == 0; x[:, 0, 0] > 10, 1, :2; [True, False, True]; [k, 0]
"""


@pytest.mark.parametrize("key", [each.strip() for each in KEYS.strip().replace("\n", ";").split(";")])
def test_keys(key):
    assert_like_numpy(eval(f"lambda x, i, k: x[{key}]"), CUBE, np.array([2, 0, 1], np.uint8), 2)


@pytest.mark.parametrize("step", [None, 2, -1, -3, 2**70, -(2**70)])
def test_written_slices(step):
    def slices(x):
        return [x[start:stop:step] for start, stop in itertools.product(BOUNDS, BOUNDS)]

    f = weft.jit(slices, device="interp")
    for x in map(np.arange, (0, 1, 5)):
        assert_same(f(x), slices(x))


def test_computed_slices():
    f = weft.jit(lambda x, start, stop, step: (x[start:stop:step], x[start:], x[:stop], x[1:stop], x[start:-1]))
    far = [-(2**63), -7, -2, 0, 2, 5, 2**63 - 1]
    for x in np.arange(0), np.arange(5):
        for start, stop, step in itertools.product(far, far, [1, 2, -1, -2, far[0], far[-1]]):
            assert_same(f(x, start, stop, step), (x[start:stop:step], x[start:], x[:stop], x[1:stop], x[start:-1]))


def test_neighbouring_slices_fuse_into_one_kernel():
    f = weft.jit(lambda x: x[:-2] + x[1:-1] + x[2:], device="cpu", threads=1)
    for x in map(np.arange, (100.0, 2.0, 0.0)):
        assert_same(f(x), x[:-2] + x[1:-1] + x[2:])
    assert f.statistics().kernels_compiled + f.statistics().kernels_loaded == 1


def test_tuples_of_traced_indices_are_spread():
    assert_same(run(lambda x: weft.generate(x.shape[:2], lambda ij: x[ij, 0]), CUBE), CUBE[:, :, 0])
    assert_same(run(lambda x, i: x[weft.zip(i, i)], CUBE, np.array([2, 0])), CUBE[[2, 0], [2, 0]])


def test_a_negative_index_counts_from_the_end_only_if_it_is_written():
    x = np.arange(3)
    assert_same(run(lambda x: weft.update(x, -1, 9), x), np.array([0, 1, 9]))
    with pytest.raises(IndexError, match="index -1 is out of bounds for size 3"):
        run(lambda x: weft.generate(3, lambda i: x[i - 1]), x)
    with pytest.raises(IndexError, match="index -4 is out of bounds for size 3"):
        run(lambda x: x[-4], x)


def test_small_arrays_unpack():
    def swap(x):
        a, b = weft.array([x[0], x[1]]) * 2
        return weft.array([b, a])

    assert_same(run(swap, np.array([1, 2])), np.array([4, 2]))


ONE_WIDE = """m - m[:, 0:1]; m[:1] * m; m - m[:, -1:]; m[:, i : i + 1] - m; m - m[i - 1 : i]; m[:, :1] * m[:1]
m[:1] + m[1:2]; m / (m[:, -2:-1] + 1); (m[:1] + m[-1:]) * m; m[:1] + m.sum(0, keepdims=True); m[:, :1].T + m[:, :1]"""


@pytest.mark.parametrize("text", ONE_WIDE.replace("\n", "; ").split("; "))
def test_a_slice_of_one_element_fits_any_size(text):
    """NumPy refuses where such a slice is empty and the other side is not."""
    function = eval(f"lambda m, i: {text}")
    compiled = weft.jit(function, device="interp")
    for shape in [(3, 4), (2, 2), (0, 3), (3, 0), (0, 0)]:
        m = np.arange(float(np.prod(shape))).reshape(shape)
        for i in (0, 1, 3):
            try:
                expected = function(m, i)
            except ValueError:
                with pytest.raises(ValueError, match="size mismatch"):
                    compiled(m, i)
            else:
                assert_same(compiled(m, i), expected)


def test_a_slice_of_one_element_fuses_and_may_be_empty():
    f = weft.jit(lambda m: m - m[:, :1], device="cpu")
    assert f(np.arange(6.0).reshape(2, 3)).tolist() == [[0, 1, 2]] * 2
    assert f.statistics().launches == 1
    assert f(np.zeros((10**6, 0))).shape == (10**6, 0)


def test_another_axis_of_size_one_says_what_to_write():
    with pytest.raises(ValueError, match=r"(?s)size mismatch: 3 and 1.*x\[:, 0:1\]"):
        run(lambda m, column: m + column, np.zeros((2, 3)), np.zeros((2, 1)))


def test_pythons_rounding_of_a_scalar_gives_an_index():
    assert_like_numpy(
        lambda x, t: (x[round(t)], x[math.floor(t)], x[math.ceil(t)] * round(t)), np.arange(4, dtype="f4"), 1.5
    )
