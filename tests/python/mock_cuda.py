"""Another library with CUDA arrays, on the stand-in driver. It shares no code with Weft's side of DLPack.

The stand-in runs a stream's commands only when something waits for them, so a missing wait shows as wrong data.
"""

import ctypes
from ctypes import POINTER, byref, c_char_p, c_int32, c_int64, c_size_t, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p

import numpy as np

CUDA = 2
KINDS = {"i": 0, "u": 1, "f": 2, "b": 6}

driver = ctypes.CDLL("libcuda.so.1")
Deleter = ctypes.CFUNCTYPE(None, c_void_p)
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))
open_capsule = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
rename_capsule = ctypes.PYFUNCTYPE(c_int32, ctypes.py_object, c_char_p)(("PyCapsule_SetName", ctypes.pythonapi))


class Tensor(ctypes.Structure):
    _fields_ = [
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    ]


class Legacy(ctypes.Structure):
    name, used = b"dltensor", b"used_dltensor"
    _fields_ = [("tensor", Tensor), ("context", c_void_p), ("deleter", Deleter)]


class Versioned(ctypes.Structure):
    name, used = b"dltensor_versioned", b"used_dltensor_versioned"
    _fields_ = [
        ("version", c_uint32 * 2),
        ("context", c_void_p),
        ("deleter", Deleter),
        ("flags", c_uint64),
        ("tensor", Tensor),
    ]


def call(function, *arguments, device=0):
    context = c_void_p()
    assert driver.cuInit(0) == driver.cuDevicePrimaryCtxRetain(byref(context), device) == 0
    assert driver.cuCtxPushCurrent_v2(context) == 0
    code = getattr(driver, function)(*arguments)
    driver.cuCtxPopCurrent_v2(byref(context))
    assert code == 0, f"{function} gave {code}"


def make(function, argument, device=0):
    handle = c_void_p()
    call(function, byref(handle), argument, device=device)
    return handle


def new_stream(device=0):
    return make("cuStreamCreate", 1, device)


def bytes_of(stream, address, count):
    """What a command that is added to the stream now would read."""
    if stream.value <= 2:
        call("cuStreamSynchronize", stream)
        stream = new_stream()
    data = ctypes.create_string_buffer(count)
    call("cuMemcpyDtoHAsync_v2", data, c_void_p(address), c_size_t(count), stream)
    return data.raw


class Producer:
    """`view(values)` on a device. Its upload is still queued, and its deleter overwrites it."""

    def __init__(self, values, view=lambda values: values, versioned=True, device=0, version=(1, 0)):
        self.values, self.seen = values, view(values)
        self.versioned, self.device, self.version = versioned, device, version
        self.stream = new_stream(device)
        self.memory = make("cuMemAlloc_v2", c_size_t(values.nbytes), device)
        self.upload(values)
        self.streams_asked, self.releases, self.kept = [], 0, []

    def upload(self, values):
        call(
            "cuMemcpyHtoDAsync_v2",
            self.memory,
            values.tobytes(),
            c_size_t(values.nbytes),
            self.stream,
            device=self.device,
        )

    def release(self, _):
        self.releases += 1
        call("cuStreamSynchronize", self.stream, device=self.device)
        self.left = ctypes.string_at(self.memory, self.values.nbytes)
        ctypes.memset(self.memory, 0x7F, self.values.nbytes)

    def __dlpack_device__(self):
        return CUDA, self.device

    def __dlpack__(self, *, stream=None, **newer):
        if newer and not self.versioned:
            raise TypeError("unexpected keyword")
        self.streams_asked.append(stream)
        event = make("cuEventCreate", 2, self.device)
        call("cuEventRecord", event, self.stream, device=self.device)
        call("cuStreamWaitEvent", c_void_p(stream), event, 0, device=self.device)
        seen, sizes = self.seen, c_int64 * self.seen.ndim
        offset = seen.ctypes.data - self.values.ctypes.data
        strides = sizes(*(stride // seen.itemsize for stride in seen.strides))
        element = KINDS[seen.dtype.kind], 8 * seen.itemsize, 1
        tensor = Tensor(self.memory, (CUDA, self.device), seen.ndim, *element, sizes(*seen.shape), strides, offset)
        if not self.versioned and seen.flags.c_contiguous:
            tensor.strides = None
        deleter = Deleter(self.release)
        managed = Versioned(self.version, None, deleter, 1, tensor) if self.versioned else Legacy(tensor, None, deleter)
        self.kept.append(managed)
        return new_capsule(ctypes.addressof(managed), managed.name, None)


class Consumer:
    """Takes a capsule, for use in a stream."""

    def __init__(self, array, stream, versioned=True, **options):
        kind = Versioned if versioned else Legacy
        capsule = array.__dlpack__(stream=stream, max_version=(1, 0) if versioned else None, **options)
        self.managed = kind.from_address(open_capsule(capsule, kind.name))
        rename_capsule(capsule, kind.used)
        self.stream = c_void_p(stream or 1)
        self.tensor = self.managed.tensor

    def read(self):
        tensor = self.tensor
        kind = next(kind for kind, code in KINDS.items() if code == tensor.code)
        dtype, shape = np.dtype(f"{kind}{tensor.bits // 8}"), tensor.shape[: tensor.ndim]
        data = bytes_of(self.stream, tensor.data + tensor.byte_offset, int(np.prod(shape)) * dtype.itemsize)
        return np.frombuffer(data, dtype).reshape(shape)

    def release(self):
        self.managed.deleter(ctypes.addressof(self.managed))
