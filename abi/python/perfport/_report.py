"""What `Function.explain` gives."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from perfport._record import Record

_LONGEST_ARGUMENT = 40


class Loop(Record):
    """One loop on one device. Its traffic and arithmetic are estimates, for all its launches."""

    file: str
    line: int
    device: str
    is_sequential: bool
    launches: int
    seconds: float
    bytes: float
    operations: float
    fp64_operations: float  # Not counted in `operations`.
    schedule: str


class Report:
    """What ran where, and why. It prints as text, and a notebook shows it as a page."""

    def __init__(
        self,
        *,
        result: float | None,
        seconds: float,
        compiles: int,
        bytes_moved: int,
        loops: Iterable[dict[str, Any]],
        text: str,
        html: str,
    ) -> None:
        self.result = result
        self.seconds = seconds
        self.compiles = compiles
        self.bytes_moved = bytes_moved
        self.loops = [Loop(**fields) for fields in loops]
        self.text = text.rstrip("\n")
        self.html = html

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the page, which needs no other file and no network."""
        with open(path, "w", encoding="utf-8") as file:
            file.write(self.html)

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        import html

        # A sandboxed frame keeps the page's scripts and styles from the notebook's. Without a base
        # of its own, its links would lead to the notebook's address.
        page = self.html.replace("<head>", '<head><base href="about:srcdoc">', 1)
        return (
            '<iframe sandbox="allow-scripts" title="perfport report"'
            ' style="width: 100%; height: 48rem; border: 0; resize: vertical"'
            f' srcdoc="{html.escape(page)}"></iframe>'
        )


def spell_call(name: str, positional: Iterable[object], named: Mapping[str, object]) -> str:
    """The call as the page's heading, with the types of arrays in place of their data."""
    words = [_spell(value) for value in positional]
    words += [f"{key}={_spell(value)}" for key, value in named.items()]
    return f"{name}({', '.join(words)})"


def _spell(value: object) -> str:
    if isinstance(value, int | float | str | None):
        return repr(value)[:_LONGEST_ARGUMENT]
    shape = getattr(value, "shape", None)
    if shape == ():
        return str(value)[:_LONGEST_ARGUMENT]
    return f"<{type(value).__name__}{'' if shape is None else ' ' + 'x'.join(map(str, shape))}>"
