"""Prints the skipped and failed test cases in the reports of scripts/test, and then the total."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree


@dataclass(frozen=True)
class Case:
    suite: str
    name: str
    outcome: str  # "passed", "failed" or "skipped"
    reason: str = ""


def read_case(suite: str, node: ElementTree.Element) -> Case:
    name = ".".join(dict.fromkeys(node.get(key, "") for key in ("classname", "name")))
    if node.find("failure") is not None or node.find("error") is not None:
        return Case(suite, name, "failed")
    skip = node.find("skipped")
    if skip is not None:
        # GoogleTest puts the file and line on a line ahead of the reason.
        lines = skip.get("message", "").strip().splitlines()
        return Case(suite, name, "skipped", " ".join(lines[1:] or lines))
    if node.get("status") in ("notrun", "disabled"):
        return Case(suite, name, "skipped", "disabled")
    return Case(suite, name, "passed")


def read_cases(reports: Path) -> Iterator[Case]:
    own_reports = {path.stem.removesuffix("_test"): path for path in reports.glob("suites/*.xml")}
    for node in ElementTree.parse(reports / "ctest.xml").iter("testcase"):
        suite = node.get("name", "")
        cases = []
        if suite in own_reports:
            report = ElementTree.parse(own_reports[suite])
            cases = [read_case(suite, case) for case in report.iter("testcase")]
        yield from cases
        # A suite counts as a case itself where its report misses the outcome, as after a crash.
        whole = read_case(suite, node)
        unexplained = whole.outcome == "failed" and all(case.outcome != "failed" for case in cases)
        if unexplained or not cases:
            yield whole


def main(reports: Path) -> None:
    by_outcome: dict[str, list[Case]] = defaultdict(list)
    for case in read_cases(reports):
        by_outcome[case.outcome].append(case)

    skips: dict[tuple[str, str], list[str]] = defaultdict(list)
    for case in by_outcome["skipped"]:
        skips[case.suite, case.reason].append(case.name)

    print()
    for (suite, reason), names in skips.items():
        others = f" and {len(names) - 1} more" if len(names) > 1 else ""
        print(f"SKIPPED {suite}: {names[0]}{others}: {reason}")
    for case in by_outcome["failed"]:
        print(f"FAILED {case.suite}: {case.name}")
    print(", ".join(f"{len(by_outcome[word])} {word}" for word in ("passed", "failed", "skipped")))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
