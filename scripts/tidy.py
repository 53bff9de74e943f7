"""Runs clang-tidy on the project's translation units in build/, or on those named as arguments.

Nearly all of clang-tidy's time goes on library headers, so units are checked in batches: one file
that includes several of them, and those headers once. A unit that does not compile beside the
others is checked alone.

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
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
STAMPS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fovea/tidy"

CLANG_TIDY = "clang-tidy-16"
# SIMD kernels are checked for one real vector target instead of once for each.
EXTRA_FLAGS = ["-DHWY_COMPILE_ONLY_STATIC", "-ferror-limit=0"]
# The median's sorting networks are built at compile time, in more steps than Clang allows.
EXTRA_FLAGS += ["-fconstexpr-steps=100000000"]
if platform.machine() == "x86_64":
    # That header does not compile after the tests' own posix_memalign.
    EXTRA_FLAGS += ["-march=skylake", "-include", "mm_malloc.h"]

INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
MACRO = re.compile(r"^#define (\w+)", re.MULTILINE)
# A type, constant or function defined at the left margin. A wrong guess here costs only time.
DEFINITION = re.compile(
    r"^(?:struct|class|enum class) (\w+)\b(?!:)|^(?!namespace)\w[^(={\n]* (\w+)(?: =|[({\[])",
    re.MULTILINE,
)
COMPILER_ERROR = "[clang-diagnostic-error]"
# The lines that name a clash's two sides, of which one may be in a header.
CLASH = re.compile(rf"^.*(?:{re.escape(COMPILER_ERROR)}|note: previous).*$", re.MULTILINE)
BATCH_UNITS = 64


@dataclass(frozen=True)
class Unit:
    path: Path
    command: str

    def flags(self) -> list[str]:
        """The flags that decide what the compiler reads."""
        words = shlex.split(self.command.replace("-isystem ", "-isystem"))
        return [word for word in words if word.startswith(("-I", "-isystem", "-D", "-std="))]

    def include_folders(self) -> list[Path]:
        matches = [re.fullmatch("(?:-I|-isystem)(.+)", flag) for flag in self.flags()]
        folders = [Path(match[1]).resolve() for match in matches if match]
        return [folder for folder in folders if folder.is_relative_to(ROOT)]

    def names(self) -> set[str]:
        return {kind or value for kind, value in DEFINITION.findall(read(self.path))}

    def area(self) -> str:
        return self.path.relative_to(ROOT).parts[0]

    def inputs(self) -> set[Path]:
        """The unit, the linter's configuration, and every project header that it may include."""
        folders = self.include_folders()
        found = {ROOT / ".clang-tidy"}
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


def files_in(compiled: Path) -> list[Path]:
    """The file itself, or those that cmake/unity.cmake has joined in it."""
    if compiled.parent.name != "Unity":
        return [compiled]
    return [Path(name).resolve() for name in INCLUDE.findall(read(compiled))]


def project_units() -> dict[Path, Unit]:
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    units = [
        Unit(path, entry["command"])
        for entry in entries
        for path in files_in(Path(entry["file"]).resolve())
    ]
    return {unit.path: unit for unit in units if not unit.path.is_relative_to(BUILD)}


def batches(units: list[Unit]) -> list[list[Unit]]:
    """Groups units of one top folder, keeping apart those that define the same name."""
    groups: list[tuple[list[Unit], set[str]]] = []
    for unit in sorted(units, key=lambda unit: unit.path):
        names = unit.names()
        for members, taken in groups:
            has_room = members[0].area() == unit.area() and len(members) < BATCH_UNITS
            if has_room and taken.isdisjoint(names):
                members.append(unit)
                taken |= names
                break
        else:
            groups.append(([unit], names))
    return sorted((members for members, _ in groups), key=len, reverse=True)


def run_tidy(batch: list[Unit]) -> subprocess.CompletedProcess[str]:
    flags = dict.fromkeys(flag for unit in batch for flag in unit.flags())
    # Under the checkout, where clang-tidy finds its configuration.
    with tempfile.NamedTemporaryFile("w", dir=BUILD, suffix=".cpp") as joined:
        for unit in batch:
            joined.write(f'#include "{unit.path}"\n')
            joined.writelines(f"#undef {name}\n" for name in MACRO.findall(read(unit.path)))
        joined.flush()
        # Compiler warnings are left to the build, which sees each unit alone.
        command = [CLANG_TIDY, "--quiet", joined.name, "--", "-w", *flags, *EXTRA_FLAGS]
        return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def check(batch: list[Unit]) -> bool:
    stamps = [unit.stamp() for unit in batch]
    run = run_tidy(batch)
    if COMPILER_ERROR in run.stdout and len(batch) > 1:
        errors = "\n".join(CLASH.findall(run.stdout))
        alone = [unit for unit in batch if f"{unit.path}:" in errors] or batch
        rest = [unit for unit in batch if unit not in alone]
        return all([check(part) for part in [*([unit] for unit in alone), rest] if part])

    others = f" and {len(batch) - 1} more" if len(batch) > 1 else ""
    verdict = "ok" if run.returncode == 0 else f"FAILED\n{run.stdout}"
    print(f"{batch[0].path.relative_to(ROOT)}{others}: {verdict}\n", end="", flush=True)
    if run.returncode == 0:
        for stamp in stamps:
            stamp.touch()
    return run.returncode == 0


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
        failures = list(pool.map(check, batches(due))).count(False)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
