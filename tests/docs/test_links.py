"""Every relative link of the manual leads to a file, and to a heading if it names one."""

import re
from pathlib import Path

from manual import FENCE, PAGES


def prose(page: Path) -> str:
    return FENCE.sub("", page.read_text())


def anchors(page: Path) -> set[str]:
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page: Path) -> list[str]:
    return re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))


def resolves(page: Path, link: str) -> bool:
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_links_resolve() -> None:
    broken = [
        f"{page.name}: {link}"
        for page in PAGES.values()
        for link in links(page)
        if not resolves(page, link)
    ]
    assert not broken, "\n".join(broken)


def test_the_readme_leads_to_every_page() -> None:
    linked = {Path(link.partition("#")[0]).stem for link in links(PAGES["README"])}
    assert PAGES.keys() - linked == {"README"}
