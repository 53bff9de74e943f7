"""The documentation agrees with the program."""

import re
import subprocess

import pytest
from protocol import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize("kind", ["stage", "source", "sink"])
def test_the_generated_page_is_current_and_has_every_name(binary, kind):
    page = (ROOT / f"docs/reference/{kind}-parameters.md").read_text()
    tables = subprocess.check_output([binary, f"{kind}s", "--markdown"], text=True)
    assert page.endswith(tables), "run scripts/update-docs"
    listing = subprocess.check_output([binary, f"{kind}s"], text=True)
    for name in re.findall(r"^\S+", listing, re.M):
        assert f"## `{name}`" in page or f'<a id="{name.replace(":", "")}">' in page
    for parameter in re.findall(r"^    (\w+) = ", listing, re.M):
        assert re.search(rf"`{parameter}[=`]", page)


@pytest.mark.parametrize("kind", ["stages", "sources", "sinks"])
def test_every_help_text_ends_with_a_full_stop(binary, kind):
    tables = subprocess.check_output([binary, kind, "--markdown"], text=True)
    rows = re.findall(r"^\| [`[<].* \| (.*) \|$", tables.split("## Result columns")[0], re.M)
    assert rows
    assert [text for text in rows if not text.endswith(".")] == []


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def links(page):
    """The file and the anchor of each link that stays within the project."""
    return [((page.parent / path).resolve() if path else page.resolve(), anchor)
            for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", prose(page))]


def anchors(page):
    """The page's own anchors, and those that GitHub makes of its headings."""
    headings = re.findall(r"^#+ (.*)", re.sub(r"<[^>]*>|\]\([^)]*\)", "", prose(page)), re.M)
    return {*re.findall(r'<a id="([^"]*)"', prose(page)),
            *(re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings)}


def test_links_lead_to_a_file_and_a_heading():
    found = [(page, *link) for page in PAGES for link in links(page)]
    assert any(anchor for _, _, anchor in found)
    assert [f"{page.name}: {target.name}#{anchor}" for page, target, anchor in found
            if not target.exists() or (anchor and anchor not in anchors(target))] == []


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    listed = {target for target, _ in links(index)}
    assert [page for page in PAGES if page != index and page.resolve() not in listed] == []


def test_the_config_in_the_readme_is_valid(binary, tmp_path):
    config = tmp_path / "readme.toml"
    config.write_text(re.search(r"```toml\n(.*?)```", PAGES[0].read_text(), re.S)[1])
    assert subprocess.run([binary, "check", config]).returncode == 0
