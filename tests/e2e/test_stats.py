"""The `stats` stage against NumPy, in every form that its results take."""

import csv
import json
import re

import numpy as np
import pytest
from PIL import Image

from protocol import ROOT
from test_python_package import DEFAULT_PORT, fovea as client_library, run_python

MANUAL = (ROOT / "docs/reference/focus.md").read_text()
SIZE = (75, 141)


def numpy_stats(image, black, white, bins):
    values = image.astype(np.float64)
    padded = np.pad(values, 1, mode="reflect")
    with np.errstate(invalid="ignore"):
        laplacian = (padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]
                     - 4 * values)
    finite = values[np.isfinite(values)]
    high = white + (image.dtype.kind != "f")
    return {
        "minimum": finite.min(), "maximum": finite.max(), "mean": finite.mean(),
        "standard_deviation": finite.std(), "focus": laplacian[np.isfinite(laplacian)].var(),
        "clipped_black": np.mean(finite <= black), "clipped_white": np.mean(finite >= white),
        "pixels": finite.size, "non_finite_pixels": values.size - finite.size,
        "histogram_low": black, "histogram_high": high,
        "histogram": np.histogram(finite.clip(black, white), bins, (black, high))[0].tolist()}


def assert_matches(found, expected):
    assert found["histogram"] == expected.pop("histogram")
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-6)


def strict_json_lines(text):
    return [json.loads(line, parse_constant=pytest.fail) for line in text.splitlines()]


def test_every_kind_of_image_matches_numpy(fovea, backend, tmp_path):
    random = np.random.default_rng(1)
    floats = random.normal(0.5, 0.3, SIZE).astype(np.float32)
    floats[0, 0], floats[40, 7], floats[9, -1] = np.nan, np.inf, -np.inf
    images = [random.integers(0, 256, SIZE, np.uint8), random.integers(0, 4200, SIZE, np.uint16),
              floats, random.integers(0, 256, (*SIZE, 3), np.uint8), np.full_like(floats, np.nan)]
    (tmp_path / "in").mkdir()
    for index, image in enumerate(images):
        Image.fromarray(image).save(tmp_path / f"in/{index}.tif")

    out, _ = fovea("run", "in", "--backend", backend, "--results", "-", "--output", "out/%d.tif",
                   "--stage", "stats:channel=brightest",
                   "--stage", "stats:name=narrow,channel=green,black=64,white=4095,bins=100")
    *results, nothing = strict_json_lines(out)
    for index, (result, white) in enumerate(zip(results, (255, 65535, 1, 255), strict=True)):
        image = images[index]
        whole, narrow = result["stats"]
        assert (whole["stage"], narrow["stage"]) == ("stats", "narrow")
        brightest, green = (image.max(2), image[..., 1]) if image.ndim == 3 else (image, image)
        assert_matches(whole, numpy_stats(brightest, 0, white, 256))
        assert_matches(narrow, numpy_stats(green, 64, 255 if white == 255 else 4095, 100))
        with Image.open(tmp_path / f"out/{index}.tif") as passed_on:
            np.testing.assert_array_equal(np.asarray(passed_on), image)
    stats = nothing["stats"][0]
    assert (stats["mean"], stats["focus"], stats["non_finite_pixels"]) == (None, None, floats.size)


@pytest.fixture(name="recording")
def recording_fixture(fovea, tmp_path):
    fovea("run", "synthetic:eye?frames=3&width=160&height=120", "--stage", "stats",
          "--stage", "sobel", "--stage", "stats:name=edges", "--record", "eye.mcap",
          "--results", "eye.csv")
    return tmp_path / "eye.mcap"


def test_csv_and_the_clients_table_have_what_was_recorded(recording, mcap):
    results = mcap.load(recording).results
    table = client_library.table(results)
    rows = list(csv.DictReader(recording.with_suffix(".csv").read_text().splitlines()))
    assert [float(row["edges_focus"]) for row in rows] == table["edges_focus"].tolist() == [
        result.stats[1].focus for result in results]
    assert rows[2]["stats_histogram"].split() == [str(n) for n in results[2].stats[0].histogram]


def test_a_recording_verifies_on_every_back_end(recording, fovea, backend):
    assert "3 frames match" in fovea("replay", recording, "--verify", "--backend", backend)[1]


def test_a_replay_names_the_figure_that_differs(recording, fovea, mcap, tmp_path):
    def sharpen(result):
        result.stats[1].focus *= 1.01

    def move_a_pixel(result):
        result.stats[0].histogram[7] += 1

    for change, field in ((sharpen, "stats.focus"), (move_a_pixel, "stats.histogram[7]")):
        mcap.edit(recording, tmp_path / "edited.mcap", "results", change)
        assert field in fovea("replay", "edited.mcap", "--verify", status=1)[1]


def test_the_example_in_the_manual(serve, tmp_path):
    config, script = (re.search(rf"```{kind}\n(.*?)```", MANUAL, re.S)[1]
                      for kind in ("toml", "python"))
    daemon = serve(config=config)

    def printed():
        out = run_python("-c", script.replace(DEFAULT_PORT, str(daemon.port)))
        figures = re.fullmatch(r"([\d.]+)% clipped, mean (\d+), focus (\d+)\n", out)
        return [float(figure) for figure in figures.groups()]

    clipped, mean, sharp = printed()
    assert 0.5 < clipped < 1 and 280 < mean < 340
    assert not daemon.connect().set_params("gaussian", "beads", sigma={"number": 4}).error
    assert printed()[2] < sharp / 4
