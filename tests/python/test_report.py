"""Function.explain."""

import html.parser
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import perfport
from support import KERNELS, integers

SOURCE = (KERNELS / "hostile.c").read_text()


class Elements(html.parser.HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.found: list[tuple[str, dict]] = []
        self.feed(text)

    def handle_starttag(self, tag: str, attributes: list) -> None:
        self.found.append((tag, dict(attributes)))


@pytest.fixture(scope="module")
def report() -> perfport.Report:
    return perfport.compile(SOURCE, name="<b>.c", device="tbb").count.explain(n=10)


def test_it_makes_the_call_once(arrays: perfport.Module, device: str) -> None:
    values = integers(500)
    expected = values + 1
    report = arrays.bump.explain(0, 500, values, device=device)
    assert (values == expected).all() and report.result is None
    assert [(loop.line, loop.device, loop.launches) for loop in report.loops] == [(10, device, 1)]
    assert f"arrays.c:10: loop on {device}, 1 launch" in str(report)
    assert "bump(0, 500, \\u003cndarray 500>, device=" in report.html


def test_the_users_text_stays_text(report: perfport.Report, tmp_path: Path) -> None:
    [(tag, frame)] = Elements(report._repr_html_()).found
    assert (tag, frame["sandbox"]) == ("iframe", "allow-scripts")
    tags = [tag for tag, _ in Elements(frame["srcdoc"]).found]
    assert tags.count("script") == 2 and "b" not in tags
    report.save(tmp_path / "page.html")
    data = re.search('json">(.*?)</script>', (tmp_path / "page.html").read_text())
    run = json.loads(data[1])
    assert run["files"] == [{"path": "<b>.c", "text": SOURCE}]
    assert (run["result"], run["command"], report.result) == ("9", "count(n=10)", 9)


def test_a_browser_draws_it_inside_a_notebook(report: perfport.Report, tmp_path: Path) -> None:
    if shutil.which("chromium") is None:
        pytest.skip("chromium is not installed")
    # The sandbox hides the frame from the notebook, so the frame itself tells what it has drawn.
    tell = "<script>parent.postMessage(document.body.innerText, '*')</script>"
    hear = "<script>onmessage = (e) => { document.body.textContent = e.data; }</script>"
    frame = report._repr_html_().replace("&lt;/body&gt;", html.escape(tell))
    notebook = tmp_path / "notebook.html"
    notebook.write_text(f"<!DOCTYPE html><body>{hear}{frame}")
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--virtual-time-budget=5000"]
    options += ["--disable-features=IsolateSandboxedIframes", "--no-proxy-server"]
    options += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path}/profile"]
    command = ["chromium", *options, "--dump-dom", notebook.as_uri()]
    drawn = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    assert "<iframe" not in drawn
    assert all(text in html.unescape(drawn) for text in ("count(n=10)", "tbb:0", "alert(1)"))
