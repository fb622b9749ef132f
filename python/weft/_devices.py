"""The devices of this machine, and their calibration."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from weft import _core

__all__ = ["DeviceInfo", "TunedDevice", "devices", "tune"]


class DeviceInfo(NamedTuple):
    """A device that is present. `jit` takes its name."""

    name: str
    description: str


class TunedDevice(NamedTuple):
    """A profile that `tune` wrote. The CPU has one for one thread, and one for all."""

    device: str
    threads: int
    profile: str
    seconds: float
    median_error: float


def devices() -> list[DeviceInfo]:
    """The devices that are present. It loads the CUDA and OpenCL drivers, if there are any."""
    return [DeviceInfo(*device) for device in _core.devices()]


def tune(
    device: str | None = None,
    *,
    threads: int | None = None,
    seconds: float = 45,
    progress: Callable[[str, float], object] | None = None,
) -> list[TunedDevice]:
    """Measures a device, or all, and saves the profiles by which "auto" chooses, as `weft tune` does.

    `seconds` is about the most for each device. `progress` gets a device's name and the share of its work that is done.
    """
    results = _core.tune(device or "", threads or 0, seconds, progress or (lambda device, done: None))
    return [TunedDevice(*result) for result in results]
