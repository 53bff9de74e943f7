"""`warp` as users meet it: calibration files, results in source pixels and in the plane's units."""

import json

import numpy as np
import pandas
import PIL.Image
import pytest

import pictures
from changes import call, change, streams
from fleet import Fleet
from monitoring import eventually
from test_python_package import connect_fixture  # noqa: F401
from viewer_page import open_stream, viewer

cv2 = pytest.importorskip("cv2")

SIZE = (320, 240)
CAMERA = np.array([[260, 0, 163.2], [0, 262, 118.7], [0, 0, 1]])
COEFFICIENTS = np.array([-0.28, 0.09, 0.002, -0.001, -0.01, 0.02, 0.01, 0.003, 1e-3, 2e-3, -1e-3,
                         5e-4])
FISHEYE = np.array([-0.03, 0.01, -0.004, 0.001])
TURN = cv2.Rodrigues(np.array([0.01, -0.02, 0.03]))[0]
PROJECTION = np.array([[230, 0, 158, -20.5], [0, 231, 121, 0], [0, 0, 1, 0]])
TEXTURE = cv2.GaussianBlur(pictures.noise(*SIZE[::-1]), (0, 0), 1.5)
PUSHED = """[streams.main]
source = "push:"
stages = [{type = "warp", calibration = "lens.yml"}]
"""


def save_as_opencv(path, distortion, names=("camera_matrix", "distortion_coefficients"), **more):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for name, value in {"image_width": SIZE[0], "image_height": SIZE[1], names[0]: CAMERA,
                        names[1]: distortion, **more}.items():
        storage.write(name, value)
    storage.release()


def ros_text(model, distortion):
    def matrix(name, values):
        rows = np.atleast_2d(values)
        data = ",\n         ".join(", ".join(map(str, row)) for row in rows)
        return f"{name}:\n  rows: {len(rows)}\n  cols: {rows.shape[1]}\n  data: [{data}]\n"

    return ("# Left camera\nimage_width: 320\nimage_height: 240\ncamera_name: narrow_stereo/left\n"
            + matrix("camera_matrix", CAMERA) + f"distortion_model: {model}\n"
            + matrix("distortion_coefficients", distortion) + matrix("rectification_matrix", TURN)
            + matrix("projection_matrix", PROJECTION))


def maps(distortion, turn=np.eye(3), projection=CAMERA, model=cv2):
    return model.initUndistortRectifyMap(CAMERA, distortion, turn, projection, SIZE, cv2.CV_32FC1)


def assert_remapped(image, *arguments, **options):
    x, y = maps(*arguments, **options)
    # On the edge, OpenCV's coarser positions show.
    inside = (x > 0) & (x < SIZE[0] - 1) & (y > 0) & (y < SIZE[1] - 1)
    expected = cv2.remap(TEXTURE, x, y, cv2.INTER_LINEAR).astype(float)
    pictures.assert_near(image[inside], expected[inside], 1)


def answer(client):
    client.send(push=pictures.raw_frame(TEXTURE, 0))
    return pictures.pixels(client.next_image())


@pytest.fixture
def warp(fovea, tmp_path):
    """warp(SETTINGS) is the stage's image of the texture."""
    PIL.Image.fromarray(TEXTURE).save(tmp_path / "in.png")

    def run(settings, status=0):
        _, err = fovea("run", "in.png", f"--stage=warp:{settings}", "--output", "out.npy",
                       "--overwrite", status=status)
        return err if status else np.load(tmp_path / "out.npy")[0]

    return run


@pytest.mark.parametrize("name, count", [("a.yml", 4), ("a.xml", 5), ("a.json", 8), ("a.yaml", 12)])
def test_calibrations_of_opencv(warp, tmp_path, name, count):
    file = tmp_path / name
    save_as_opencv(file, COEFFICIENTS[:count], ("cameraMatrix", "distCoeffs"))
    image = warp(f"calibration={name}")
    assert_remapped(image, COEFFICIENTS[:count])
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert np.array_equal(warp(f"calibration={name}"), image)


def test_fisheye_calibrations(warp, tmp_path):
    save_as_opencv(tmp_path / "said.xml", FISHEYE, fisheye_model=1)
    assert_remapped(warp("calibration=said.xml"), FISHEYE, model=cv2.fisheye)
    save_as_opencv(tmp_path / "unsaid.yml", FISHEYE, ("K", "D"))
    assert_remapped(warp("calibration=unsaid.yml,fisheye=true"), FISHEYE, model=cv2.fisheye)


@pytest.mark.parametrize("name, distortion, model", [
    ("plumb_bob", COEFFICIENTS[:5], cv2), ("rational_polynomial", COEFFICIENTS[:8], cv2),
    ("equidistant", FISHEYE, cv2.fisheye)], ids=["plumb_bob", "rational", "equidistant"])
def test_calibrations_of_ros(warp, tmp_path, name, distortion, model):
    (tmp_path / "ost.yaml").write_text(ros_text(name, distortion))
    assert_remapped(warp("calibration=ost.yaml"), distortion, TURN, PROJECTION, model)


def test_calibrations_that_python_has_dumped(warp, tmp_path):
    yaml = pytest.importorskip("yaml")
    entries = {"camera_matrix": CAMERA.tolist(), "dist_coeff": [COEFFICIENTS[:5].tolist()],
               "images": [{"corners": [1, 2], "name": "a.png"}, "b.png"], "note": None}
    for text in (yaml.safe_dump(entries), yaml.safe_dump(entries, default_flow_style=None),
                 json.dumps(entries), json.dumps(entries, indent=2)):
        (tmp_path / "lens.txt").write_text(text)
        assert_remapped(warp("calibration=lens.txt"), COEFFICIENTS[:5])


def test_a_wrong_calibration_is_explained(warp, tmp_path):
    good = ros_text("plumb_bob", COEFFICIENTS[:5])
    for text, words in (("", "no camera_matrix"), (good[:200], "not YAML"),
                        (good.replace("320", "640", 1), "640x240 frames"),
                        (good.replace("plumb_bob", "omni"), '"omni"'),
                        (ros_text("plumb_bob", COEFFICIENTS[:3]), "3 distortion coefficients"),
                        (good.replace("260.0", ".nan"), "only numbers"),
                        ("a: " + "[" * 500_000, "too many entries"),
                        ('<?xml version="1.0"?>\n<opencv_storage><a b=', "does not end")):
        (tmp_path / "lens.yml").write_text(text)
        assert words in warp("calibration=lens.yml", status=2)
    assert "No such file" in warp("calibration=none.yml", status=2)
    np.savez(tmp_path / "lens.npz", mtx=CAMERA, dist=COEFFICIENTS[:5])
    assert "save it as YAML, XML or JSON" in warp("calibration=lens.npz", status=2)


def test_a_matrix_may_be_written_in_rows(warp):
    shifted = warp("matrix=[[1,0,3],[0,1,2],[0,0,1]]")
    assert np.array_equal(shifted[2:, 3:], TEXTURE[:-2, :-3])


@pytest.mark.parametrize("settings", [
    "flip=horizontal", "rotate=90", "rotate=-33", "calibration=lens.yml",
    "matrix=[1.1,0.1,-20,0.02,1.2,-30,0.0002,0.0001,1]"])
def test_a_pupil_and_its_marks_stay_in_place(fovea, tmp_path, settings):
    save_as_opencv(tmp_path / "lens.yml", COEFFICIENTS[:5])
    fovea("run", "synthetic:eye?width=320&height=240&frames=3", f"--stage=warp:{settings}",
          "--stage=pupil", "--stage=overlay", "--results", "out.csv", "--output", "out.npy")
    row = pandas.read_csv(tmp_path / "out.csv").iloc[-1]
    for column in ("x", "y", "a", "b"):
        assert row[f"pupil_{column}"] == pytest.approx(row[f"truth_pupil_{column}"], abs=0.4)
    assert row.reflection_1_radius > 0
    marked = np.load(tmp_path / "out.npy")[-1].astype(int)
    x, y = round(row.pupil_plane_x), round(row.pupil_plane_y)
    assert np.ptp(marked[y, x]) > 50, "the cross lies where the image shows the pupil"


def test_spots_in_the_units_of_an_arena(fovea, tmp_path):
    corners = np.float32([[50, 30], [280, 45], [300, 220], [25, 200]])
    arena_mm = np.float32([[0, 0], [600, 0], [600, 400], [0, 400]])
    to_mm = cv2.getPerspectiveTransform(corners, arena_mm)
    fovea("run", "synthetic:spots?width=320&height=240&frames=1&count=12",
          f"--stage=warp:corners={corners.tolist()},width=300,height=200,pixel_size=2,unit=mm",
          "--stage=spots", "--stage=calc:cm=spots.plane_x / 10", "--results", "out.csv",
          "--record", "out.mcap")
    table = pandas.read_csv(tmp_path / "out.csv")
    assert len(table) > 3
    expected = cv2.perspectiveTransform(table[["spot_x", "spot_y"]].to_numpy()[None], to_mm)[0]
    assert np.allclose(table[["spot_plane_x", "spot_plane_y"]], expected, atol=1e-3)
    assert table.calc_cm[0] == pytest.approx(expected[0, 0] / 10, abs=1e-3)
    fovea("replay", "out.mcap", "--results", "out.jsonl")
    rows = json.loads((tmp_path / "out.jsonl").read_text())["stages"]["spots"]["rows"]
    assert np.allclose([row["plane_radius"] for row in rows], table.spot_plane_radius)


def test_a_recording_needs_no_file(fovea, tmp_path):
    save_as_opencv(tmp_path / "lens.yml", COEFFICIENTS[:5])
    fovea("run", "synthetic:eye?width=320&height=240&frames=5", "--record", "eye.mcap",
          "--stage=warp:calibration=lens.yml", "--stage=pupil")
    (tmp_path / "lens.yml").unlink()
    fovea("replay", "eye.mcap", "--verify")


def test_a_saved_calibration_is_taken_on_unless_it_is_wrong(serve, tmp_path):
    file = tmp_path / "lens.yml"
    save_as_opencv(file, COEFFICIENTS[:5])
    daemon = serve(config=PUSHED)
    client = daemon.connect()
    client.subscribe_images()
    assert not client.set_params("warp", pixel_size={"number": 3}).error
    assert_remapped(answer(client), COEFFICIENTS[:5])

    file.write_text("camera_matrix: [1, 2")
    client.stream_info("main", lambda info: "the old version keeps running" in info.reason)
    assert_remapped(answer(client), COEFFICIENTS[:5])
    save_as_opencv(file, COEFFICIENTS[:4] / 2)
    client.stream_info("main", lambda info: info.revision == 3 and not info.reason)
    assert call(daemon, "POST", "/api/reload")[0] == 200
    assert_remapped(answer(client), COEFFICIENTS[:4] / 2)

    assert not client.set_params("warp", calibration={"text": ""}).error
    assert np.array_equal(answer(client), TEXTURE)


def test_clients_name_only_calibrations_that_are_allowed(serve, tmp_path):
    (tmp_path / "open").mkdir()
    for name in ("lens.yml", "other.yml", "open/lens.yml"):
        save_as_opencv(tmp_path / name, COEFFICIENTS[:5])
    daemon = serve(config=PUSHED + '[api]\nread_paths = ["open"]\n')
    client = daemon.connect()
    for path in ("other.yml", "none.yml"):
        assert "[api]" in client.set_params("warp", calibration={"text": path}).error
        body = {"source": "push:", "stages": [{"type": "warp", "calibration": path}]}
        assert call(daemon, "PUT", "/api/streams/new", body)[0] == 403
    assert not client.set_params("warp", calibration={"text": "open/lens.yml"}).error
    change(daemon, "PUT", "new", {"source": "push:", "stages": ["warp:calibration=open/lens.yml"]})
    params = streams(daemon)["new"]["stages"][0]["params"]
    assert params["camera_matrix"]["list"]["values"] == CAMERA.ravel().tolist()


@pytest.mark.parametrize("distortion, model", [(COEFFICIENTS, cv2), (FISHEYE, cv2.fisheye)],
                         ids=["usual", "fisheye"])
def test_python_finds_an_images_points_in_the_source(serve, connect, tmp_path, distortion, model):
    save_as_opencv(tmp_path / "lens.yml", distortion, fisheye_model=int(model is not cv2))
    daemon = serve(config=PUSHED.replace("push:", "synthetic:eye?width=320&height=240"))
    image = next(iter(connect(daemon).images("main")))
    points = np.stack(np.meshgrid(*map(np.arange, SIZE)), axis=-1)
    assert np.allclose(image.to_source(points), np.dstack(maps(distortion, model=model)), atol=1e-3)


def test_the_viewer_draws_and_points_through_a_lens_and_a_turn(serve, tmp_path):
    save_as_opencv(tmp_path / "lens.yml", COEFFICIENTS[:5] * 1.5)
    daemon = serve(config="""[streams.main]
source = "push:"
stages = ["warp:calibration=lens.yml", "warp:name=turned,rotate=90", "pupil"]
""")
    client = daemon.connect()
    with viewer(f"{daemon.url}/#quality=full", tmp_path) as browser:
        frame = pictures.raw_frame(pictures.dark_disc(*SIZE, 265, 170, 12), 0)
        client.send(push=frame)
        open_stream(browser, "main")
        browser.click(".strip a[data-output=turned]")

        def is_marked():
            client.send(push=frame)
            found = browser.evaluate("measure('main: turned')")
            return found["lit"] > 100 and found["pupil"][0] is not None and found

        found = eventually(is_marked)
        assert found["pupil"] == pytest.approx(found["disc"], abs=3)

        height = browser.evaluate(f"{browser.find('.panes canvas')}.clientHeight")
        browser.press("r")
        browser.drag(".panes canvas", -height / 8, height / 4)
        info = client.stream_info("main", lambda info: info.stages[2].params["roi_x"].integer)
    sides = [info.stages[2].params[f"roi_{side}"].integer for side in ("x", "y", "width", "height")]
    assert sides == pytest.approx([80, 160, 40, 80], abs=1)


def test_the_fleet_needs_no_file(binary, nats, tmp_path):
    save_as_opencv(tmp_path / "lens.yml", COEFFICIENTS[:5])
    with Fleet(binary, tmp_path, nats().url) as fleet:
        fleet.apply(PUSHED.replace("push:", "synthetic:eye?width=320&height=240"))
        (tmp_path / "lens.yml").unlink()
        node = fleet.add("one")
        fleet.settled(1)
        params = streams(node)["main"]["stages"][0]["params"]
    assert params["distortion"]["list"]["values"] == COEFFICIENTS[:5].tolist()
