"""The calc and trigger stages in batches, served streams and recordings."""

import csv
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import pictures
from protocol import ROOT

Run = Callable[..., Any]
PAGE = (ROOT / "docs/reference/triggers.md").read_text()
EXAMPLE = re.findall(r"```toml\n(.*?)```", PAGE, re.S)[0]
SIZE = "--stage=calc:name=size,d=2 * sqrt(pupil.a * pupil.b)"
TWO_EYES = """
[streams.main]
source = "push:"
record = { path = "takes", start = false }
stages = [
  { type = "pupil", name = "left", roi_width = 160 },
  { type = "pupil", name = "right", roi_x = 160 },
  { type = "calc", name = "size", d_mm = "2 * left.a * k", k = 0.04, apart = "right.x - left.x" },
  { type = "trigger", name = "wide", when = "size.d_mm > 1.5", until = "size.d_mm < 1.2" },
  { type = "calc", name = "slow", d_mm = "smooth(size.d_mm, 30)" },
]
"""


def read_columns(path: Path) -> dict[str, Any]:
    """The columns of numbers and flags, with NaN for an empty cell."""
    with path.open() as file:
        rows = list(csv.DictReader(file))
    assert not any(cell == "nan" for row in rows for cell in row.values())
    words = {"": "nan", "true": "1", "false": "0"}
    return {name: np.array([float(words.get(row[name], row[name])) for row in rows])
            for name in rows[0] if name not in ("stream", "frame_name", "input")}


def two_eyes(radius: float, height: int = 120) -> Any:
    """With a radius of 0, the left one is shut."""
    left = pictures.dark_disc(160, height, 80, 60, radius)
    right = pictures.dark_disc(160, height, 70, 60, 15)
    return np.hstack([left if radius else np.full_like(left, left[0, 0]), right])


class Rig:
    """Pushes frames 10 ms apart."""

    def __init__(self, daemon: Any) -> None:
        self.client = daemon.connect()
        self.frames = 0

    def push(self, radius: float, height: int = 120) -> dict[str, float]:
        self.frames += 1
        self.client.send(push=pictures.raw_frame(two_eyes(radius, height), self.frames,
                                                 capture_time_ns=self.frames * 10_000_000))
        return {f"{table.stage}.{column.name}": column.numbers[0]
                for table in self.client.next("result").tables
                for column in table.columns if column.numbers}

    def edges(self, *radii: float) -> list[float]:
        return [self.push(radius)["wide.edge"] for radius in radii]


def test_the_manuals_example(fovea: Run, tmp_path: Path, backend: str) -> None:
    (tmp_path / "eye.toml").write_text(EXAMPLE)
    fovea("run", "synthetic:eye?frames=240&fps=60&width=320&height=240", "--config=eye.toml",
          "--backend", backend, "--results=eye.csv", "--record=eye.mcap")
    table = read_columns(tmp_path / "eye.csv")
    x, y = table["pupil_x"], table["pupil_y"]
    assert 0 < np.isnan(x).sum() < 40
    np.testing.assert_allclose(table["size_diameter_mm"],
                               2 * np.sqrt(table["pupil_a"] * table["pupil_b"]) * 0.05, rtol=1e-12)
    np.testing.assert_allclose(table["gaze_x_px"], x - table["reflection_1_x"], rtol=1e-12)
    np.testing.assert_allclose(table["gaze_speed_px_per_s"][1:],
                               np.hypot(np.diff(x), np.diff(y)) * 60, rtol=1e-6)
    for name in "wide", "saccade", "blink":
        assert table[f"{name}_edge"].any()
        assert np.array_equal(np.cumsum(table[f"{name}_edge"]), table[f"{name}_active"])
    assert "match exactly" in fovea("replay", "eye.mcap", "--verify", "--backend", backend)[1]
    assert "frames match" in fovea("replay", "eye.mcap", "--verify")[1]


def test_a_misspelt_column_fails_the_check(fovea: Run, tmp_path: Path) -> None:
    (tmp_path / "bad.toml").write_text(TWO_EYES.replace("size.d_mm <", "size.d_m <"))
    assert re.search(r"bad.toml:9: trigger, 'until': .*did you mean 'd_mm'",
                     fovea("check", "bad.toml", status=2)[1])


def count_firings(fovea: Run, folder: Path, source: str, when: str) -> tuple[int, int]:
    """With the defaults, and without the guards against blinks."""
    fovea("run", source, "--stage=pupil", SIZE, f"--stage=trigger:name=safe,when={when}",
          f"--stage=trigger:name=bare,when={when},min_confidence=0,blink_ms=0", "--results=b.csv")
    table = read_columns(folder / "b.csv")
    return (table["safe_edge"] == 1).sum(), (table["bare_edge"] == 1).sum()


def test_synthetic_blinks_do_not_fire_it(fovea: Run, tmp_path: Path) -> None:
    safe, bare = count_firings(fovea, tmp_path, "synthetic:eye?fps=200&frames=600&blink_interval=1",
                               "abs(size.d / previous(size.d) - 1) > 0.02")
    assert safe == 0 and bare >= 3


def test_real_blinks_do_not_fire_it(fovea: Run, tmp_path: Path, data_dir: Path) -> None:
    video = str(data_dir / "video/human_eyeloop_3blink.mp4")
    safe, bare = count_firings(fovea, tmp_path, video, "size.d < 64")
    assert safe == 0 and bare >= 1


def test_changes_keep_the_state_and_a_late_recording_verifies(
        serve: Run, fovea: Run, backend: str) -> None:
    rig = Rig(serve("--backend", backend, config=TWO_EYES))
    assert rig.push(14)["size.apart"] == pytest.approx(150, abs=0.1)
    assert rig.edges(17, 20, 17, 0, 17) == [0, 1, 0, 0, 0]

    path = rig.client.request(start_recording={"stream": "main"}).path
    assert rig.edges(17, 17) == [0, 0]
    for stage, values in (("wide", {"until": {"text": "size.d_mm < 1.25"}}),
                          ("size", {"k": {"number": 0.041}}),
                          ("size", {"area": {"text": "pi * left.a * left.b"}}),
                          ("left", {"radius_max": {"number": 40}})):
        assert not rig.client.set_params(stage, **values).error
        assert rig.edges(17, 17) == [0, 0]
    assert "did you mean" in rig.client.set_params("wide", when={"text": "siz.k"}).error
    assert rig.push(17, height=128)["wide.active"] == 1
    assert rig.edges(17, 14, 20) == [0, -1, 1]
    assert not rig.client.request(stop_recording={"stream": "main"}).error
    report = fovea("replay", path, "--verify", "--backend", backend)[1]
    assert "all 14 frames match exactly" in report


def test_it_sees_the_frames_that_its_reader_skips(serve: Run) -> None:
    client = serve("--source=synthetic:bars?fps=100&width=64&height=48",
                   "--stage=trigger:when=dt_s < 0.1,hold_ms=500").connect()
    client.subscribe_results(max_rate=5)
    client.next("result", lambda result: result.tables[-1].columns[0].numbers[0] == 1)
    first, second = client.take("result", 2)
    assert second.frame_id - first.frame_id > 1
