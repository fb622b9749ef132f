"""Writing tables into performance.md, and keeping the chart in step with them."""

import json
import re
import textwrap
from pathlib import Path

from . import chart
from .measure import Failure
from .section import Table


def replace_section(page: str, name: str, text: str) -> str:
    start, end = f"<!-- bench:{name} -->", f"<!-- /bench:{name} -->"
    marked = re.compile(f"{start}.*?{end}", re.DOTALL)
    if not marked.search(page):
        raise Failure(f"performance.md has no section from {start} to {end}")
    return marked.sub(lambda _: f"{start}\n{text}\n{end}", page)


def write(folder: Path, table: Table, provenance: str) -> None:
    """performance.json keeps the chart's figures, so that each section can be measured without the others."""
    page_file, figures_file = folder / "performance.md", folder / "performance.json"
    paragraphs = filter(None, [" ".join(table.notes), provenance])
    prose = "\n\n".join(textwrap.fill(paragraph, 120, break_on_hyphens=False) for paragraph in paragraphs)
    page = replace_section(page_file.read_text(), table.title, f"{table.markdown()}\n\n{prose}")
    if table.chart:
        page = replace_section(page, "chart", "![Weft's speed relative to each rival, by case](performance.svg)")
        figures = json.loads(figures_file.read_text()) if figures_file.exists() else {}
        figures[table.title] = {
            rival: {case: round(ratio, 3) for case, ratio in ratios.items()} for rival, ratios in table.chart.items()
        }
        figures_file.write_text(json.dumps(figures, indent=1, sort_keys=True) + "\n")
        speeds = {rival: ratios for _, section in sorted(figures.items()) for rival, ratios in section.items()}
        chart.draw(speeds, folder / "performance.svg")
    page_file.write_text(page)
