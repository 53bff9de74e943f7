"""The Python client lays results out as the daemon declares them."""

import csv
import math
import pickle
from itertools import islice

import numpy as np
import pandas
import pytest

from protocol import ROOT
from test_python_package import connect_fixture, fovea, run_python  # noqa: F401
from test_python_recordings import record, run

EYE = "synthetic:eye?frames=40&width=320&height=240&blink_interval=1"
SPOTS = "synthetic:spots?frames=3&width=160&height=120&count=6"
CASES = {
    "one_eye": (EYE, "stats:bins=4", "pupil:name=eye", "radial_symmetry"),
    "two_eyes": (EYE, "pupil:name=left", "pupil:name=right,roi_width=40"),
    "two_lists": (SPOTS, "spots:name=all", "spots:name=best,max_spots=2", "stats:name=frame"),
    "bodies": ("nbody:?bodies=20&frames=3",),
}


@pytest.fixture(scope="module")
def recordings(binary, tmp_path_factory):
    """Beside each lies the daemon's CSV."""
    folder = tmp_path_factory.mktemp("recordings")
    return {name: record(binary, folder / f"{name}.mcap", *case) for name, case in CASES.items()}


def assert_same(table, path, ignored=("publish_time_ns",)):
    """A file and a recording each stamp their own time."""
    with open(path, newline="") as file:
        header, *rows = csv.reader(file)
    assert list(table) == header and rows
    for name, cells in zip(header, zip(*rows)):
        for value, cell in zip(table[name].tolist(), cells, strict=True):
            if name in ignored:
                continue
            if isinstance(value, np.ndarray):
                assert value.tolist() == [float(number) for number in cell.split()], name
            elif isinstance(value, float):
                number = float({"": "nan", "true": 1, "false": 0}.get(cell, cell))
                assert value == number or (math.isnan(value) and math.isnan(number)), name
            else:
                assert cell == (str(value).lower() if isinstance(value, bool) else str(value)), name


@pytest.mark.parametrize("case", CASES)
def test_the_table_of_a_recording_is_the_daemons_csv(recordings, case, tmp_path):
    path = recordings[case]
    assert_same(fovea.table(path, spots=True), path.with_suffix(".csv"))

    # A process that has met neither a daemon nor a recording has no declarations.
    (tmp_path / "results").write_bytes(pickle.dumps(
        [result.SerializeToString() for result in fovea.load_results(path)]))
    run_python("-c", "import fovea, pickle\n"
               "results = map(fovea.Result.FromString, pickle.load(open('results', 'rb')))\n"
               "pickle.dump(fovea.table(results, spots=True), open('table', 'wb'))", cwd=tmp_path)
    assert_same(pickle.loads((tmp_path / "table").read_bytes()), path.with_suffix(".csv"),
                ignored=("publish_time_ns", "input"))


@pytest.mark.parametrize("case", ["two_eyes", "two_lists"])
def test_a_stages_table_is_its_own_csv(binary, recordings, case, tmp_path):
    done = run(binary, "replay", recordings[case], "--results", tmp_path / "{stage}.csv")
    assert done.returncode == 0, done.stderr
    files = list(tmp_path.glob("*.csv"))
    assert len(files) > 2
    for path in files:
        assert_same(fovea.table(recordings[case], path.stem), path,
                    ignored=("publish_time_ns", "ready_time_ns", "input"))


def test_a_recording_of_the_first_release_has_the_daemons_columns(binary, tmp_path):
    path = ROOT / "tests/replay/frozen/version-1.mcap"
    assert run(binary, "replay", path, "--results", tmp_path / "new.csv").returncode == 0
    results = fovea.load_results(path)
    table = fovea.table(results, spots=True)
    assert list(table) == list(pandas.read_csv(tmp_path / "new.csv"))
    assert table["spot_x"].tolist() == [spot.x for result in results for spot in result.spots]
    assert fovea.table(path, "spots")["id"].tolist() == table["spot_id"].tolist()
    assert fovea.value(results[0], "pupil.a") == results[0].pupil.a > 0
    assert math.isnan(fovea.value(results[0], "pupil.visible"))


def test_a_value_is_found_by_its_stage_and_column(recordings):
    eyes, lists = (fovea.load_results(recordings[case])[0] for case in ("two_eyes", "two_lists"))
    assert fovea.value(eyes, "left.x") == eyes.pupil.x > 0
    assert math.isnan(fovea.value(eyes, "right.x"))
    reflections = [spot.y for spot in eyes.reflections]
    assert fovea.value(eyes, "left.reflections.y").tolist() == reflections != []
    assert fovea.table(eyes, "left.reflections")["y"].tolist() == reflections
    assert fovea.value(lists, "all.id").tolist() == [spot.id for spot in lists.spots]
    assert fovea.value(lists, "best.id").dtype == np.int64
    assert (fovea.value(lists, "best.count"), fovea.value(lists, "best.truncated")) == (2, True)
    assert fovea.value(lists, "frame.histogram").sum() == fovea.value(lists, "frame.pixels") > 0
    with pytest.raises(KeyError, match="no value 'left.z', only: .*left.x"):
        fovea.value(eyes, "left.z")
    with pytest.raises(KeyError, match="no table 'middle', only: .*left, left.reflections"):
        fovea.table(eyes, "middle")


def test_live_results_follow_a_change_of_stages(serve, connect):
    client = connect(serve("--source", "synthetic:spots?width=160&height=120&count=6&fps=50",
                           "--stage", "spots"))
    with client.results("main") as subscription:
        results = list(islice(subscription, 2))
        revision = client.set_stages("main", ["spots", {"type": "spots", "name": "more"}])
        results.append(next(result for result in subscription if result.revision == revision))
    layout = client.streams()["main"].declarations.csv[0]
    assert list(fovea.table(results[-1], spots=True)) == [column.name for column in layout.columns]
    table = fovea.table(results)
    np.testing.assert_array_equal(table["spots_count"], [6, 6, 6])
    np.testing.assert_array_equal(table["more_count"], [np.nan, np.nan, 6])
    assert fovea.table(results, "more")["frame_id"].tolist() == [results[-1].frame_id] * 6
