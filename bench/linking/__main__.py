from __future__ import annotations

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench.jobs import ROOT
from bench.jobs.job import Failed
from bench.linking import animals, beads
from bench.linking.measure import Figure, Setting, Skipped

MEASURES: dict[str, Callable[[Setting], list[Figure]]] = {
    "arena": animals.arena,
    **{f"crossing/{name}": partial(animals.staged, name) for name in animals.BEHAVIOURS},
    **{f"beads/{kind}/{reading}": partial(beads.brownian, reading, kind == "varied")
       for kind in ("varied", "identical") for reading in beads.STEPS},
    "particles": beads.real_jumps,
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python3 -m bench.linking",
        description="Measures how well ids follow objects. Exits with 1 if a goal is missed.")
    parser.add_argument("--binary", type=Path, default=ROOT / "build/fovea")
    parser.add_argument("--filter", default="", help="only the measures whose names hold this text")
    parser.add_argument("--scale", type=float, default=1,
                        help="a factor for the numbers of frames and crossings")
    options = parser.parse_args()
    if not any(options.filter in name for name in MEASURES):
        parser.error(f"no measure's name holds '{options.filter}'")
    return options


def report(name: str, setting: Setting) -> bool:
    """Whether its goals are met."""
    try:
        figures = MEASURES[name](setting)
    except Skipped as reason:
        print(f"| {name} | skipped | | | {reason} |")
        return True
    for each in figures:
        value = each.value if each.is_met else f"{each.value} (short)"
        print(f"| {name} | {each.name} | {value} | {each.goal} | {each.detail} |", flush=True)
    return all(each.is_met for each in figures)


def main() -> int:
    options = parse_options()
    data = Path(os.environ.get("FOVEA_TEST_DATA", ROOT.parent / "shared/data")).resolve()
    print("| measure | figure | value | goal | detail |\n|---|---|--:|--:|---|")
    with tempfile.TemporaryDirectory() as folder:
        setting = Setting(options.binary.resolve(), Path(folder), data, options.scale)
        try:
            outcomes = [report(name, setting) for name in MEASURES if options.filter in name]
        except (Failed, OSError) as error:
            sys.exit(f"failed: {error}")
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
