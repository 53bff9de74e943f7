#!/usr/bin/env python3
"""Rewrites fovea/v1 from proto/fovea/v1, so that installing the client needs no protoc.

Use the protoc of Debian 12 or Ubuntu 24.04: a later one's code refuses their Python packages.
"""

import argparse
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

CLIENT = Path(__file__).resolve().parent
PROTO = CLIENT.parents[1] / "proto"
PACKAGE = Path("fovea/v1")

# The types share a file with the code, since mypy ignores a stub when it is given the module.
MODULE = """\
# Generated from proto/{source} by clients/python/update_messages.py. Do not edit.
# flake8: noqa
# mypy: ignore-errors
from typing import TYPE_CHECKING

if TYPE_CHECKING:
{types}
else:
{code}
"""


def indented(path: Path) -> str:
    lines = [line for line in path.read_text().splitlines() if line and not line.startswith("#")]
    return textwrap.indent("\n".join(lines), "    ")


def generate() -> dict[str, str]:
    """The text of each file of the package, by name."""
    sources = sorted(path.relative_to(PROTO) for path in (PROTO / PACKAGE).glob("*.proto"))
    files = {"__init__.py": '"""The messages of proto/fovea/v1."""\n'}
    with tempfile.TemporaryDirectory() as folder:
        command = ["protoc", f"--python_out={folder}", f"--pyi_out={folder}", *map(str, sources)]
        subprocess.run(command, cwd=PROTO, check=True)
        for source in sources:
            code = folder / PACKAGE / f"{source.stem}_pb2.py"
            files[code.name] = MODULE.format(
                source=source, types=indented(code.with_suffix(".pyi")), code=indented(code))
    return files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only say whether they are current")
    check = parser.parse_args().check
    wanted = generate()
    present = {path.name: path.read_text() for path in (CLIENT / PACKAGE).glob("*.py")}
    stale = sorted(name for name in wanted | present if wanted.get(name) != present.get(name))
    if check and stale:
        sys.exit(f"{', '.join(stale)}: not current; run clients/python/update_messages.py")
    for name in stale:
        if name in wanted:
            (CLIENT / PACKAGE / name).write_text(wanted[name])
        else:
            (CLIENT / PACKAGE / name).unlink()


if __name__ == "__main__":
    main()
