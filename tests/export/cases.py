"""cases.py WEFT PLACE... checks the `# case` comments of .weft files on their exports, with each CPU variant.

It knows a function only by what the header says of it, so it also checks the documented order of parameters.
"""

import ctypes
import itertools
import json
import math
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

SCALARS = {"bool": ctypes.c_bool, "f32": ctypes.c_float, "f64": ctypes.c_double} | {
    f"{sign}{bits}": getattr(ctypes, f"c_{name}{bits}")
    for sign, name in (("i", "int"), ("u", "uint"))
    for bits in (8, 16, 32, 64)
}
VARIANTS = {"baseline": "sse2", "avx2": "avx2", "avx512": "avx512vl"}
CASE = re.compile(r"^# case (\S+)(.*?) ([-=])> (.*)$", re.MULTILINE)


class AboutReading(Exception):
    """The case is about how the command reads a value: one that does not fit, or that leaves sizes open."""


class Type(NamedTuple):
    scalar: str | None
    parts: dict  # by name in a record, and by position in a tuple
    rank: int


def parse_type(tokens):
    first, parts = tokens.pop(0), {}
    while first in "({" and tokens[0] not in ")}":
        key = len(parts) if first == "(" else tokens.pop(0)
        parts[key] = parse_type(tokens)
    if first in "({":
        tokens.pop(0)
    rank = tokens.pop(0).count("_") if tokens and tokens[0].startswith("[") else 0
    return Type(None if first in "({" else first, parts, rank)


def signature(header, entry):
    parameters, result, symbol = re.search(rf"/\* {entry}\((.*?)\) -> (.*) \*/\n\w+ (\w+)", header).groups()
    arguments, result = (parse_type(re.findall(r"\[.*?\]|\w+|[(){}]", text)) for text in (f"{{{parameters}}}", result))
    return symbol, arguments.parts, result


def parse_value(word):
    word = re.sub(r"(\w+)=", r'"\1":', word)
    return eval(word, {"true": True, "false": False, "nan": math.nan, "inf": math.inf})


def fitting(scalar, value):
    if not scalar.startswith("f") and (isinstance(value, float) or SCALARS[scalar](value).value != value):
        raise AboutReading
    return SCALARS[scalar](value)


def columns(kind, elements):
    if kind.scalar:
        return [(SCALARS[kind.scalar] * len(elements))(*(fitting(kind.scalar, each) for each in elements))]
    return [column for key, part in kind.parts.items() for column in columns(part, [each[key] for each in elements])]


def pack(kind, value):
    if kind.rank == 0 and kind.scalar:
        return [fitting(kind.scalar, value)]
    if kind.rank == 0:
        return [word for key, part in kind.parts.items() for word in pack(part, value[key])]
    elements, sizes = [value], []
    for _ in range(kind.rank):
        if len(set(map(len, elements))) != 1:
            raise AboutReading
        sizes.append(ctypes.c_int64(len(elements[0])))
        elements = list(itertools.chain(*elements))
    return columns(kind, elements) + sizes


def make_room(kind, places, in_array=False):
    """Adds the places for a result, and returns a function from an element's position to its value."""
    if kind.scalar:
        holds_array = in_array or kind.rank > 0
        place = (ctypes.POINTER(SCALARS[kind.scalar]) if holds_array else SCALARS[kind.scalar])()
        places.append(place)
    parts = {key: make_room(part, places, in_array or kind.rank > 0) for key, part in kind.parts.items()}
    sizes = [ctypes.c_int64() for _ in range(kind.rank)]
    places.extend(sizes)

    def read(position=0, axis=0):
        if axis < len(sizes):
            return [read(position * sizes[axis].value + k, axis + 1) for k in range(sizes[axis].value)]
        if kind.scalar:
            return place[position] if holds_array else place.value
        values = {key: part(position) for key, part in parts.items()}
        return list(values.values()) if 0 in values else values

    return read


def agree(got, wanted, exactly):
    if isinstance(got, dict):
        return got.keys() == wanted.keys() and all(agree(got[key], wanted[key], exactly) for key in got)
    if isinstance(got, list):
        return len(got) == len(wanted) and all(agree(*pair, exactly) for pair in zip(got, wanted))
    if not isinstance(got, float):
        return got == wanted
    wanted = float(wanted)
    if exactly:
        return repr(got) in (repr(wanted), repr(ctypes.c_float(wanted).value)) or got == wanted
    return math.isclose(got, wanted, rel_tol=1e-5, abs_tol=1e-12) or repr(got) == repr(wanted)


def cases_of(source):
    """Those with options, files or named arguments are about the command line."""
    return [case for case in CASE.findall(source.read_text()) if not re.search(r" (--|\w+=)|\.(npy|csv)", case[1])]


def run_cases(source, folder):
    library, header = ctypes.CDLL(str(folder / "libcases.so")), (folder / "cases.h").read_text()
    library.cases_last_error.restype = ctypes.c_char_p
    failures = 0
    for entry, words, arrow, wanted in cases_of(source):
        symbol, parameters, result = signature(header, entry)
        pairs = zip(parameters.values(), words.split(), strict=True)
        try:
            arguments, places = [each for kind, word in pairs for each in pack(kind, parse_value(word))], []
        except AboutReading:
            continue
        read = make_room(result, places)
        status = library[symbol](None, *arguments, *map(ctypes.byref, places))
        got = library.cases_last_error().decode() if status else read()
        if wanted.startswith("error "):
            passed = status and wanted.removeprefix("error ") in got and re.search(r":\d+:\d+: error", got)
        else:
            passed = not status and agree(got, json.loads(wanted), arrow == "=")
        if not passed:
            print(f"{source}: {entry}{words} on {os.environ['WEFT_CPU_VARIANT']} gave {str(got)[:300]}", flush=True)
            failures += 1
    return failures


def check_file(weft, source):
    """A process for each variant, since a library chooses only once."""
    entries = [word for entry, *_ in cases_of(source) for word in ("--entry", entry)]
    flags = Path("/proc/cpuinfo").read_text().split()
    with tempfile.TemporaryDirectory() as folder:
        subprocess.check_output([weft, "export", source, *entries, "--name=cases", "-o", folder])
        child = [sys.executable, __file__, "--run", source, folder]
        environments = [os.environ | {"WEFT_CPU_VARIANT": name} for name, flag in VARIANTS.items() if flag in flags]
        passed = not any([subprocess.run(child, env=environment).returncode for environment in environments])
    print(f"{source.name}: {'passed' if passed else 'failed'}", flush=True)
    return passed


if __name__ == "__main__":
    if sys.argv[1] == "--run":
        sys.exit(run_cases(*map(Path, sys.argv[2:])) > 0)
    places = map(Path, sys.argv[2:])
    files = [file for place in places for file in (sorted(place.rglob("*.weft")) if place.is_dir() else [place])]
    outcomes = [check_file(sys.argv[1], file) for file in files if cases_of(file) and file.parent.name != "rejected"]
    sys.exit(not outcomes or not all(outcomes))
