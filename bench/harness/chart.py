"""The chart of Weft's speed relative to each rival."""

import statistics
from collections.abc import Mapping
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from .cases import CASES

FASTER, SLOWER, MUTED = "#2b6cb0", "#dd6b20", "#666666"
MEAN = "geometric mean"
LABEL_ROOM = 0.2  # at each end of an axis, as a share of the range of its bars


def draw_panel(axes: Axes, rival: str, rows: list[str], speeds: Mapping[str, float]) -> None:
    shown = {**speeds, MEAN: statistics.geometric_mean(speeds.values())}
    for place, row in enumerate(rows):
        speed = shown.get(row)
        if speed is not None:
            axes.barh(place, speed - 1, left=1, height=0.68, color=FASTER if speed >= 1 else SLOWER)
        rightwards = speed is None or speed >= 1
        axes.annotate(
            "no time" if speed is None else f"{speed:.{2 if speed < 10 else 0}f}",
            (speed or 1, place),
            xytext=(3 if rightwards else -3, 0),
            textcoords="offset points",
            ha="left" if rightwards else "right",
            va="center",
            color=MUTED if speed is None else "black",
            fontweight="bold" if row == MEAN else "normal",
        )
    least, most = min(*shown.values(), 1), max(*shown.values(), 2)
    room = (most / least) ** LABEL_ROOM
    axes.set_xscale("log")
    ticks = [0.1, 0.25, 0.5, 1, 2, 4, 10] if most / least < 20 else [0.01, 0.1, 1, 10, 100, 1000]
    axes.set_xticks(ticks, [f"{tick:g}x" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlim(least / room, most * room)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.axhline(len(rows) - 1.5, color=MUTED, linewidth=0.5)
    axes.set_title("against tuned C and libraries" if rival == "yardstick" else f"against {rival}")
    axes.tick_params(left=False)
    for side in ("top", "right", "left"):
        axes.spines[side].set_visible(False)


def draw(speeds: Mapping[str, Mapping[str, float]], file: Path) -> None:
    """`speeds` holds, by rival and case, the rival's time over Weft's."""
    rows = [*(case for case in CASES if any(case in ratios for ratios in speeds.values())), MEAN]
    # Text stays text and names are repeatable, so that the file is small and changes only with the figures.
    with matplotlib.rc_context({"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "weft"}):
        figure = Figure(figsize=(3.4 + 2.4 * len(speeds), 1.2 + 0.23 * len(rows)), layout="constrained")
        panels = figure.subplots(1, len(speeds), sharey=True, squeeze=False)[0]
        for axes, (rival, ratios) in zip(panels, speeds.items()):
            draw_panel(axes, rival, rows, ratios)
        panels[0].set_yticks(range(len(rows)), rows)
        panels[0].set_ylim(len(rows) - 0.4, -0.6)
        figure.suptitle("Weft's speed: above 1x, Weft is faster", fontweight="bold")
        figure.savefig(file, metadata={"Date": None})
