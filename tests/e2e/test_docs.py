"""The documentation agrees with the program."""

import re
import subprocess

from protocol import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_page_of_parameters_is_current(binary):
    page = (ROOT / "docs/reference/parameters.md").read_text()
    for kind in "stages", "sinks":
        tables = subprocess.check_output([binary, kind, "--markdown"], text=True)
        assert tables in page, "run scripts/update-docs"


def test_links_lead_somewhere():
    links = [(page, target) for page in PAGES
             for target in re.findall(r"\]\(([^):#]+)[)#]", page.read_text())]
    assert links
    assert [link for link in links if not (link[0].parent / link[1]).exists()] == []


def test_the_config_in_the_readme_is_valid(binary, tmp_path):
    config = tmp_path / "readme.toml"
    config.write_text(re.search(r"```toml\n(.*?)```", PAGES[0].read_text(), re.S)[1])
    assert subprocess.run([binary, "check", config]).returncode == 0
