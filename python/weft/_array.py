"""The arrays that compiled functions return."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NoReturn

from weft import _core

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import DTypeLike, NDArray

# From DLPack.
_HOST = (1, 0)
_CUDA = 2
_LEGACY_DEFAULT_STREAM = 1


def _view(array: Array) -> NDArray[Any]:
    import numpy as np

    return np.asarray(memoryview(array))


def _by_numpy(name: str) -> Callable[..., Any]:
    def method(self: Array, *operands: Any) -> Any:
        return getattr(_view(self), name)(*operands)

    method.__name__ = name
    return method


class Array(_core.ArrayData):
    """A read-only array that Weft owns.

    `numpy.asarray` and `numpy.from_dlpack` see it without a copy. It stays on its device until the host reads it, so
    passing it to another compiled function moves nothing. Operators, indexing and the other attributes are those of
    its NumPy view, and give NumPy's results.
    """

    __slots__ = ()
    __module__ = "weft"

    @property
    def dtype(self) -> np.dtype[Any]:
        """The element type."""
        import numpy as np

        return np.dtype(self._scalar_type)

    @property
    def ndim(self) -> int:
        """The rank."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    @property
    def device(self) -> str:
        """Where DLPack offers it: "cuda:N" if its function or an argument was held to that device, or else "cpu"."""
        return "cpu" if self._cuda_device < 0 else f"cuda:{self._cuda_device}"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        view = _view(self)
        converted = view.astype(view.dtype if dtype is None else dtype, copy=bool(copy))
        if copy is False and converted is not view:
            raise ValueError(f"an array of {view.dtype} cannot become one of {converted.dtype} without a copy")
        return converted

    def __dlpack_device__(self) -> tuple[int, int]:
        return _HOST if self._cuda_device < 0 else (_CUDA, self._cuda_device)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """A DLPack capsule. On CUDA, the later commands of `stream` wait until the array is ready."""
        own = self.__dlpack_device__()
        wanted = own if dl_device is None else tuple(dl_device)
        if wanted not in (own, _HOST):
            raise BufferError(f"an array on {self.device} cannot be given to the DLPack device {wanted}")
        if wanted != own and copy is False:
            raise BufferError(f"an array on {self.device} cannot be given to the host without a copy")
        if wanted == _HOST:
            if stream is not None:
                raise ValueError("the host has no streams, so the stream must be None")
            offered = self._offer_on_host(bool(copy))
        else:
            stream = _LEGACY_DEFAULT_STREAM if stream is None else operator.index(stream)
            if stream == 0 or stream < -1:
                raise ValueError(f"a CUDA stream is None, -1, 1, 2 or a stream's address, and not {stream}")
            offered = self._offer_on_device(bool(copy), stream)
        capsule = offered.__dlpack__(max_version=max_version)
        if copy or wanted != own:
            self._mark_as_copy(capsule)
        return capsule

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return iter(_view(self))

    def __repr__(self) -> str:
        import numpy as np

        start = "weft.Array("
        elements = np.array2string(_view(self), separator=", ", prefix=start)
        is_whole = 0 < self.size <= np.get_printoptions()["threshold"]
        shape = "" if is_whole else f", shape={self.shape}"
        device = "" if self.device == "cpu" else f", device={self.device!r}"
        return f"{start}{elements}{shape}, dtype={self.dtype}{device})"

    def __getattr__(self, name: str) -> Any:
        import numpy as np

        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"'weft.Array' object has no attribute {name!r}")
        return getattr(_view(self), name)

    def __setitem__(self, index: object, value: object) -> NoReturn:
        raise TypeError("a weft.Array is read-only; numpy.array(x) makes a copy that can be written to")

    def __reduce__(self) -> tuple[Callable[..., Array], tuple[NDArray[Any]]]:
        return _from_numpy, (_view(self),)

    __hash__ = None  # type: ignore[assignment]
    __str__ = _by_numpy("__str__")
    __format__ = _by_numpy("__format__")
    __getitem__ = _by_numpy("__getitem__")
    __contains__ = _by_numpy("__contains__")
    __bool__ = _by_numpy("__bool__")
    __int__ = _by_numpy("__int__")
    __float__ = _by_numpy("__float__")
    __neg__ = _by_numpy("__neg__")
    __pos__ = _by_numpy("__pos__")
    __abs__ = _by_numpy("__abs__")
    __invert__ = _by_numpy("__invert__")
    __eq__ = _by_numpy("__eq__")
    __ne__ = _by_numpy("__ne__")
    __lt__ = _by_numpy("__lt__")
    __le__ = _by_numpy("__le__")
    __gt__ = _by_numpy("__gt__")
    __ge__ = _by_numpy("__ge__")
    __add__ = _by_numpy("__add__")
    __radd__ = _by_numpy("__radd__")
    __sub__ = _by_numpy("__sub__")
    __rsub__ = _by_numpy("__rsub__")
    __mul__ = _by_numpy("__mul__")
    __rmul__ = _by_numpy("__rmul__")
    __truediv__ = _by_numpy("__truediv__")
    __rtruediv__ = _by_numpy("__rtruediv__")
    __floordiv__ = _by_numpy("__floordiv__")
    __rfloordiv__ = _by_numpy("__rfloordiv__")
    __mod__ = _by_numpy("__mod__")
    __rmod__ = _by_numpy("__rmod__")
    __divmod__ = _by_numpy("__divmod__")
    __rdivmod__ = _by_numpy("__rdivmod__")
    __pow__ = _by_numpy("__pow__")
    __rpow__ = _by_numpy("__rpow__")
    __matmul__ = _by_numpy("__matmul__")
    __rmatmul__ = _by_numpy("__rmatmul__")
    __and__ = _by_numpy("__and__")
    __rand__ = _by_numpy("__rand__")
    __or__ = _by_numpy("__or__")
    __ror__ = _by_numpy("__ror__")
    __xor__ = _by_numpy("__xor__")
    __rxor__ = _by_numpy("__rxor__")
    __lshift__ = _by_numpy("__lshift__")
    __rlshift__ = _by_numpy("__rlshift__")
    __rshift__ = _by_numpy("__rshift__")
    __rrshift__ = _by_numpy("__rrshift__")


def _from_numpy(array: NDArray[Any]) -> Array:
    from weft._jit import jit

    copy: Array = jit(lambda array: array, device="cpu")(array)
    return copy


_core.set_array_class(Array)
