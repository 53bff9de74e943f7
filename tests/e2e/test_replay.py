"""Recorded frames give the recorded results again. scripts/update-replays renews those results."""

import hashlib
import re

import numpy as np
import pytest

from protocol import ROOT, pb
from recordings import json_lines

FOLDER = ROOT / "tests/replay"
RECORDINGS = sorted(FOLDER.glob("*.mcap"))
# Positions may differ by this much between back ends.
PIXELS = {"pupil": 0.05, "reflections": 0.05, "spots": 0.001, "extrema": 1}


def positions(result):
    pupils = [result.pupil] if result.HasField("pupil") else []
    return {"pupil": [(p.x, p.y, p.a, p.b) for p in pupils],
            "reflections": [(s.x, s.y, s.radius) for s in result.reflections],
            "spots": [(s.x, s.y, s.radius, s.id) for s in result.spots],
            "extrema": [(e.minimum.x, e.minimum.y, e.maximum.x, e.maximum.y)
                        for e in result.extrema]}


def assert_same_results(result, expected):
    assert result.frame_id == expected.frame_id
    for name, values in positions(result).items():
        np.testing.assert_allclose(values, positions(expected)[name], rtol=0, atol=PIXELS[name],
                                   err_msg=f"{name} in frame {result.frame_id}")


def test_there_are_recordings_to_replay():
    assert len(RECORDINGS) >= 3


@pytest.mark.parametrize("path", RECORDINGS, ids=lambda path: path.stem)
def test_the_daemon_gives_the_recorded_results(serve, mcap, backend, path):
    recording = mcap.load(path)
    setups = {setup.frame_id: setup for setup in recording.setup}
    stages = [f"--stage={stage.type}:name={stage.name},input={stage.input}"
              for stage in recording.setup[0].stages]
    client = serve("--source", "push:", "--backend", backend, *stages).connect()
    revision = None
    for frame, expected in zip(recording.frames, recording.results, strict=True):
        if frame.revision != revision:
            for stage in setups[frame.frame_id].stages:
                change = pb.SetParams(stream="main", stage=stage.name, params=stage.params)
                assert not client.request(set_params=change).error
        revision, frame.stream = frame.revision, "main"
        client.send(push=frame)
        assert_same_results(client.next("result"), expected)
    assert any(any(positions(result).values()) for result in recording.results)


@pytest.mark.parametrize("path", RECORDINGS, ids=lambda path: path.stem)
def test_they_verify(fovea, backend, path):
    assert "frames match" in fovea("replay", path, "--verify", "--backend", backend)[1]


@pytest.mark.parametrize("source, stage", [
    ("video/human_eyeloop_3blink.mp4", "pupil"),
    ("rat-sequence", "pupil"),
    ("stack16", "spots:radius_min=2,radius_max=8"),
    ("particles", "spots:radius_min=2,radius_max=8,polarity=dark")])
def test_real_frames_replay_through_the_daemon(serve, fovea, mcap, data_dir, tmp_path, backend,
                                               source, stage):
    path = tmp_path / "real.mcap"
    fovea("run", data_dir / source, "--stage", stage, "--record", path)
    assert "frames match" in fovea("replay", path, "--verify", "--backend", backend)[1]
    expected = mcap.load(path).results
    client = serve("--source", f"{path}?speed=0&loop=false&wait_for_client", "--stage", stage,
                   "--backend", backend).connect()
    client.subscribe_results()
    for result, recorded in zip(client.take("result", len(expected)), expected):
        assert result.frame_name == recorded.frame_name
        assert_same_results(result, recorded)


def test_a_changed_parameter_fails_and_names_the_first_difference(fovea, mcap, tmp_path):
    fovea("run", "synthetic:eye?width=160&height=120&frames=9", "--stage=gaussian:sigma=1",
          "--stage=pupil", "--record=eye.mcap")
    assert "match exactly, with 9 image digests" in fovea("replay", "eye.mcap", "--verify")[1]

    def widen(setup):
        setup.stages[0].params["sigma"].number = 1.1

    mcap.edit(tmp_path / "eye.mcap", tmp_path / "edited.mcap", "setup", widen)
    for arguments in (("edited.mcap",), ("eye.mcap", "--stage=gaussian:sigma=2", "--stage=pupil")):
        error = fovea("replay", *arguments, "--verify", status=1)[1]
        assert re.search(r"frame 0, stage 'gaussian', image digest: recorded \w{16}, "
                         r"replayed \w{16}", error)

    fovea("replay", "eye.mcap", "--verify", "--stage=gaussian:sigma=1", "--stage=pupil",
          "--stage=overlay")

    # Without --verify it only reports.
    error = fovea("replay", "eye.mcap", "--stage=gaussian:sigma=1", "--stage=pupil:radius_max=4")[1]
    assert "frames with a pupil: recorded 9, replayed " in error
    assert "9 of 9 frames differ. The first is frame 0, stage 'pupil'" in error


def test_other_stages_cannot_pass_for_want_of_a_comparison(fovea, mcap, tmp_path):
    path = tmp_path / "edges.mcap"
    fovea("run", "synthetic:eye?width=32&height=32&frames=2", "--stage=sobel", "--record", path)
    mcap.edit(path, path, "setup", lambda setup: setattr(setup, "device_name", "another"))
    assert "nothing was compared" in fovea("replay", path, "--verify")[1]
    fovea("replay", path, "--verify", "--stage=sobel:output=x", status=1)


@pytest.mark.parametrize("device, shift, status", [
    (None, 1e-9, 1), ("another", 0.01, 0), ("another", 0.2, 1)])
def test_only_another_device_is_allowed_its_tolerance(fovea, mcap, tmp_path, device, shift, status):
    path = tmp_path / "eye.mcap"
    fovea("run", "synthetic:eye?width=160&height=120&frames=9", "--stage=pupil", "--record", path)
    true_y = mcap.load(path).results[5].pupil.y

    def move(result):
        result.pupil.y += shift * (result.frame_id >= 5)

    mcap.edit(path, path, "results", move)
    if device:
        mcap.edit(path, path, "setup", lambda setup: setattr(setup, "device_name", device))
    error = fovea("replay", path, "--verify", status=status)[1]
    difference = f"frame 5, stage 'pupil', pupil.y: recorded {true_y + shift}, replayed {true_y}"
    assert (difference if status else "within the stages' tolerances") in error


def test_a_gpu_is_allowed_its_tolerance_after_its_rounding_changed(fovea, mcap, tmp_path, backend):
    path = tmp_path / "eye.mcap"
    fovea("run", "synthetic:eye?width=160&height=120&frames=2", "--stage=radial_symmetry",
          "--backend", backend, "--record", path)
    assert "match exactly" in fovea("replay", path, "--verify", "--backend", backend)[1]
    mcap.edit(path, path, "setup", lambda setup: setup.ClearField("gpu_rounding_version"))
    expected = "match exactly" if backend == "cpu" else "by a release that rounds differently"
    assert expected in fovea("replay", path, "--verify", "--backend", backend)[1]


def test_a_difference_from_another_method_is_explained(fovea, mcap, tmp_path):
    fovea("run", "synthetic:eye?frames=4&width=160&height=120", "--stage=stats", "--stage=pupil",
          "--record=r.mcap")
    path = tmp_path / "r.mcap"
    mcap.edit(path, path, "results", lambda result: setattr(result.pupil, "x", 1))
    assert "another method" not in fovea("replay", path, "--verify", status=1)[1]

    mcap.edit(path, path, "setup", lambda setup: setup.method_versions.update(pupil=99))
    verdict = fovea("replay", path, "--verify", status=1)[1]
    assert "'pupil' measures by another method" in verdict
    assert "No other stage's measurements differ" in verdict

    mcap.edit(path, path, "results", lambda result: setattr(result.stats[0], "mean", 1))
    assert "Other stages differ too" in fovea("replay", path, "--verify", status=1)[1]


def test_the_first_format_opens_whole(fovea, tmp_path):
    """This file and these values never change. It begins in mid-stream, with trackers' states."""
    path = FOLDER / "frozen/version-1.mcap"
    assert hashlib.sha256(path.read_bytes()).hexdigest().startswith("1ce152f26a94a767")
    results = json_lines(fovea("replay", path, "--results=-")[0])
    assert [(r["frame_id"], r["revision"], r["capture_time_ns"]) for r in results] == [
        (frame_id, 1 if frame_id < 14 else 2, 1000 * frame_id) for frame_id in range(8, 20)]
    assert all("pupil" in result and result["spots"] for result in results)
    fovea("run", path, "--output=frames.npy")
    frames = np.load(tmp_path / "frames.npy")
    assert hashlib.sha256(frames.tobytes()).hexdigest().startswith("9ed6226b888e53ee")
