"""trackpy takes the Python client's table as it is, from any kind of results."""

import subprocess
import sys
from itertools import islice

import numpy as np
import pandas
import pytest

from protocol import ROOT
from test_python_package import connect_fixture, fovea  # noqa: F401
from test_python_recordings import run

SPOTS = "synthetic:spots?frames=12&width=200&height=160&count=6"
COLUMNS = ["frame", "particle", "x", "y", "mass", "size", "ecc", "signal", "ep"]


@pytest.fixture
def trackpy(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    import bench.linking  # noqa: F401 (it finds the trackpy of scripts/setup)
    module = pytest.importorskip("trackpy", reason="trackpy is not installed; see scripts/setup")
    module.quiet()
    return module


def write(binary, path, *arguments):
    option = "--record" if path.suffix == ".mcap" else "--results"
    done = run(binary, "run", *arguments, option, path)
    assert done.returncode == 0, done.stderr
    return path


@pytest.mark.parametrize("stages, stage", [
    (["spots"], None),
    (["spots:name=beads"], "beads"),
    (["spots:name=all", "spots:name=best,max_spots=2"], "best"),
    (["stats", "threshold", "blobs"], None)])
def test_every_kind_of_file_gives_the_same_table(binary, tmp_path, stages, stage):
    arguments = [SPOTS, *(f"--stage={each}" for each in stages)]
    recording = write(binary, tmp_path / "r.mcap", *arguments)
    expected = fovea.trackpy_table(fovea.load_results(recording), stage)
    assert list(expected) == COLUMNS and expected["frame"].nunique() == 12
    assert np.isfinite(expected[COLUMNS[:7]]).all(axis=None)
    write(binary, tmp_path / "own-{stage}.csv", *arguments)
    own = tmp_path / f"own-{stage or stages[-1]}.csv"
    for path in (recording, own, *(write(binary, tmp_path / name, *arguments)
                                   for name in ("r.csv", "r.jsonl"))):
        pandas.testing.assert_frame_equal(fovea.trackpy_table(path, stage), expected)


def test_trackpy_filters_measures_and_links_it(binary, tmp_path, trackpy):
    table = fovea.trackpy_table(write(binary, tmp_path / "r.csv", SPOTS, "--stage=spots"))
    tracks = trackpy.filter_stubs(table, 10)
    assert tracks["particle"].nunique() == 6
    assert len(trackpy.compute_drift(tracks)) >= 11
    assert (trackpy.emsd(trackpy.subtract_drift(tracks), mpp=1, fps=30, max_lagtime=3) > 0).all()

    unlinked = fovea.trackpy_table(
        write(binary, tmp_path / "u.csv", SPOTS, "--stage=spots:track=false"))
    assert "particle" not in unlinked
    theirs = trackpy.link(unlinked, 8).sort_index()["particle"]
    assert len(set(zip(theirs, table["particle"]))) == theirs.nunique() == 6


def test_live_results(serve, connect, trackpy):
    daemon = serve("--source=synthetic:spots?width=200&height=160&count=6&fps=200", "--stage=spots")
    table = fovea.trackpy_table(islice(connect(daemon).results("main"), 8))
    assert list(table) == COLUMNS and table["frame"].nunique() == 8
    assert trackpy.filter_stubs(table, 4)["particle"].nunique() >= 5


def test_runs_share_neither_frames_nor_particles(binary, tmp_path):
    table = fovea.trackpy_table(
        write(binary, tmp_path / "r.csv", SPOTS, SPOTS + "&seed=5", "--stage=spots"))
    assert table["frame"].nunique() == 24
    assert not set(table["particle"][table["frame"] < 12]) & set(
        table["particle"][table["frame"] >= 12])


@pytest.mark.parametrize("name", ["r.mcap", "r.csv", "r.jsonl"])
def test_no_spots_give_no_rows_and_no_such_stage_an_error(binary, tmp_path, name):
    empty = write(binary, tmp_path / name, SPOTS, "--stage=spots:threshold=1000")
    table = fovea.trackpy_table(empty)
    assert list(table) == COLUMNS and table.empty
    with pytest.raises(KeyError, match="no spots or blobs"):
        fovea.trackpy_table(write(binary, tmp_path / f"stats-{name}", SPOTS, "--stage=stats"))


@pytest.mark.parametrize("measure", ["arena", "crossing/stop-and", "particles"])
def test_the_linking_benchmark_runs_and_meets_its_goal(binary, trackpy, measure):
    pytest.importorskip("cv2")
    done = subprocess.run([sys.executable, "-m", "bench.linking", "--binary", binary, "--scale=0",
                           "--filter", measure], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0 and f"| {measure}" in done.stdout, done.stdout + done.stderr
