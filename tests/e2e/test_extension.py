"""The `quadrants` stage of tests/extension gets everywhere, and nothing else knows of it."""

import csv
import subprocess

import numpy as np
import pytest

import pictures
from protocol import ROOT, pb
from recordings import json_lines
from test_foxglove import connect, shapes  # noqa: F401 (a fixture)

BOXES = [
    dict(id=1, x=14.5, y=12, width=20, height=9, label="top left", pixels=180, solid=True),
    dict(id=4, x=69.5, y=49.5, width=20, height=20, label="bottom right", pixels=399, solid=False)]
CONFIG = """
[streams.main]
source = "in?fps=20&loop=true"
stages = [{ type = "quadrants", name = "lit", level = 100 }]
"""


@pytest.fixture
def binary(build_dir):
    return build_dir / "tests/fovea-extended"


@pytest.fixture(autouse=True)
def frames(tmp_path):
    """One frame with BOXES, and a black one."""
    image = np.zeros((72, 96), np.uint8)
    (tmp_path / "in").mkdir()
    (tmp_path / "in/1.png").write_bytes(pictures.encode(image, "PNG"))
    image[8:17, 5:25] = image[40:60, 60:80] = 200
    image[50, 70] = 0
    (tmp_path / "in/0.png").write_bytes(pictures.encode(image, "PNG"))


def test_no_product_code_names_it():
    folders = ["base", "kernels", "pipeline", "daemon", "proto", "web/src", "clients"]
    assert subprocess.run(["grep", "-rIl", "quadrants", *folders], cwd=ROOT).returncode == 1


def test_a_config_is_checked_against_its_description(fovea, tmp_path):
    (tmp_path / "c.toml").write_text(CONFIG)
    assert "lit" in fovea("check", "c.toml")[0]
    (tmp_path / "c.toml").write_text(CONFIG.replace("level", "levle"))
    assert "did you mean 'level'" in fovea("check", "c.toml", status=2)[1]


def test_json_has_its_rows_by_its_name(fovea, backend):
    out = fovea("run", "in", "--stage=quadrants:name=lit", "--results=-", "--backend", backend)[0]
    assert [result["stages"]["lit"] for result in json_lines(out)] == [
        {"count": 2, "truncated": False, "rows": BOXES},
        {"count": 0, "truncated": False, "rows": []}]


def test_csv_has_a_line_for_each_box(fovea, tmp_path):
    fovea("run", "in", "--stage=quadrants:name=lit", "--results=out.csv")
    with open(tmp_path / "out.csv") as file:
        lines = list(csv.DictReader(file))
    assert [(line["frame_id"], line["lit_count"]) for line in lines] == [
        ("0", "2"), ("0", "2"), ("1", "0")]
    for line, box in zip(lines, [*BOXES, dict.fromkeys(BOXES[0], "")]):
        assert [line[f"lit_{name}"] for name in box] == [str(cell).lower() for cell in box.values()]


def test_clients_get_its_declaration_and_its_columns(serve):
    client = serve(config=CONFIG).connect()
    client.subscribe_results()
    [table] = client.next("result", lambda result: result.tables[0].rows).tables
    [declared] = client.stream_info("main", lambda info: info.outputs).declarations.tables
    assert (declared.stage, declared.shape, declared.many) == ("lit", pb.SHAPE_BOXES, True)
    assert [column.name for column in declared.columns] == list(BOXES[0])
    assert (declared.columns[1].unit, declared.columns[1].absolute_tolerance) == ("px", 0.25)
    assert {column.name: [*column.numbers, *column.texts] for column in table.columns} == {
        name: [box[name] for box in BOXES] for name in BOXES[0]}


def test_the_overlay_draws_its_boxes(fovea, backend, tmp_path):
    fovea("run", "in", "--stage=quadrants", "--stage=overlay:line_width=2", "--output=out.npy",
          "--backend", backend)
    drawn, black = np.load(tmp_path / "out.npy")
    expected = np.zeros((72, 96), bool)
    expected[7:18, 4:26] = expected[39:61, 59:81] = True
    expected[9:16, 6:24] = expected[41:59, 61:79] = False
    colored = np.ptp(drawn, axis=2) > 0
    # The first label has no room above its box.
    for label in (np.s_[10:21, 1:56], np.s_[27:38, 21:96]):
        assert (colored[label] & ~expected[label]).sum() > 50
        colored[label] = expected[label]
    assert np.array_equal(colored, expected)
    assert tuple(drawn[7, 10]) == (51, 255, 111), "the colour of id 1"
    assert not black.any()


@pytest.mark.parametrize("change, difference", [
    (0.2, None),
    (0.3, "stage 'quadrants', quadrants[1].x: recorded 69.8, replayed 69.5"),
    ("middle", "quadrants[1].label: recorded middle, replayed bottom right")])
def test_it_is_verified_by_its_own_tolerance(fovea, mcap, tmp_path, change, difference):
    path = tmp_path / "take.mcap"
    fovea("run", "in", "--stage=quadrants", "--record", path)
    assert "match exactly" in fovea("replay", path, "--verify")[1]

    def edit(result):
        columns = {column.name: column for column in result.tables[0].columns}
        if result.frame_id == 0 and isinstance(change, str):
            columns["label"].texts[1] = change
        elif result.frame_id == 0:
            columns["x"].numbers[1] += change

    mcap.edit(path, path, "results", edit)
    mcap.edit(path, path, "setup", lambda setup: setattr(setup, "device_name", "another"))
    error = fovea("replay", path, "--verify", status=1 if difference else 0)[1]
    assert (difference or "within the stages' tolerances") in error


def test_foxglove_gets_its_boxes_and_labels(serve, connect):  # noqa: F811
    app = connect(serve(config=CONFIG))
    app.subscribe("/main/source/annotations")
    annotations = app.next("/main/source/annotations", lambda message: message["texts"])
    assert [loop.tolist() for loop in shapes(annotations, "LINE_LOOP")] == [
        [[5, 8], [25, 8], [25, 17], [5, 17]], [[60, 40], [80, 40], [80, 60], [60, 60]]]
    assert [text["text"] for text in annotations["texts"]] == ["top left", "bottom right"]
