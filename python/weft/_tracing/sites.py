"""Places in the user's source, read from Python's stack."""

import itertools
import sys
from types import CodeType, FrameType

from weft._core import Site, Source

_NOWHERE = Site()


def is_users(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] not in ("weft", "numpy")


def users_frames(root: FrameType | None) -> list[FrameType]:
    """The user's frames that `root` has called, innermost first. If there are none, the one that called it."""
    frames: list[FrameType] = []
    frame: FrameType | None = sys._getframe()
    is_inside = root is not None
    while frame is not None and (is_inside or not frames):
        is_inside = is_inside and frame is not root
        if is_users(frame):
            frames.append(frame)
        frame = frame.f_back
    return frames


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


class Sites:
    """Makes each site of one trace once, so that its nodes share them."""

    def __init__(self, root: FrameType | None = None) -> None:
        self._root = root
        self._sources: dict[str, tuple[Source, list[str]]] = {}
        self._sites: dict[tuple[int, int, int], tuple[Site, CodeType]] = {}  # The code is kept so that its id is too.

    def here(self) -> Site:
        site = _NOWHERE
        for frame in reversed(users_frames(self._root)):
            site = self.at(frame.f_code, frame.f_lineno, frame.f_lasti, site)
        return site

    def at(self, code: CodeType, line: int, instruction: int = -1, caller: Site = _NOWHERE) -> Site:
        key = (id(code), instruction, id(caller))
        if key not in self._sites:
            source, lines = self._source(code.co_filename)
            text = lines[line - 1] if 0 < line <= len(lines) else ""
            self._sites[key] = Site(source, line, _column(code, instruction, text), code.co_name, caller), code
        return self._sites[key][0]

    def _source(self, name: str) -> tuple[Source, list[str]]:
        if name not in self._sources:
            import linecache

            linecache.checkcache(name)
            lines = linecache.getlines(name)
            self._sources[name] = Source(_encodable(name), _encodable("".join(lines))), lines
        return self._sources[name]


def _column(code: CodeType, instruction: int, text: str) -> int:
    """In characters from 1. Python counts bytes from 0, and before 3.11 not at all: then the line's start will do."""
    if sys.version_info >= (3, 11) and instruction >= 0:
        offset = next(itertools.islice(code.co_positions(), instruction // 2, None))[2]
        if offset is not None and text:
            return len(text.encode(errors="replace")[:offset].decode(errors="ignore")) + 1
    return len(text) - len(text.lstrip()) + 1 if text else 0
