"""What a run may replace, and what it must say about its own results."""

import os
import re
import resource
import signal
import subprocess
from pathlib import Path
from typing import Any

import pandas as pd
import pytest

from driver_shim import Driver
from monitoring import Scrape, eventually
from process import TIMEOUT_S
from recordings import json_lines

EYE = "synthetic:eye?width=64&height=48"
ENDLESS = EYE + "&frames=100000000"
SPOTS = "synthetic:spots?width=160&height=120&count=6"


def names(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.iterdir())


def has_bytes(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def test_no_input_is_replaced_even_with_overwrite(fovea: Any, tmp_path: Path) -> None:
    fovea("run", EYE + "&frames=1", "--output=dark0.png")
    dark = (tmp_path / "dark0.png").read_bytes()
    formula = '--stage=expr:code="x - dark",dark=dark0.png'
    fovea("run", EYE + "&frames=1", formula, "--record=r.mcap")
    for command in (["run", EYE + "&frames=1", formula], ["replay", "r.mcap"]):
        for output in ("dark0.png", "dark%d.png"):
            error = fovea(*command, "--output", output, "--overwrite", status=2)[1]
            assert "would destroy the input" in error
    assert (tmp_path / "dark0.png").read_bytes() == dark

    (tmp_path / "c.toml").write_text(f'[streams.a]\nsource = "{EYE}&frames=1"')
    (tmp_path / "k.cl").write_text("KERNEL(32, 8) void process(FRAME_ARGUMENTS) {}")
    for name, flag in (("c.toml", "--config=c.toml"), ("k.cl", "--stage=kernel:file=k.cl")):
        (tmp_path / f"{name}.csv").symlink_to(name)
        error = fovea("run", EYE, flag, f"--results={name}.csv", "--overwrite", status=2)[1]
        assert "would destroy the input" in error


@pytest.mark.parametrize("flag, file", [
    ("--results=r.csv", "r.csv"), ("--output=o.y4m", "o.y4m"), ("--record=r.mcap", "r.mcap"),
    ("--output=%d.png", "0.png")])
def test_a_second_run_is_refused_while_the_first_writes(
        fovea: Any, start: Any, tmp_path: Path, flag: str, file: str) -> None:
    first = start("run", ENDLESS, flag)
    eventually(lambda: has_bytes(tmp_path / file))
    first.send_signal(signal.SIGSTOP)
    for more in ([], ["--overwrite"]):
        assert "is being written" in fovea("run", EYE + "&frames=2", flag, *more, status=2)[1]
    first.kill()
    first.wait()
    fovea("run", EYE + "&frames=2", flag, "--overwrite")


@pytest.mark.parametrize("more", [[], ["--overwrite"]])
def test_of_two_runs_that_start_together_only_one_writes(
        fovea: Any, start: Any, tmp_path: Path, more: list[str]) -> None:
    fovea("run", EYE + "&frames=2", "--output=clip.y4m")
    os.mkfifo(tmp_path / "pipe")
    late = start("run", "pipe", "--results=r.csv", *more)
    # It opens its input once it has checked its outputs.
    with open(tmp_path / "pipe", "wb") as pipe:
        first = start("run", ENDLESS, "--results=r.csv")
        eventually(lambda: has_bytes(tmp_path / "r.csv"))
        first.send_signal(signal.SIGSTOP)
        pipe.write((tmp_path / "clip.y4m").read_bytes())
    assert "is being written" in late.communicate(timeout=TIMEOUT_S)[1] and late.returncode == 1
    assert names(tmp_path) == ["clip.y4m", "pipe", "r.csv", "r.csv.json"]
    assert "pipe" not in (tmp_path / "r.csv").read_text()


def test_a_rerun_leaves_no_stale_frames(fovea: Any, tmp_path: Path) -> None:
    fovea("run", EYE + "&frames=5", "--output=out/%02d.png")
    (tmp_path / "out/00.png").unlink()
    (tmp_path / "out/007.png").write_text("not of the pattern")
    assert "exists" in fovea("run", EYE + "&frames=1", "--output=out/%02d.png", status=2)[1]
    fovea("run", EYE + "&frames=2", "--output=out/%02d.png", "--overwrite")
    assert names(tmp_path / "out") == ["00.png", "007.png", "01.png"]


def test_a_rerun_leaves_no_table_of_a_stage_that_is_gone(fovea: Any, tmp_path: Path) -> None:
    fovea("run", EYE + "&frames=1", "--output=in.y4m")
    fovea("run", "in.y4m", "--stage=pupil", "--results={stage}.csv")
    fovea("run", "in.y4m", "--stage=pupil", "--results=other-{stage}.csv")
    fovea("run", "in.y4m", "--stage=spots", "--results=spots.csv")
    rerun = ("run", "in.y4m", "--stage=stats", "--results={stage}.csv")
    assert "'pupil.csv' exists" in fovea(*rerun, status=2)[1]
    fovea(*rerun, "--overwrite")
    assert names(tmp_path) == ["in.y4m", *(
        f"{name}.csv{end}" for name in ("other-pupil", "spots", "stats") for end in ("", ".json"))]


def test_a_strangers_file_beside_a_table_is_not_replaced(fovea: Any, tmp_path: Path) -> None:
    (tmp_path / "r.csv.json").write_text('{"mouse": 7}')
    assert "r.csv.json' exists" in fovea("run", EYE, "--results=r.csv", status=2)[1]


@pytest.mark.parametrize("output, mode", [("r.csv", "w"), ("r.jsonl", "w"), ("-", "w"), ("-", "a")])
def test_a_full_disk_leaves_whole_rows(
        binary: Path, tmp_path: Path, output: str, mode: str) -> None:
    (tmp_path / "stdout").write_text('{"frame_id": -1}\n')
    with open(tmp_path / "stdout", mode) as stdout:
        done = subprocess.run(
            [binary, "run", ENDLESS, "--backend=cpu", "--stage=pupil", "--results", output],
            cwd=tmp_path, stdout=stdout, stderr=subprocess.PIPE, text=True, timeout=TIMEOUT_S,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (30011, 30011)))
    assert done.returncode == 1 and "cannot write" in done.stderr
    path = tmp_path / ("stdout" if output == "-" else output)
    text = path.read_text()
    assert text.endswith("\n") and len(text) > 25000
    ids = list(pd.read_csv(path).frame_id) if output == "r.csv" else [
        line["frame_id"] for line in json_lines(text)]
    assert ids == list(range(-1 if mode == "a" else 0, ids[-1] + 1))


def test_a_hangup_completes_the_files_unless_it_is_ignored(
        fovea: Any, start: Any, tmp_path: Path) -> None:
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    plain = start("run", ENDLESS, "--record=r.mcap")
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    detached = start("run", ENDLESS, "--results=r.csv")
    signal.signal(signal.SIGHUP, before)
    for process, file in ((plain, "r.mcap"), (detached, "r.csv")):
        eventually(lambda: has_bytes(tmp_path / file))
        process.send_signal(signal.SIGHUP)
    assert "interrupted" in plain.communicate(timeout=TIMEOUT_S)[1] and plain.returncode == 1
    size = (tmp_path / "r.csv").stat().st_size
    eventually(lambda: (tmp_path / "r.csv").stat().st_size > size + 100000)
    detached.kill()
    assert "cut off" not in fovea("replay", "r.mcap")[1]


def test_truncation_is_logged_and_summed_up(fovea: Any) -> None:
    error = fovea("run", SPOTS + "&frames=4", "--stage=spots:max_spots=2,name=beads")[1]
    assert error.count("'beads' are truncated") == 1
    assert "truncated in 4 of 4 frames; 'max_spots' is set to 2" in error
    assert "truncated" not in fovea("run", SPOTS + "&frames=4", "--stage=spots")[1]


def test_truncation_shows_in_a_served_stream(serve: Any) -> None:
    daemon = serve("--source", SPOTS, "--stage=spots:max_spots=2")
    client = daemon.connect()
    client.subscribe_results()
    client.stream_info("main", lambda info: "max_spots" in info.reason)
    daemon.wait_for_output("'spots' are truncated")
    assert Scrape(daemon).total("fovea_frames_truncated_total") > 0
    assert daemon.get("/healthz").status == 200


def test_spot_ids_go_on_counting_after_a_change_of_parameters(
        serve: Any, fovea: Any, backend: str, tmp_path: Path) -> None:
    daemon = serve("--source", SPOTS, "--stage=spots", f"--record={tmp_path}/r.mcap",
                   f"--backend={backend}")
    client = daemon.connect()
    client.subscribe_results()
    before = [spot.id for spot in client.next("result").spots]
    client.set_params("spots", threshold={"number": 7})
    after = [spot.id for spot in client.next("result", lambda one: one.revision == 2).spots]
    assert min(after) > max(before)
    daemon.stop()
    assert "match exactly" in fovea("replay", "r.mcap", "--verify", f"--backend={backend}")[1]


def test_spot_ids_go_on_counting_after_a_change_of_size(fovea: Any, tmp_path: Path) -> None:
    for name, width in (("a", 160), ("b", 200), ("c", 160)):
        fovea("run", f"synthetic:spots?width={width}&height=120&count=6&frames=1",
              f"--output=in/{name}.png")
    lines = json_lines(fovea("run", "in", "--stage=spots", "--results=-", "--record=r.mcap")[0])
    ids = [spot["id"] for line in lines for spot in line["spots"]]
    assert len(ids) > 12 and ids == list(range(1, len(ids) + 1))
    error = fovea("replay", "r.mcap", "--verify")[1]
    assert "all 3 frames match exactly" in error and "hole" not in error


def test_a_recording_whose_ids_began_again_at_a_change_still_verifies(
        fovea: Any, mcap: Any, tmp_path: Path) -> None:
    """As the first release made them: the second frame is of revision 2, and has a new tracker."""
    parts = []
    for threshold in (6, 7):
        fovea("run", SPOTS + "&frames=1", f"--stage=spots:threshold={threshold}", "--record=r.mcap",
              "--overwrite")
        for name in ("setup", "results"):
            mcap.edit(tmp_path / "r.mcap", tmp_path / "r.mcap", name,
                      lambda message: setattr(message, "revision", threshold - 5))
        parts.append(mcap.read(tmp_path / "r.mcap"))
    for message in parts[1]["messages"]:
        message["sequence"] += 1
    parts[0]["messages"] += parts[1]["messages"]
    mcap.write(tmp_path / "old.mcap", parts[0])
    assert "all 2 frames match exactly" in fovea("replay", "old.mcap", "--verify")[1]


def test_auto_passes_over_a_gpu_that_cannot_compile(
        fovea: Any, binary: Path, tmp_path: Path) -> None:
    driver = Driver(binary, tmp_path)
    driver.inject("gpu.always")
    env = {**driver.env, "FOVEA_BACKEND": "auto", "CUDA_VISIBLE_DEVICES": "",
           "FOVEA_CACHE_DIR": str(tmp_path / "cache")}
    fault = driver.inject("compile.always")
    error = fovea("run", EYE + "&frames=1", "--stage=sobel", env=env)[1]
    assert "could not compile" in error and "per second on cpu" in error
    fault.unlink()
    assert "per second on opencl" in fovea("run", EYE + "&frames=1", env=env)[1]


@pytest.mark.parametrize("given, meant", [
    ("undistort", None), ("deblur", None), ("q", None), ("sqrt", None), ("sobol", "sobel"),
    ("gaussian_blur", "gaussian"), ("symmetry", "radial_symmetry"), ("SPOTS", "spots")])
def test_only_a_name_that_is_close_is_suggested(fovea: Any, given: str, meant: str | None) -> None:
    error = fovea("stages", given, status=2)[1]
    assert re.findall("did you mean '(.*?)'", error) == ([meant] if meant else [])
    assert "Allowed: " in error
