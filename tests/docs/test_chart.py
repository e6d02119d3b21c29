"""The README's chart shows the figures of performance.md."""

import subprocess
import sys

from manual import ROOT


def test_the_chart_is_current() -> None:
    images = ROOT / "docs/images"
    drawn = subprocess.check_output([sys.executable, images / "speed.py"], text=True)
    remedy = "run: python3 docs/images/speed.py > docs/images/speed.svg"
    assert drawn == (images / "speed.svg").read_text(), remedy
