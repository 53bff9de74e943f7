"""Runs clang-tidy on the project's translation units in build/, or on those named as arguments.

A unit that passes leaves a stamp in the user's cache, named by a hash of its text, the project
headers it includes, its compiler flags and the linter's configuration. It is not checked again
until one of those changes. The hash leaves out where the checkout lies, so clones share stamps.
"""

import functools
import hashlib
import json
import os
import platform
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
STAMPS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fovea/tidy"

CLANG_TIDY = "clang-tidy-16"
# SIMD kernels are checked for one real vector target instead of once for each.
EXTRA_FLAGS = ["-Wno-unknown-warning-option", "-DHWY_COMPILE_ONLY_STATIC"]
if platform.machine() == "x86_64":
    EXTRA_FLAGS += ["-march=skylake"]

INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


@dataclass(frozen=True)
class Unit:
    path: Path
    command: str

    def include_folders(self) -> list[Path]:
        words = shlex.split(self.command.replace("-isystem ", "-I"))
        folders = [Path(word[2:]).resolve() for word in words if word.startswith("-I")]
        return [folder for folder in folders if folder.is_relative_to(ROOT)]

    def inputs(self) -> set[Path]:
        """The unit, its configuration files, and every project header that it may include."""
        folders = self.include_folders()
        found = {folder / ".clang-tidy" for folder in self.path.parents}
        found = {path for path in found if path.is_relative_to(ROOT) and path.is_file()}
        waiting = [self.path]
        while waiting:
            path = waiting.pop()
            if path in found or not path.is_file():
                continue
            found.add(path)
            for name in INCLUDE.findall(read(path)):
                waiting += [(folder / name).resolve() for folder in (path.parent, *folders)]
        return found

    def stamp(self) -> Path:
        parts = [tool_version(), *EXTRA_FLAGS, self.command.replace(str(ROOT), "")]
        parts += [read(path) for path in sorted(self.inputs())]
        return STAMPS / hashlib.sha256("\0".join(parts).encode()).hexdigest()


@functools.cache
def read(path: Path) -> str:
    return path.read_text(errors="replace")


@functools.cache
def tool_version() -> str:
    return subprocess.check_output([CLANG_TIDY, "--version"], text=True).strip().splitlines()[0]


def project_units() -> dict[Path, Unit]:
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    units = [Unit(Path(entry["file"]).resolve(), entry["command"]) for entry in entries]
    return {unit.path: unit for unit in units if not unit.path.is_relative_to(BUILD)}


def check(unit: Unit) -> bool:
    stamp = unit.stamp()
    extra = [f"--extra-arg={flag}" for flag in EXTRA_FLAGS]
    command = [CLANG_TIDY, "--quiet", "-p", str(BUILD), *extra, str(unit.path)]
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    name = unit.path.relative_to(ROOT)
    if run.returncode != 0:
        print(f"{name}: FAILED\n{run.stdout}\n", end="", flush=True)
        return False
    print(f"{name}: ok\n", end="", flush=True)
    stamp.touch()
    return True


def main(names: list[str]) -> int:
    units = project_units()
    paths = [Path(name).resolve() for name in names] or list(units)
    if unknown := [str(path) for path in paths if path not in units]:
        print(f"tidy: not compiled in {BUILD}: {' '.join(unknown)}", file=sys.stderr)
        return 2

    STAMPS.mkdir(parents=True, exist_ok=True)
    due = [units[path] for path in paths if not units[path].stamp().exists()]
    print(f"tidy: {len(due)} to check, {len(paths) - len(due)} unchanged", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(check, due)).count(False)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
