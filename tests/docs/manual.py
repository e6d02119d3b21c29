"""The manual's pages and code blocks, and what exercises each block. See README.md."""

import re
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PAGES = {page.stem: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
CONTEXTS = HERE / "contexts"

FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)
PLACEHOLDER = re.compile(r"^ *@(.+)@\n", re.MULTILINE)
# Only these run unasked, so that a new block cannot change the machine.
TOOL = re.compile(r"(build/bin/|mpirun -np \d+ |taskset -c \S+ )?pp(run|cc|info|bench)\b")

# Blocks that do not run here, by page and phrase: why not, or the test that covers them.
ELSEWHERE = {
    ("README", "./dev demo"): "CI runs ./dev test, and tests/tools the demo's script",
    ("hip", "PP_TEST_ALL_HIP"): "longer runs of tests/hip, and one that needs a card",
    ("install", "./dev package"): "./dev test-packages",
    ("install", "sudo apt install"): "needs root; packages-clean-root",
    ("install", "tar -xf"): "packages-clean-root",
    ("install", "cmake --install"): "package-tests",
    ("install", "FetchContent_Declare"): "fetch-content",
    ("plugin-sdk", "cp -r"): "sdk-test",
    ("plugin-sdk", "perfport_add_plugin"): "sdk-test",
    ("porting", "__global__"): "CUDA's side of a comparison",
    ("porting", "Kokkos::"): "Kokkos's side of a comparison",
    ("python", "./dev wheel"): "python-wheel",
    ("python", "torch.cuda.stream"): "needs a card; tests/python/test_gpu.py",
    ("seeing", "./my-program"): "tests/observe",
}


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    text: str

    def __str__(self) -> str:
        return f"{self.page}.md:{self.line}"

    def commands(self) -> list[str]:
        lines = self.text.replace("\\\n", "").splitlines()
        if self.language == "console":
            return [line[2:] for line in lines if line.startswith("$ ")]
        return lines


def read_blocks(page: str) -> list[Block]:
    text = PAGES[page].read_text()
    return [
        Block(page, text.count("\n", 0, fence.start()) + 1, *fence.groups())
        for fence in FENCE.finditer(text)
    ]


BLOCKS = [block for page in PAGES for block in read_blocks(page)]


def find(page: str, phrase: str) -> Block:
    found = [block for block in BLOCKS if block.page == page and phrase in block.text]
    assert len(found) == 1, f"{len(found)} blocks of {page}.md hold '{phrase}'"
    return found[0]


ACCOUNTED_FOR = {find(*key) for key in ELSEWHERE} | {
    find(template.parent.name, phrase)
    for template in CONTEXTS.glob("*/*.in")
    for phrase in PLACEHOLDER.findall(template.read_text())
}


def kind_of(block: Block) -> str | None:
    """How a block runs with no context, if it can."""
    if block.language in ("sh", "console"):
        commands = block.commands()
        return "commands" if commands and all(map(TOOL.match, commands)) else None
    if block.language in ("c", "cpp") and "int main(" in block.text:
        return "program"
    if block.language in ("c", "stencil"):
        return "kernel"
    return block.language if block.language in ("python", "text") else None


def blocks_of(kind: str | None) -> list[Block]:
    return [block for block in BLOCKS if block not in ACCOUNTED_FOR and kind_of(block) == kind]
