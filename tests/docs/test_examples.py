"""Every code block of the manual runs, or is listed in manual.py."""

import re
from pathlib import Path

import pytest

from manual import CONTEXTS, Block, blocks_of
from reader import adapt, build_and_run, prepare, shell


def test_no_block_is_left_out() -> None:
    left_out = [str(block) for block in blocks_of(None)]
    assert not left_out, f"{left_out}: see tests/docs/README.md"


@pytest.mark.parametrize("block", blocks_of("commands"), ids=str)
def test_commands(block: Block, tmp_path: Path, prefix: Path) -> None:
    prepare(block.page, tmp_path, prefix)
    errors = re.findall(r"^\S+: error: .*", block.text, re.MULTILINE)
    output = shell(adapt("\n".join(block.commands())), tmp_path, status=1 if errors else 0)
    for error in errors:
        assert error in output
    for file in re.findall(r"(?:--out \w+=|--report |-o |> )(\S+)", " ".join(block.commands())):
        assert (tmp_path / file).stat().st_size > 0


@pytest.mark.parametrize("block", blocks_of("program"), ids=str)
def test_program(block: Block, tmp_path: Path, prefix: Path) -> None:
    source = tmp_path / f"main.{block.language}"
    source.write_text(block.text)
    shell(build_and_run(source.name), tmp_path)


@pytest.mark.parametrize("block", blocks_of("kernel"), ids=str)
def test_kernel(block: Block, tmp_path: Path, prefix: Path) -> None:
    source = tmp_path / f"kernel.{block.language}"
    source.write_text(("#include <math.h>\n" if block.language == "c" else "") + block.text)
    assert ": taken" in shell(f"ppcc {source.name} --check", tmp_path)


@pytest.mark.parametrize("page", sorted({block.page for block in blocks_of("python")}))
def test_python(page: str, tmp_path: Path, prefix: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    prepare(page, tmp_path, prefix)
    monkeypatch.chdir(tmp_path)
    names: dict[str, object] = {}
    for block in blocks_of("python"):
        if block.page == page:
            exec(compile("\n" * block.line + block.text, f"{page}.md", "exec"), names)  # noqa: S102


@pytest.mark.parametrize("page", sorted(file.parent.name for file in CONTEXTS.glob("*/check.sh*")))
def test_fragments(page: str, tmp_path: Path, prefix: Path) -> None:
    prepare(page, tmp_path, prefix)
    functions = f"build_and_run() {{ {build_and_run('main.c')}; }}\n"
    shell(functions + (tmp_path / "check.sh").read_text(), tmp_path)
