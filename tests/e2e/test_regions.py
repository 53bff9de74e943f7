"""The `regions` stage, from a command line to tables, pictures, recordings and clients."""

import csv

import numpy as np
import pytest

import pictures
from recordings import json_lines
from test_foxglove import connect, shapes  # noqa: F401 (a fixture)
from test_python_package import fovea as client_library
from test_python_tables import assert_same
from viewer_page import moving_pictures, viewer

ARMS = "left_arm=rect(4, 6, 56, 60),right_arm=polygon(70,5, 125,5, 125,70, 100,20, 70,70)"
CONFIG = f"""
[streams.main]
source = "in?fps=20&loop=true"
stages = ["threshold:value=100", "blobs", "regions:input=source,{ARMS}"]
"""


@pytest.fixture(autouse=True)
def frames(tmp_path):
    """A square is in the left arm twice, then in the right arm's notch, and then in that arm."""
    images = np.full((4, 72, 128), 40, np.uint8)
    (tmp_path / "in").mkdir()
    for index, (x, y) in enumerate([(10, 30), (20, 30), (97, 50), (97, 8)]):
        images[index, y:y + 6, x:x + 6] = 200
        (tmp_path / f"in/{index}.png").write_bytes(pictures.encode(images[index], "PNG"))
    return images


def read_csv(path):
    with open(path) as file:
        return list(csv.DictReader(file))


def test_it_measures_the_picture_and_counts_the_masks_blobs(fovea, backend, frames, tmp_path):
    fovea("run", "in", "--stage=threshold:value=100", "--stage=blobs",
          f"--stage=regions:input=source,{ARMS}", "--stage=trigger:when=regions.left_arm.count > 0",
          "--results={stage}.csv", "--backend", backend)
    lines = read_csv(tmp_path / "regions.csv")
    arm = frames[:, 6:66, 4:60].astype(int)
    assert [float(line["left_arm_mean"]) for line in lines] == list(arm.mean((1, 2)))
    assert [line["left_arm_motion"] and float(line["left_arm_motion"]) for line in lines] == [
        "", *abs(np.diff(arm, axis=0)).mean((1, 2))]
    assert [line["right_arm_count"] for line in lines] == ["0", "0", "0", "1"]
    assert [line["active"] for line in read_csv(tmp_path / "trigger.csv")] == [
        "true", "true", "false", "false"]


def test_a_plate_has_one_line_for_each_frame(fovea, tmp_path):
    fovea("run", "in", "--stage=regions:well=rect(0,0,4,4) grid(24,16,4)", "--results=out.csv")
    first, *others = read_csv(tmp_path / "out.csv")
    assert len(others) == 3 and sum(name.startswith("regions_") for name in first) == 3 * 384
    assert (first["regions_well_I4_mean"], first["regions_well_P24_mean"]) == ("200", "40")
    assert first["regions_well_A1_count"] == ""


def test_objects_are_chosen_by_name(fovea):
    stages = ["--stage=threshold:value=100", "--stage=blobs", "--stage=blobs:name=big,area_min=99"]

    def count(settings):
        out = fovea("run", "in", *stages, "--stage=regions:name=first",
                    "--stage=regions" + settings, "--results=-")[0]
        return json_lines(out)[0]["stages"]["regions"]["roi"]["count"]

    assert (count(""), count(":objects=blobs")) == (0, 1)
    error = fovea("run", "in", *stages, "--stage=regions:objects=blob", "--results=-", status=2)[1]
    assert "did you mean 'blobs'" in error


def test_the_overlay_draws_outlines_and_names_alike_everywhere(fovea, backend, tmp_path):
    def draw(where):
        fovea("run", "in", f"--stage=regions:{ARMS}", "--stage=overlay:line_width=2",
              "--output=out.npy", "--overwrite", "--backend", where)
        return np.load(tmp_path / "out.npy")[0]

    drawn = draw(backend)
    assert np.array_equal(drawn, draw("cpu"))
    is_colored = np.ptp(drawn, axis=2) > 0
    assert list(np.flatnonzero(is_colored[40, :65])) == [3, 4, 59, 60]
    assert list(np.flatnonzero(is_colored[20:, 30]) + 20) == [65, 66]
    assert is_colored[45, 85] and not is_colored[45, 100], "the notch"
    assert is_colored[10:17, 8].all() and not is_colored[10:16, 9:14].any(), "the L of its name"


@pytest.mark.parametrize("warp", [
    "rotate=90", "corners=[[2,20],[120,1],[127,70],[0,60]],width=128,height=72",
    "camera_matrix=[90,0,64,0,90,36,0,0,1],distortion=[-0.15,0,0,0]"])
def test_behind_a_warp_it_is_counted_and_drawn_in_the_right_place(fovea, frames, tmp_path, warp):
    fovea("run", "in/2.png", f"--stage=warp:{warp}", "--output=warped.npy")
    y, x = np.argwhere(np.load(tmp_path / "warped.npy")[0] > 120).mean(0)
    fovea("run", "in/2.png", "--stage=threshold:value=100", "--stage=blobs",
          f"--stage=warp:input=source,{warp}",
          f"--stage=regions:hit=circle({x},{y},2),aside=circle({x - 7},{y},2)",
          "--stage=overlay:input=source,line_width=1", "--results=out.csv", "--output=drawn.npy")
    [line] = read_csv(tmp_path / "out.csv")
    assert (line["regions_hit_count"], line["regions_aside_count"]) == ("1", "0")
    assert float(line["regions_hit_mean"]) > 190
    assert sum(name.startswith("regions_") for name in line) == 6
    square = np.load(tmp_path / "drawn.npy")[0, 50:56, 97:103].astype(int)
    is_blue = square[..., 2] - square[..., 0] > 40
    assert is_blue[:2].any() and is_blue[4:].any(), "the outline of `hit`"


def test_a_recording_from_mid_stream_and_a_moved_region_replay(serve, fovea, backend):
    client = serve("--backend", backend, config="""
        [streams.main]
        source = "push:"
        stages = ["regions:pad=rect 0 2 9 9"]
        record = { path = "takes", start = false }""").connect()
    noise = np.random.default_rng(1).integers(0, 256, (7, 30, 70), np.uint8)

    def motion(frame_id):
        client.send(push=pictures.raw_frame(noise[frame_id], frame_id))
        return client.next("result").tables[0].columns[1].numbers[0]

    assert np.isnan(motion(0)) and motion(1) > 0
    client.request(start_recording={"stream": "main"})
    assert motion(2) > 0
    client.set_params("regions", pad={"text": "rect 0 12 9 9"})
    assert np.isnan(motion(3))
    assert motion(4) == abs(noise[4].astype(int) - noise[3])[12:21, :9].mean()
    path = client.request(stop_recording={"stream": "main"}).path
    verify = ("replay", path, "--verify", "--backend")
    assert "all 3 frames match exactly" in fovea(*verify, backend)[1]
    assert "all 3 frames match" in fovea(*verify, "opencl")[1]


def test_python_reads_values_outlines_and_the_daemons_csv(serve, fovea, frames, tmp_path):
    client = serve("--source=push:", "--stage=threshold", "--stage=blobs",
                   f"--stage=regions:{ARMS}").connect()
    client.send(push=pictures.raw_frame(frames[0], 0))
    result = client_library.Result.FromString(client.next("result").SerializeToString())
    assert client_library.value(result, "regions.left_arm.count") == 1
    assert list(client_library.value(result, "regions.right_arm.vertices"))[:4] == [70, 5, 125, 5]
    assert [name for name in client_library.table(result) if "left_arm" in name] == [
        "regions_left_arm_mean", "regions_left_arm_motion", "regions_left_arm_count"]
    fovea("run", "in", f"--stage=regions:{ARMS}", "--results=all.csv", "--record=all.mcap")
    assert_same(client_library.table(tmp_path / "all.mcap"), tmp_path / "all.csv")


def test_foxglove_gets_polygons_and_names(serve, connect):  # noqa: F811
    app = connect(serve(config=CONFIG))
    app.subscribe("/main/source/annotations")
    annotations = app.next("/main/source/annotations", lambda message: message["texts"])
    assert shapes(annotations, "LINE_LOOP")[0].tolist() == [[4, 6], [60, 6], [60, 66], [4, 66]]
    assert [text["text"] for text in annotations["texts"]] == ["left_arm", "right_arm"]


def test_the_viewer_draws_plots_and_edits_them(serve, tmp_path):
    daemon = serve(config=CONFIG.replace('"threshold:value=100", "blobs", ', ""))
    with viewer(f"{daemon.url}/#stream=main&map=gray&quality=full", tmp_path) as browser:
        assert all(picture["colored"] for picture in moving_pictures(browser, "main: source"))
        browser.text("section[aria-label='Mean level']", r"left_arm 4\d.*\s*right_arm 4\d")
        browser.enter("input[aria-label=left_arm]", "circle(1, 2)")
        browser.text("section[aria-label=regions]", "circle takes 3 numbers")
        browser.enter("input[aria-label=left_arm]", "circle(30, 30, 9)")
        daemon.connect().stream_info("main", lambda info: info.revision > 1)
