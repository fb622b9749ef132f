"""DLPack with CUDA arrays. It is simulated: the driver is the stand-in of tests/cuda, and the other library a mock."""

import ctypes
import gc

import numpy as np
import pytest

import weft

try:
    ctypes.CDLL("libcuda.so.1").stand_in_kernels_run
except (OSError, AttributeError):
    pytest.skip("it needs the stand-in driver in LD_LIBRARY_PATH", allow_module_level=True)

from mock_cuda import Consumer, Producer, driver, new_stream

M = np.arange(4800, dtype=np.float32).reshape(60, 80)


def double(x):
    return x + x


on_cuda = weft.jit(double, device="cuda")


@pytest.mark.parametrize("versioned", [True, False])
def test_an_array_goes_in_and_out_without_touching_the_host(versioned):
    f = weft.jit(double, device="cuda")
    producer = Producer(M, versioned=versioned)
    result = f(f(producer))
    assert producer.releases == 1 and producer.streams_asked[0] > 2
    assert result.__dlpack_device__() == (2, 0)
    consumer = Consumer(result, new_stream().value, versioned)
    assert tuple(consumer.tensor.device) == (2, 0)
    np.testing.assert_array_equal(consumer.read(), 4 * M, strict=True)
    consumer.release()
    assert f.statistics().uploaded_bytes + f.statistics().downloaded_bytes < 1000


@pytest.mark.parametrize("device", ["auto", "cpu", "interp", "cuda:1"])
def test_a_function_elsewhere_waits_for_the_producer_too(device):
    result = weft.jit(double, device=device)(Producer(M))
    np.testing.assert_array_equal(result, 2 * M)
    assert result.device == ("cuda:1" if device == "cuda:1" else "cuda:0")


VIEWS = {
    "offset": lambda m: m[1:],
    "transposed": lambda m: m.T,
    "reversed": lambda m: m[::-2, 3::5],
    "empty": lambda m: m[:0],
    "0-d": lambda m: m[2, 3, ...],
}


@pytest.mark.parametrize("name", VIEWS)
def test_views(name):
    producer = Producer(M, VIEWS[name])
    np.testing.assert_array_equal(on_cuda(producer), 2 * VIEWS[name](M))
    assert producer.releases == 1


def test_the_producer_s_memory_is_neither_written_nor_kept():
    producer = Producer(M)
    kept, tail, changed = weft.jit(lambda x: (x, x[1:], weft.update(x, 0, x[1])), device="cuda")(producer)
    assert producer.left == M.tobytes()
    np.testing.assert_array_equal(kept, M)
    np.testing.assert_array_equal(tail, M[1:])
    np.testing.assert_array_equal(changed[0], M[1])


def test_a_failed_call_releases_its_argument():
    producer = Producer(M)
    with pytest.raises(IndexError):
        weft.jit(lambda x, i: x[i] + 1, device="cuda")(producer, 99)
    assert producer.releases == 1
    halves = Producer(M.astype(np.float16))
    with pytest.raises(TypeError, match="16-bit"):
        on_cuda(halves)
    assert halves.releases == 1


@pytest.mark.parametrize("stream", [None, 1, 2, "own"])
def test_the_consumer_s_stream_waits_and_the_host_does_not(stream):
    np.asarray(on_cuda(M))
    kernels_run = driver.stand_in_kernels_run()
    consumer = Consumer(on_cuda(on_cuda(M)), new_stream().value if stream == "own" else stream)
    assert driver.stand_in_kernels_run() < kernels_run + 2
    np.testing.assert_array_equal(consumer.read(), 4 * M)
    consumer.release()


def test_streams_that_mean_no_wait_or_nothing():
    result = on_cuda(M)
    waits = driver.stand_in_calls(b"cuStreamWaitEvent")
    result.__dlpack__(stream=-1)
    assert driver.stand_in_calls(b"cuStreamWaitEvent") == waits
    with pytest.raises(ValueError, match="not 0"):
        result.__dlpack__(stream=0)


def test_a_capsule_keeps_the_memory_and_a_copy_has_its_own():
    result = on_cuda(M)
    shared, again, copied = (Consumer(result, 1, copy=copy) for copy in (None, False, True))
    assert shared.tensor.data == again.tensor.data != copied.tensor.data
    assert (shared.managed.flags, copied.managed.flags) == (1, 2)  # Read-only, and copied.
    del result
    gc.collect()
    np.asarray(on_cuda(-M))
    for consumer in (shared, again, copied):
        np.testing.assert_array_equal(consumer.read(), 2 * M)
        consumer.release()


def test_a_result_of_the_host_is_uploaded_for_the_consumer():
    consumer = Consumer(weft.jit(double, device="cpu")(Producer(M)), new_stream().value)
    np.testing.assert_array_equal(consumer.read(), 2 * M)
    consumer.release()


def test_the_host_can_ask_for_a_result():
    result = on_cuda(M)
    np.testing.assert_array_equal(np.from_dlpack(result, device="cpu"), 2 * M)
    with pytest.raises(BufferError, match="without a copy"):
        np.from_dlpack(result, device="cpu", copy=False)


def test_only_the_major_version_of_a_capsule_must_match():
    np.testing.assert_array_equal(on_cuda(Producer(M, version=(1, 99))), 2 * M)
    with pytest.raises(BufferError, match="DLPack 2.0"):
        on_cuda(Producer(M, version=(2, 0)))
