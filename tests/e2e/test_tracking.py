"""Pupils and spots, from a source to a table, a video or a client, against what was drawn."""

import json
import subprocess

import numpy as np
import pandas as pd
import pytest

import pictures
from process import TIMEOUT_S

EYE = "synthetic:eye?width=320&height=240&blink_interval=1&frames=36"
SPOT_COUNT = 12
SPOTS = f"synthetic:spots?width=200&height=150&count={SPOT_COUNT}"
FAINT_SPOTS = SPOTS + "&format=gray16&background=500&peak=60&noise=3"
ERROR_PIXELS = 0.5


@pytest.fixture
def run(binary, backend, tmp_path):
    """run(source, *stages, results=NAME, output=NAME) works in `tmp_path`."""

    def run_to_the_end(source, *stages, **files):
        flags = [f"--stage={stage}" for stage in stages]
        flags += [f"--{flag}={name}" for flag, name in files.items()]
        subprocess.run([binary, "run", source, "--backend", backend, *flags],
                       cwd=tmp_path, check=True, timeout=TIMEOUT_S)

    return run_to_the_end


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def distances(found, true):
    """From each of the found (x, y) to each of the true."""
    return np.linalg.norm(np.array(found)[:, None] - np.array(true), axis=2)


def green_points(frame):
    """The (x, y) of the pixels that have the pupil's colour."""
    red, green, blue = np.moveaxis(frame.astype(int), 2, 0)
    return np.argwhere(green - np.maximum(red, blue) > 40)[:, ::-1]


def test_a_table_of_pupils_and_a_video_to_check_it(run, tmp_path):
    run(EYE, "pupil", "overlay", results="eye.csv", output="check.npy")
    table = pd.read_csv(tmp_path / "eye.csv")
    assert list(table.frame_id) == list(range(36))

    clear = table[table.truth_pupil_confidence == 1]
    assert len(clear) > 20
    for figure in ("x", "y", "a", "b"):
        errors = clear[f"pupil_{figure}"] - clear[f"truth_pupil_{figure}"]
        assert (errors.abs() < ERROR_PIXELS).all(), figure
    assert clear.pupil_confidence.between(0.5, 1).all()
    assert clear.reflections_count.median() == 2
    assert (table.reflection_2_x.notna() == (table.reflections_count >= 2)).all()
    blinks = table[table.pupil_x.isna()]
    assert len(blinks) > 0 and blinks.filter(regex="^pupil_").isna().all(axis=None)

    frames = np.load(tmp_path / "check.npy")
    assert (frames.shape, frames.dtype) == ((36, 240, 320, 3), np.uint8)
    for row in clear.itertuples():
        points = green_points(frames[row.frame_id])
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        assert middle == pytest.approx((row.truth_pupil_x, row.truth_pupil_y), abs=1.5)
        assert row.truth_pupil_b - 1 < np.ptp(points[:, 0]) / 2 < row.truth_pupil_a + 2
    assert all(len(green_points(frames[index])) == 0 for index in blinks.frame_id)


def test_from_one_video_file_to_another(run, tmp_path):
    run(EYE, results="truth.csv", output="eye.mp4")
    run("eye.mp4", "pupil", "resize:scale=0.5", "overlay", output="check.mp4")
    run("check.mp4", "rgb", output="check.npy")
    first = pd.read_csv(tmp_path / "truth.csv").iloc[0]
    frames = np.load(tmp_path / "check.npy")
    assert frames.shape == (36, 120, 160, 3)
    expected = (first.truth_pupil_x / 2, first.truth_pupil_y / 2)
    assert green_points(frames[0]).mean(axis=0) == pytest.approx(expected, abs=2)


def test_a_table_of_faint_spots_and_their_overlay(run, tmp_path):
    source = FAINT_SPOTS + "&frames=10"
    run(source, results="truth.jsonl")
    run(source, "spots", "overlay", results="spots.csv", output="check.npy")
    table = pd.read_csv(tmp_path / "spots.csv")
    assert len(table) == 10 * SPOT_COUNT and (table.spots_count == SPOT_COUNT).all()
    assert table.spots_truncated.dtype == bool and not table.spots_truncated.any()

    frames = np.load(tmp_path / "check.npy").astype(int)
    pairings = set()
    for result, frame in zip(read_lines(tmp_path / "truth.jsonl"), frames):
        rows = table[table.frame_id == result["frame_id"]]
        true = [(spot["x"], spot["y"]) for spot in result["truth"]["spots"]]
        apart = distances(rows[["spot_x", "spot_y"]], true)
        assert apart.min(axis=0).max() < ERROR_PIXELS
        pairings |= set(zip(rows.spot_id, apart.argmin(axis=1)))

        assert all(frame[round(y), round(x)].min() > 180 for x, y in true)
        assert np.median(frame) < 80
        to_ink = distances(np.argwhere(np.ptp(frame, axis=2) > 100)[:, ::-1], true)
        assert to_ink.min(axis=0).max() < to_ink.min(axis=1).max() < rows.spot_radius.max() + 2
    assert len(pairings) == SPOT_COUNT, "an id moved to another spot"


def test_a_frame_without_spots_has_a_row(run, tmp_path):
    run("synthetic:spots?width=64&height=48&count=0&frames=3", "spots", results="none.csv")
    table = pd.read_csv(tmp_path / "none.csv")
    assert list(table.frame_id) == [0, 1, 2] and list(table.spots_count) == [0, 0, 0]
    assert table.filter(regex="^spot_").isna().all(axis=None)


def result_after(client, stage, **values):
    """Changes parameters, and returns the first result that was made with them."""
    revision = client.next("result").revision
    assert not client.set_params(stage, **values).error
    return client.next("result", lambda result: result.revision > revision)


def test_a_served_pupil_follows_its_parameters(serve, backend):
    source = "synthetic:eye?width=320&height=240&blink_interval=0"
    client = serve("--backend", backend, "--source", source, "--stage", "pupil").connect()
    client.subscribe_results()

    def check(result):
        found, true = ((one.x, one.y, one.a, one.b) for one in (result.pupil, result.truth.pupil))
        assert found == pytest.approx(true, abs=ERROR_PIXELS)

    for result in client.take("result", 5):
        check(result)
    too_small = result_after(client, "pupil", radius_min={"number": 2}, radius_max={"number": 4})
    assert too_small.pupil.a < too_small.truth.pupil.b / 2
    check(result_after(client, "pupil", radius_max={"number": 40}))


def test_served_spots_follow_their_parameters(serve, backend):
    client = serve("--backend", backend, "--source", SPOTS, "--stage", "spots").connect()
    client.subscribe_results()

    def hits(result):
        return sum(any(np.hypot(spot.x - true.x, spot.y - true.y) < ERROR_PIXELS
                       for spot in result.spots) for true in result.truth.spots)

    results = client.take("result", 5)
    assert [(hits(one), len(one.spots)) for one in results] == [(SPOT_COUNT, SPOT_COUNT)] * 5
    assert hits(result_after(client, "spots", polarity={"text": "dark"})) == 0
    assert hits(result_after(client, "spots", polarity={"text": "bright"})) == SPOT_COUNT


def test_a_served_overlay_needs_no_subscriber_to_results(serve, backend):
    source = "synthetic:eye?width=320&height=240&blink_interval=0"
    stages = ("--stage", "pupil", "--stage", "overlay")
    client = serve("--backend", backend, "--source", source, *stages).connect()
    client.subscribe_images(stage="overlay")
    assert len(green_points(pictures.pixels(client.next_image()))) > 50


def test_the_polarity_is_logged_once_and_replays_from_the_recording(fovea, backend, tmp_path):
    table, recording = tmp_path / "dark.csv", tmp_path / "dark.mcap"
    log = "".join(fovea("run", SPOTS + "&polarity=dark&frames=6", "--stage", "spots:track=false",
                        "--backend", backend, "--results", table, "--record", recording)[1:])
    assert log.count("'spots' chose polarity=dark") == 1
    rows = pd.read_csv(table)
    assert (rows.spots_search_polarity == "dark").all() and (rows.spots_count == SPOT_COUNT).all()
    assert "frames match" in fovea("replay", recording, "--verify", "--backend", backend)[1]


def test_a_served_polarity_outlasts_a_change_of_threshold(serve, backend):
    client = serve("--backend", backend, "--source", SPOTS + "&polarity=dark",
                   "--stage", "spots").connect()
    client.subscribe_results()
    blind = result_after(client, "spots", threshold={"number": 1000})
    assert not blind.spots and list(blind.tables[-1].columns[0].texts) == ["dark"]
