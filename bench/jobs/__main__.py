"""The command line: python3 -m bench.jobs --help"""

from __future__ import annotations

import argparse
import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import fovea

from bench.jobs import ROOT, __doc__ as description
from bench.jobs.catalog import all_jobs
from bench.jobs.job import CORES, Failed, Job, Program, Settings, Skipped, Timing
from bench.jobs.processes import run
from bench.jobs.report import HEADER, check_agreement, figures, format_row


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python3 -m bench.jobs", description=description)
    add = parser.add_argument
    add("--binary", type=Path, default=ROOT / "build/fovea")
    add("--backend", default="cpu", help="cuda[:N], opencl[:N] or cpu")
    add("--filter", action="append", help="only the jobs whose names hold one of these texts")
    add("--exclude", action="append", default=[], help="no job whose name holds this text")
    add("--list", action="store_true", help="print the jobs and what each covers")
    add("--no-peers", action="store_true", help="time Fovea alone")
    add("--scale", type=float, default=1, help="multiplies each input's number of frames")
    add("--repeats", type=int, default=3, help="runs of each program; the median counts")
    add("--seconds", type=float, default=3,
        help="after this long a program is not repeated, and a script is stopped")
    add("--folder", type=Path, default=Path("/dev/shm"), help="where the files are put")
    add("--keep-inputs", action="store_true", help="leave them in FOLDER for the next run")
    add("--camera", help="a V4L2 device, such as /dev/video0")
    add("--model", type=lambda text: Path(text).resolve(), help="a YOLOX detector as an .onnx file")
    add("--picture", type=lambda text: Path(text).resolve(), help="a picture to show to that model")
    add("--json", type=Path, help="also write the rows to this file")
    return parser.parse_args()


def measure(program: Program, settings: Settings, repeats: int) -> Timing:
    timings: list[Timing] = []
    while len(timings) < repeats and sum(each.seconds for each in timings) < settings.seconds:
        with tempfile.TemporaryDirectory(dir=settings.inputs.parent) as folder:
            timings.append(program(settings, Path(folder)))
    return sorted(timings, key=lambda each: each.seconds / each.frames)[(len(timings) - 1) // 2]


def run_job(job: Job, settings: Settings, options: argparse.Namespace) -> Iterator[dict[str, Any]]:
    ours = None
    for name, program in {"Fovea": job.fovea, **({} if options.no_peers else job.peers)}.items():
        row: dict[str, Any] = {"job": job.name, "program": name}
        try:
            timing = measure(program, settings, options.repeats)
            ours = ours or timing
            check_agreement(job, ours, timing)
            row |= figures(timing, ours)
        except Skipped as reason:
            row["skipped"] = str(reason)
        except (Failed, fovea.Error) as reason:
            row["failed"] = str(reason)
        yield row
        if not ours:
            return


def run_jobs(jobs: list[Job], settings: Settings, options: argparse.Namespace) -> bool:
    devices = run("env", "FOVEA_NO_BROADCAST=1", settings.binary, "devices").stdout
    print(f"{devices}Timing {settings.backend}, with {CORES} cores.\n\n{HEADER}")
    rows = []
    for job in jobs:
        print(job.name, flush=True)
        for row in run_job(job, settings, options):
            print(format_row(row), flush=True)
            rows.append(row)
        if options.json:
            options.json.write_text(json.dumps({"devices": devices, "backend": settings.backend,
                                                "cores": CORES, "rows": rows}, indent=1))
    return not any("failed" in row for row in rows)


def main() -> int:
    options = parse_options()
    jobs = [job for job in all_jobs() if any(text in job.name for text in options.filter or [""])
            and not any(text in job.name for text in options.exclude)]
    if not jobs:
        sys.exit("no job has such a name; see --list")
    if options.list:
        print("\n".join(f"{job.name}\t{', '.join(job.covers)}" for job in jobs))
        return 0
    inputs = options.folder.resolve() / "fovea-job-inputs"
    inputs.mkdir(parents=True, exist_ok=True)
    settings = Settings(options.binary.resolve(), options.backend, options.scale, options.seconds,
                        inputs, options.camera, options.model, options.picture)
    try:
        return 0 if run_jobs(jobs, settings, options) else 1
    finally:
        if not options.keep_inputs:
            shutil.rmtree(inputs)


if __name__ == "__main__":
    sys.exit(main())
