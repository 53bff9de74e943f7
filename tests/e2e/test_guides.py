"""Follows each page of docs/guides, and compares its result with the simulation's truth.

A block that begins with a comment such as `# eye.toml` is saved as that file. Only ports are
changed, and commands with sudo are left to the tests in tests/guest.
"""

import ast
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from process import TIMEOUT_S, Process
from protocol import ROOT


class Guide:
    """A page's files in a folder. `commands` has the text of each of its shell blocks."""

    def __init__(self, name: str, folder: Path, binary: Path) -> None:
        self.page = (ROOT / f"docs/guides/{name}.md").read_text()
        self.folder = folder
        self.commands = re.findall(r"```sh\n(.*?)```", self.page, re.S)
        for text, file in re.findall(r"```(?:toml|python)\n(# (\S+)\n.*?)```", self.page, re.S):
            (folder / file).write_text(text)
        self._programs = (f'fovea() {{ "{binary}" "$@"; }}; '
                          f'python3() {{ "{sys.executable}" "$@"; }}\n')

    def run(self, commands: str) -> str:
        done = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", self._programs + commands], cwd=self.folder,
            env={**os.environ, "FOVEA_BACKEND": "cpu", "no_proxy": "127.0.0.1"},
            capture_output=True, text=True, timeout=TIMEOUT_S)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def run_all(self) -> str:
        return self.run("".join(self.commands))

    def replace(self, file: str, old: str, new: str) -> None:
        text = (self.folder / file).read_text()
        assert old in text
        (self.folder / file).write_text(text.replace(old, new))

    def truth(self, table: str, frames: int = 0) -> pd.DataFrame:
        """The first row of a table of the config's source, for each frame that has one."""
        source = re.findall(r'^source = "(.*)"', self.page, re.M)[0]
        source += f"&frames={frames}" if frames else ""
        rows = {}
        for line in self.run(f"fovea run '{source}' --results -").splitlines():
            result = json.loads(line)
            found = (result.get("truth", {}).get("pupil") if table == "pupil"
                     else result["stages"]["source"][table]["rows"][0])
            if found:
                rows[int(result.get("frame_id", 0))] = found
        return pd.DataFrame.from_dict(rows, orient="index")


@pytest.fixture
def guide(tmp_path, binary):
    return lambda name: Guide(name, tmp_path, binary)


def number(pattern, text):
    return float(re.search(pattern, text)[1])


def test_pupillometry_gives_millimetres_through_blinks(guide, tmp_path):
    page = guide("pupillometry")
    page.run_all()
    trace = pd.read_csv(tmp_path / "trace.csv")
    # The simulated eye's corners are 2 * kEyeHalfWidth apart, in units of half the frame's height.
    true_mm = (2 * page.truth("pupil").a * 4 / (2 * 1.08 * 120)).reindex(trace.index)
    assert np.allclose(trace.time_s, np.arange(300) / 30)
    assert true_mm.isna().any() and trace.blink[true_mm.isna()].all()
    assert trace.blink.mean() < 0.15
    assert trace.diameter_mm.notna().all()
    assert (trace.diameter_mm / true_mm - 1).abs().max() < 0.03


def test_pupillometry_leaves_a_long_gap_empty(guide, tmp_path):
    page = guide("pupillometry")
    table = pd.DataFrame({"media_time_ns": np.arange(100) * 50_000_000, "size_diameter_mm": 1.0})
    table.loc[[10, 11, *range(40, 70)], "size_diameter_mm"] = np.nan
    table.to_csv(tmp_path / "eye.csv")
    page.run("python3 clean.py")
    trace = pd.read_csv(tmp_path / "trace.csv")
    assert list(trace.index[trace.diameter_mm.isna()]) == list(range(38, 72))


def test_the_closed_loop_switches_at_the_true_diameters(guide, serve, tmp_path):
    page = guide("closed-loop")
    receive, send = (line.split() for line in page.commands[0].splitlines())
    assert send[:2] == ["fovea", "serve"]
    page.replace("stimulus.py", "9000", "0")
    stimulus = Process([sys.executable, *receive[1:]], cwd=tmp_path)
    try:
        page.replace("loop.toml", "9000", stimulus.wait_for_output(r"port (\d+)\n")[1])
        daemon = serve(tmp_path / send[2])
        switches = stimulus.wait_for_output(r"on after .* ms: (.*)\noff after .* ms: (.*)\n")
    finally:
        stimulus.stop()
    assert daemon.stop() == 0

    on, off = map(ast.literal_eval, switches.groups())
    true_px = 2 * page.truth("pupil", frames=off["frame_id"] + 1).a
    table = pd.read_csv(next(tmp_path.glob("sessions/eye-*.csv")), index_col="frame_id")
    assert true_px[on["frame_id"]] > 33.5 and true_px[off["frame_id"]] < 32.5
    for datagram in on, off:
        frame = datagram["frame_id"]
        assert datagram["size.diameter_px"] == pytest.approx(true_px[frame], abs=0.5)
        assert datagram["wide.active"] == table.wide_active[frame]


def test_particles_give_their_diffusion_coefficient(guide):
    assert number(r"D = (\S+)", guide("particles").run_all()) == pytest.approx(0.43, rel=0.05)


def test_the_arena_gives_the_distance_and_the_time_in_the_centre(guide):
    page = guide("arena")
    summary = page.run_all()
    truth = page.truth("truth_animals").loc[5 * 30:]
    walked_mm = 2 * np.hypot(truth.x.diff(), truth.y.diff()).sum()
    in_centre = truth.x.between(84.5, 234.5) & truth.y.between(64.5, 174.5)
    assert number(r"found in (\d+)%", summary) == 100
    assert number(r"walked (\d+) mm", summary) == pytest.approx(walked_mm, rel=0.03)
    assert in_centre.any()
    assert number(r"centre for (\S+) s", summary) == pytest.approx(in_centre.sum() / 30, abs=0.3)


def test_the_network_finds_the_animal(guide, onnx_runtime, tmp_path):
    pytest.importorskip("onnx")
    page = guide("network")
    page.run_all()
    pose, truth = pd.read_csv(tmp_path / "pose.csv"), page.truth("truth_animals")
    assert len(pose) == 100 and (pose.pose_score > 0.25).all()
    assert np.hypot(pose.pose_x - truth.x, pose.pose_y - truth.y).max() < 3
    assert (tmp_path / "check.mp4").stat().st_size > 0


def test_many_cameras_are_served_and_one_is_added(guide, serve, tmp_path):
    page = guide("many-cameras")
    daemon = serve(tmp_path / re.search(r"`fovea serve (\S+)`", page.page)[1])
    ask, add, install = (text.replace("8750", str(daemon.port)) for text in page.commands)

    def wait_for_frames(streams):
        deadline = time.monotonic() + TIMEOUT_S
        while True:
            answer = page.run(ask)
            counts = dict(re.findall(r'stream="(\w+)".*} (\d+)', answer))
            if '"healthy":true' in answer and all(int(counts.get(s, 0)) > 2 for s in streams):
                return
            assert time.monotonic() < deadline, answer
            time.sleep(0.1)

    wait_for_frames(["cage1", "cage2"])
    page.run(add)
    wait_for_frames(["cage1", "cage2", "cage3"])
    assert daemon.stop() == 0
    files = sorted(tmp_path.glob("data/*.csv"))
    assert [file.name.split("-")[0] for file in files] == ["cage1", "cage2", "cage3"]
    for file in files:
        table = pd.read_csv(file)
        assert table.frame_id.nunique() > 2 and table.run_id.nunique() == 1

    page.run(re.sub(r"(?m)^sudo .*\n", "", install) + "fovea check fovea.toml")
    assert (tmp_path / "fovea.toml").read_text().count('"/var/lib/fovea/') == 3
