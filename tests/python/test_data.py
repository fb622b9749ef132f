"""Arrays on their way in and out."""

import array
import gc
import pickle
import sys
import tracemalloc

import numpy as np
import pytest

import weft

DTYPES = ["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float32", "float64"]
CUBE = np.arange(24, dtype=np.float64).reshape(2, 3, 4)

same = weft.jit(lambda x: x)
doubled = weft.jit(lambda x: x + x)


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


def misaligned(values):
    return np.frombuffer(b"\0" + values.tobytes(), values.dtype, offset=1).reshape(values.shape)


class OnlyDlpack:
    def __init__(self, values):
        self.__dlpack__, self.__dlpack_device__ = values.__dlpack__, values.__dlpack_device__


LAYOUTS = {
    "strided": CUBE[:, ::2, 1::2],
    "reversed": CUBE[::-1, :, ::-1],
    "transposed": CUBE.T,
    "broadcast": np.broadcast_to(CUBE[0, 0], (2, 3, 4)),
    "read-only": read_only(CUBE),
    "swapped": CUBE.astype(">f8"),
    "swapped and strided": CUBE.astype(">i4")[..., ::2],
    "misaligned": misaligned(CUBE),
    "misaligned and empty": misaligned(CUBE)[:0],
    "empty": CUBE[:, :0],
    "0-d": np.array(2.5),
    "0-d and swapped": np.array(7, ">i2"),
    "long long": CUBE.astype(np.longlong),
    "subclass": CUBE.view(type("Sub", (np.ndarray,), {})),
    "list": [[1.5, 2], [3, 4]],
    "empty list": [],
    "range": range(5),
    "array.array": array.array("h", [1, -2, 3]),
    "bytearray": bytearray(b"abc"),
    "memoryview": memoryview(CUBE[0].T),
}


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_element_type(dtype):
    values = CUBE.astype(dtype)
    result = same(values)
    assert (result.shape, result.dtype, result.ndim, result.size, len(result)) == ((2, 3, 4), dtype, 3, 24, 2)
    np.testing.assert_array_equal(np.asarray(result), values, strict=True)
    np.testing.assert_array_equal(np.from_dlpack(result), values, strict=True)


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout(name):
    values = np.asarray(LAYOUTS[name])
    np.testing.assert_array_equal(np.asarray(doubled(LAYOUTS[name])), values + values, strict=True)


def test_a_dlpack_producer_on_the_host():
    np.testing.assert_array_equal(doubled(OnlyDlpack(CUBE.T)), 2 * CUBE.T)


def test_structured_arrays():
    points = np.array([(1, 2.5), (3, 4.5)], [("id", "u1"), ("mass", ">f8")])
    assert weft.jit(lambda p: weft.sum(p.id * p.mass))(points) == 16


def test_contiguous_arrays_are_not_copied():
    total = weft.jit(lambda x: weft.sum(x))
    values = read_only(np.ones(1_000_000))

    def peak_bytes(argument):
        total(argument)
        tracemalloc.start()
        total(argument)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert max(peak_bytes(values), peak_bytes(memoryview(values))) < 10_000 < peak_bytes(values[::2])


def test_arguments_are_neither_changed_nor_kept():
    values = np.arange(5)
    references = sys.getrefcount(values)
    kept, changed = weft.jit(lambda x: (x, weft.update(x, 0, 9)))(values)
    assert values[0] == 0 and sys.getrefcount(values) == references
    values[:] = -1
    assert kept.tolist() == [0, 1, 2, 3, 4] and changed[0] == 9
    weft.jit(lambda x: weft.update(x, 1, 7))(changed)
    assert changed[1] == 1


@pytest.mark.parametrize("dtype", ["float16", "complex64", "longdouble", "U3", "object", "datetime64[s]"])
def test_other_dtypes_are_refused(dtype):
    with pytest.raises(TypeError, match="argument 'x' has the dtype .* astype"):
        same(np.zeros(3, dtype))


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (np.zeros((1,) * 13), "rank 13"),
        ([[1], [2, 3]], "not a regular array"),
        (np.ma.masked_array([1, 2], [0, 1]), "masked"),
        (1j, "complex128"),
        (np.datetime64("2020"), "datetime64"),
    ],
)
def test_other_values_are_refused(value, message):
    with pytest.raises(weft.Error, match=message):
        same(value)


def test_views_share_the_result_and_keep_it_alive():
    result = doubled(CUBE)
    first, second = np.asarray(result), np.from_dlpack(result)
    assert np.shares_memory(first, second) and not first.flags.writeable
    assert np.shares_memory(first, np.asarray(same(result)))
    del result
    gc.collect()
    doubled(-CUBE)
    np.testing.assert_array_equal(first, 2 * CUBE)
    del first
    doubled(-CUBE)
    np.testing.assert_array_equal(second, 2 * CUBE)


def test_a_result_that_is_part_of_another():
    tail = weft.jit(lambda x: x[1:])(same(CUBE))
    np.testing.assert_array_equal(np.from_dlpack(tail), CUBE[1:])
    np.testing.assert_array_equal(doubled(tail), 2 * CUBE[1:])


def test_copies_can_be_written_to():
    result = same(CUBE)
    np.array(result)[...] = 0
    assert not np.shares_memory(np.from_dlpack(result, copy=True), result)
    with pytest.raises(TypeError, match="read-only"):
        result[0] = 0
    np.testing.assert_array_equal(result, CUBE)


def test_capsules_of_both_versions():
    result = same(CUBE)
    assert '"dltensor"' in repr(result.__dlpack__())
    assert '"dltensor_versioned"' in repr(result.__dlpack__(max_version=(1, 0)))
    with pytest.raises(BufferError):
        result.__dlpack__(dl_device=(2, 0))
    with pytest.raises(ValueError, match="stream"):
        result.__dlpack__(stream=1)


def test_results_act_as_their_numpy_views():
    result = same(np.array([1, 2, 4], np.int32))
    assert repr(result) == "weft.Array([1, 2, 4], dtype=int32)" and str(result) == "[1 2 4]"
    assert (1 + result * result).tolist() == [2, 5, 17]
    assert (result == [1, 0, 4]).tolist() == [True, False, True]
    assert (list(result), result[-1], result.sum(), np.mean(result[:2]), result @ result) == ([1, 2, 4], 4, 7, 1.5, 21)
    assert np.asarray(result, np.float32).dtype == np.float32
    restored = pickle.loads(pickle.dumps(result))
    assert type(restored) is weft.Array and restored.tolist() == [1, 2, 4]
