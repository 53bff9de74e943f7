"""Two classes of one name would share their inline functions, and the linker does not say so."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from protocol import ROOT


def linked_types(source: Path) -> Iterator[str]:
    """The full names of the classes that a file defines outside anonymous namespaces."""
    namespaces: list[str] = []
    for line in source.read_text(encoding="utf-8").splitlines():
        if opened := re.fullmatch(r"namespace ?([\w:]*) \{", line):
            namespaces.append(opened[1])
        elif re.match(r"\} +// namespace", line):
            del namespaces[-1:]
        elif defined := re.match(r"(?:class|struct) (\w+)(?: final)? [:{]", line):
            if "" not in namespaces:
                yield "::".join([*namespaces, defined[1]])


def test_no_two_classes_of_the_daemon_have_one_name() -> None:
    files = defaultdict(set)
    for folder in ("base", "kernels", "pipeline", "daemon"):
        for source in (ROOT / folder).rglob("*.[ch]pp"):
            for name in linked_types(source):
                files[name].add(source)
    assert "fovea::Stream" in files
    assert {name: places for name, places in files.items() if len(places) > 1} == {}
