"""The examples of docs/python.md, in order. One that is marked `py` needs a card."""

import re
import shutil
from pathlib import Path

import pytest

from support import EXAMPLES, ROOT


def test_the_examples_run(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    for name in ("heat.c", "heat.stencil"):
        shutil.copy(EXAMPLES / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert len(examples) >= 6
    exec("\n".join(examples), {})  # noqa: S102
    assert "perfport report" in (tmp_path / "heat.html").read_text()
