"""Each stage has its own results, and they do not depend on who reads them or from when."""

import csv
import io
import time

import numpy as np
import pytest

import pictures
from protocol import pb
from recordings import json_lines
from test_foxglove import connect  # noqa: F401 (a fixture)

EYES = ("--stage=pupil:name=left,roi_width=320", "--stage=pupil:name=right,roi_x=320")
MEMORY = '{ type = "expr", code = "abs(x - previous) + running_mean(x, 0.1)" }'


def column(result, stage, name):
    [table] = [table for table in result.tables if (table.stage, table.name) == (stage, "")]
    [values] = [column.numbers for column in table.columns if column.name == name]
    return list(values)


def test_two_pupil_stages_report_two_eyes(fovea, backend, tmp_path):
    fovea("run", "synthetic:eye?width=320&height=240&frames=1", "--output=eye.npy")
    [eye] = np.load(tmp_path / "eye.npy")
    (tmp_path / "both.png").write_bytes(pictures.encode(np.hstack([eye, eye]), "PNG"))
    fovea("run", "both.png", *EYES, "--stage=overlay", "--results=eyes.csv", "--output=drawn.npy",
          "--record=eyes.mcap", "--backend", backend)
    [line] = csv.DictReader(io.StringIO((tmp_path / "eyes.csv").read_text()))
    assert float(line["right_x"]) - float(line["left_x"]) == pytest.approx(320, abs=0.05)
    [drawn] = np.load(tmp_path / "drawn.npy")
    for side in ("left", "right"):
        centre = drawn[round(float(line[f"{side}_y"])), round(float(line[f"{side}_x"]))]
        assert centre[1] > 150 > centre[0]

    [result] = json_lines(fovea("replay", "eyes.mcap", "--verify", "--results=-",
                                "--backend", backend)[0])
    assert result["pupil"]["x"] == result["stages"]["left"]["x"] == float(line["left_x"])
    assert result["stages"]["right"]["x"] == float(line["right_x"])
    error = fovea("replay", "eyes.mcap", EYES[0], EYES[1] + ",radius_max=4",
                  "--backend", backend)[1]
    assert "left: frames with a pupil: recorded 1, replayed 1" in error
    assert "The first is frame 0, stage 'right'" in error


def test_both_eyes_of_a_real_video_are_found(fovea, data_dir):
    out = fovea("run", data_dir / "video/human_binocular.mp4", *EYES, "--results=-")[0]
    centres = [(result["stages"]["left"]["x"], result["stages"]["right"]["x"])
               for result in json_lines(out)]
    found = [pair for pair in centres if None not in pair]
    assert len(found) > 0.8 * len(centres)
    assert all(left < 320 < right for left, right in found)


def test_two_spots_stages_keep_their_own_lists_and_ids(serve):
    client = serve("--source", "synthetic:spots?count=24", "--stage=spots:name=all",
                   "--stage=spots:name=few,max_spots=5").connect()
    client.subscribe_results()
    result = client.next("result")
    assert sorted(spot.id for spot in result.spots) == list(range(1, 25))
    assert sorted(column(result, "few", "id")) == list(range(1, 6))
    assert [(table.field, table.rows, table.truncated, len(table.columns))
            for table in result.tables] == [
        ("truth.spots", 24, False, 0), ("spots", 24, False, 0), ("", 1, False, 1),
        ("", 5, True, 8), ("", 1, False, 1)]
    assert not result.spots_truncated
    info = client.stream_info("main", lambda info: len(info.declarations.tables) == 5)
    assert [table.field for table in info.declarations.tables] == [
        "truth.spots", "spots", "", "", ""]


def test_a_recording_that_begins_in_mid_stream_has_a_formulas_memory(serve, fovea, mcap, backend):
    client = serve("--backend", backend, config=f"""
        [streams.main]
        source = "push:"
        stages = [{MEMORY}, "stats"]
        record = {{ path = "takes", start = false }}""").connect()
    noise = np.random.default_rng(1).integers(0, 256, (9, 30, 70), np.uint8)

    def push(ids):
        for frame_id in ids:
            client.send(push=pictures.raw_frame(noise[frame_id], frame_id))
            client.next("result")

    push(range(4))
    client.request(start_recording={"stream": "main"})
    push(range(4, 9))
    path = client.request(stop_recording={"stream": "main"}).path
    verify = ("replay", path, "--verify", "--backend", backend)
    assert "all 5 frames match exactly" in fovea(*verify)[1]
    assert "all 5 frames match" in fovea("replay", path, "--verify", "--backend=opencl")[1]

    mcap.edit(path, path, "setup", lambda setup: setup.memories.update(expr=b"short"))
    assert "recorded memory has 5 bytes" in fovea(*verify, status=1)[1]
    mcap.edit(path, path, "setup", lambda setup: setup.memories.clear())
    assert "frames differ" in fovea(*verify, status=1)[1]


def test_each_rotated_file_and_a_pre_roll_have_a_formulas_memory(serve, fovea, tmp_path):
    client = serve(config=f"""
        [streams.main]
        source = "synthetic:eye?width=64&height=48&fps=100"
        stages = [{MEMORY}]
        record = {{ path = "takes", start = false, pre_roll_s = 0.3, rotate_mib = 0.25 }}
        """).connect()
    client.subscribe_results()
    client.take("result", 100)
    client.request(start_recording={"stream": "main"})
    deadline = time.monotonic() + 60
    while len(list((tmp_path / "takes").glob("*.mcap"))) < 3:
        assert time.monotonic() < deadline
        client.next("result")
    client.request(stop_recording={"stream": "main"})
    for path in sorted((tmp_path / "takes").glob("*.mcap")):
        out, error = fovea("replay", path, "--verify", "--results=-")
        assert "match exactly" in error and json_lines(out)[0]["frame_id"] > 0


def test_a_formulas_memory_is_a_small_part_of_a_recording(fovea, mcap, tmp_path):
    fovea("run", "synthetic:bars?format=gray8&frames=80", "--stage=expr:code=x - previous",
          "--record=r.mcap")
    recording = mcap.load(tmp_path / "r.mcap")
    memory = sum(len(setup.memories["expr"]) for setup in recording.setup)
    assert 0 < memory < 0.2 * sum(len(frame.data) for frame in recording.frames)


def test_nothing_from_the_source_is_drawn_on_a_spectrum(serve, connect):  # noqa: F811
    daemon = serve("--source", "synthetic:eye?width=160&height=120&blink_interval=0",
                   "--stage=pupil", "--stage=spectrum", "--stage=gaussian")
    app = connect(daemon)
    for stage, is_drawn in (("source", True), ("spectrum", False), ("gaussian", False)):
        app.subscribe(f"/main/{stage}/annotations")
        annotations = app.next(f"/main/{stage}/annotations")
        assert any(shape["points"] for shape in annotations["points"]) == is_drawn
    client = daemon.connect()
    assert [output.space for output in client.streams["main"].outputs] == [
        "", "", "spectrum", "spectrum"]
    client.subscribe_images(encoding=pb.ENCODING_JPEG)
    assert client.next_image().space == "spectrum"


def test_a_slow_reader_gets_the_results_of_a_fast_one(serve):
    client = serve(config="""
        [streams.main]
        source = "synthetic:spots?count=24&speed=60&fps=30&width=320&height=240"
        queue_frames = 64
        stages = ["spots"]""").connect()
    client.subscribe_results(max_rate=2)
    results = client.take("result", 5)
    assert results[-1].frame_id - results[0].frame_id > 30
    assert {spot.id for result in results for spot in result.spots} == set(range(1, 25))
