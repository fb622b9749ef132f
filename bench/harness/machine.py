"""The machine and the versions that a table was measured with."""

import os
import platform
import re
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from .measure import output_of
from .section import Settings


def processor() -> str:
    information = Path("/proc/cpuinfo").read_text()
    model = re.search(r"^model name\s*: (.*)", information, re.MULTILINE)
    vectors = [name for flag, name in (("avx512f", "AVX-512"), ("avx2", "AVX2")) if f" {flag} " in information]
    cores = f"{len(os.sched_getaffinity(0))} cores"
    return f"{model[1].strip() if model else platform.machine()} ({', '.join([cores, *vectors[:1]])})"


def versions(packages: list[str]) -> list[str]:
    found = []
    for package in packages:
        try:
            found.append(f"{package} {version(package)}")
        except PackageNotFoundError:
            continue
    return found


def describe(section: str, settings: Settings) -> str:
    software = [
        output_of([settings.weft, "--version"]).strip(),
        f"g++ {output_of(['g++', '-dumpfullversion']).strip()}",
        *versions(["NumPy", "JAX", "Numba"] if section == "rivals" else ["NumPy"]),
    ]
    system = platform.freedesktop_os_release().get("PRETTY_NAME", platform.system())
    command = f"./dev bench --section {section}{settings.unusual_options()}"
    return f"Measured by `{command}` on {processor()}, {system}, with {', '.join(software)}."
