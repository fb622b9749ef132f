"""The C++ API's own benchmark, weft_bench."""

import json
from typing import Any

from .measure import output_of
from .paths import BUILD
from .section import Settings, Table, milliseconds, times


def run(settings: Settings) -> Table:
    table = Table("api", ["Case", "Weft", "Yardstick", "Weft's speed"])
    command = BUILD / "bin" / "weft_bench"
    with table.attempt(command.name):
        for name in filter(settings.picks, output_of([command, "--list"]).split()):
            if settings.quick and not name.startswith(("compile-", "call-")):
                continue  # its size is fixed
            with table.attempt(name):
                add_row(table, json.loads(output_of([command, "--json", name])))
    return table


def add_row(table: Table, report: dict[str, Any]) -> None:
    seconds = report["median_s"]
    cells = [report["name"], milliseconds(seconds) if seconds >= 1e-5 else f"{seconds * 1e9:,.0f} ns"]
    if theirs := report.get("yardstick_s"):
        cells += [milliseconds(theirs), times(theirs / seconds)]
    table.add(*cells)
