"""Every relative link in the manual leads to a file, and to a heading if it names one."""

import re

import pytest

from helpers import ROOT

REFERENCE = sorted(ROOT.glob("docs/*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *REFERENCE]


def prose_of(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links_of(page):
    """Each relative one: as written, its file and its anchor."""
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose_of(page)):
        path, _, anchor = link.partition("#")
        yield link, (page.parent / path).resolve() if path else page, anchor


def broken_links(page):
    return [
        link
        for link, file, anchor in links_of(page)
        if not file.exists() or (anchor and anchor not in anchors_of(file))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_s_links_resolve(page):
    assert broken_links(page) == []


def test_the_readme_leads_to_every_page():
    assert set(REFERENCE) - {file for _, file, _ in links_of(ROOT / "README.md")} == set()


def test_a_missing_file_or_heading_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The car's `bag`\n```\n# Comment\n```\n"
        "[a](#the-cars-bag) [b](page.md#comment) ![c](gone.png) [d](https://example.org/#e)"
    )
    assert broken_links(page) == ["page.md#comment", "gone.png"]
