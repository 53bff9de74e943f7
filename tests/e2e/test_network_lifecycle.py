"""A model's file: mistakes, reloading, who may name one, recordings, the fleet and the viewer."""

import csv
import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import pictures
from changes import call, change, streams
from fleet import Fleet, config_of
from monitoring import eventually
from onnx_models import Model, constant_model, identity_model
from protocol import pb
from test_user_code import ALLOW_CODE, answer, set_stages, stage
from viewer_page import copied_toml, viewer

FRAME = pictures.noise(24, 40)
SHAPE = [1, 1, 24, 40]
PUSHED = """[streams.main]
source = "push:"
stages = [{ type = "onnx", model = "m.onnx", scale = 1, activation = "none" }]
"""
SCENE = "synthetic:bars?frames=4&width=64&height=48"

pytestmark = pytest.mark.usefixtures("onnx_runtime")


def save_gain(path: Path, gain: float) -> Path:
    model = Model(SHAPE)
    model.output(model.node("Mul", model.input, np.float32([gain])), SHAPE)
    return model.save(path)


def save_detector(path: Path, x: float = 20, **metadata: str) -> Path:
    """It finds one box of each of two classes, in the layout of YOLOv8."""
    output = np.zeros((1, 6, 84), np.float32)
    output[0, :, 0], output[0, :, 1] = (x, 30, 16, 12, 0.9, 0), (44, 40, 10, 10, 0, 0.6)
    return constant_model([1, 3, 64, 64], {"output0": output}).save(path, **metadata)


def gain_of(client) -> float:
    return round(float(answer(client, FRAME).sum() / FRAME.sum()), 3)


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.mark.parametrize("shape, settings, words", [
    ([1, 3, 8, 16], 'decode = "yolo"', "outputs: 'output' float32 [1, 3, 8, 16]"),
    ([1, 3, 8, 16], "width = 32", "'width' is 32, but the model's width is fixed at 16"),
    ([1, 3, 8, 16], 'layout = "nhwc"', "1 or 3 channels"),
    ([1, 3, 8, 16], 'output = "outptu"', "did you mean 'output'"),
    ([1, 1, 8, 16], "mean = [1, 2, 3]", "'mean' has 3 numbers"),
    (["batch", 5, 8, 16], "", "inputs: 'input' float32 [?, 5, 8, 16]"),
    ([1, 784], "", "must be an image"),
])
def test_check_shows_what_the_model_has(fovea, tmp_path, shape, settings, words):
    (tmp_path / "rig").mkdir()
    identity_model(shape).save(tmp_path / "rig/m.onnx")
    (tmp_path / "rig/c.toml").write_text(
        '[streams.main]\nsource = "push:"\n[[streams.main.stages]]\ntype = "onnx"\n'
        f'model = "m.onnx"\n{settings}\n')
    err = fovea("check", "rig/c.toml", status=2)[1]
    assert words in err and "c.toml:5" in err and "inputs: 'input' float32 [" in err


def test_a_missing_or_wrong_file_is_explained(fovea, tmp_path):
    (tmp_path / "weights.pt").write_bytes(b"PK\x03\x04" + bytes(100))
    for spec, words in (("onnx", "give the path of an .onnx file"),
                        ("onnx:model=gone.onnx", "gone.onnx"),
                        ("onnx:model=weights.pt", "weights.pt")):
        assert words in fovea("run", SCENE, "--stage", spec, status=2)[1]


def test_a_saved_model_is_taken_on_unless_it_is_wrong(serve, tmp_path, backend):
    file = save_gain(tmp_path / "m.onnx", 2)
    daemon = serve("--backend", backend, config=PUSHED)
    client = daemon.connect()
    client.subscribe_images()
    assert gain_of(client) == 2

    whole = save_gain(tmp_path / "m.new", 3).read_bytes()
    for words, spoil in (("m.onnx", lambda: file.write_bytes(whole[:len(whole) // 2])),
                         ("[1, 784]", lambda: identity_model([1, 784]).save(file)),
                         ("No such file", file.unlink)):
        spoil()
        info = client.stream_info("main", lambda info: words in info.reason)
        assert info.revision == 1 and "the old version keeps running" in info.reason
        assert gain_of(client) == 2

    # Other changes need no file.
    call(daemon, "POST", "/api/reload")
    assert gain_of(client) == 2
    assert not client.set_params("onnx", scale={"number": 5}).error
    assert gain_of(client) == 10
    assert "outputs: 'output'" in client.set_params("onnx", decode={"text": "yolo"}).error
    kept = {"type": "onnx", "model": "m.onnx", "activation": "none", "std": 2}
    assert change(daemon, "PATCH", "main", {"stages": [kept]}) == {"changed": ["main"]}
    assert gain_of(client) == 5
    assert change(daemon, "PATCH", "main", {"queue_frames": 6}) == {"restarted": ["main"]}
    client.stream_info("main", lambda info: info.restarts == 1 and "m.onnx" in info.reason)
    assert gain_of(client) == 5

    (tmp_path / "m.new").rename(file)
    info = client.stream_info("main", lambda info: info.restarts == 1 and not info.reason)
    assert info.stages[0].params["sha256"].text == sha256(file)
    assert gain_of(client) == 7.5
    assert call(daemon, "POST", "/api/reload")[0] == 200
    assert gain_of(client) == 7.5


def test_saved_weights_are_taken_on(serve, tmp_path):
    model = Model(SHAPE)
    model.output(model.node("Mul", model.input, model.weight(np.float32([2]), "gain.bin")), SHAPE)
    model.save(tmp_path / "m.onnx")
    (tmp_path / "gain.bin").write_bytes(np.float32(2).tobytes())
    client = serve(config=PUSHED).connect()
    client.subscribe_images()
    assert gain_of(client) == 2
    (tmp_path / "gain.bin").write_bytes(np.float32(4).tobytes())
    client.stream_info("main", lambda info: info.revision == 2)
    assert gain_of(client) == 4


def test_a_stream_starts_once_its_model_is_there(serve, tmp_path):
    daemon = serve(config=PUSHED + '[streams.other]\nsource = "synthetic:eye?fps=5"')
    assert "m.onnx" in streams(daemon)["main"]["reason"]
    eventually(lambda: streams(daemon)["other"]["state"] == "STREAM_STATE_RUNNING")
    save_gain(tmp_path / "m.onnx", 2)
    eventually(lambda: streams(daemon)["main"]["stages"])
    client = daemon.connect()
    client.subscribe_images()
    assert gain_of(client) == 2


def test_clients_name_no_model_by_default(serve, tmp_path):
    file, other = save_gain(tmp_path / "m.onnx", 2), save_gain(tmp_path / "other.onnx", 3)
    daemon = serve(config=PUSHED + '[api]\nread_paths = ["."]')
    client = daemon.connect()
    for refusal in (client.set_params("onnx", model={"text": str(other)}).error,
                    client.set_params("onnx", model={"text": ""}).error,
                    set_stages(client, stage("onnx", model=str(other), sha256=sha256(file)))):
        assert "allow_code" in refusal
    for method, name, spec in (("PATCH", "main", "onnx:model=other.onnx"),
                               ("PUT", "new", "onnx:model=m.onnx"),
                               ("PUT", "new", "onnx:model=missing.onnx")):
        status, text = call(daemon, method, f"/api/streams/{name}",
                            {"source": "push:", "stages": [spec]})
        assert status == 403 and "allow_code" in text

    assert not client.set_params("onnx", sha256={"text": "0" * 64}).error
    info = client.stream_info("main", lambda info: info.revision == 2)
    assert info.stages[0].params["sha256"].text == sha256(file)
    assert not set_stages(client, stage("gray"), *info.stages)
    client.subscribe_images()
    assert gain_of(client) == 2


def test_with_allow_code_the_path_stays_guarded(serve, tmp_path):
    (tmp_path / "open").mkdir()
    for gain, name in enumerate(("m.onnx", "closed.onnx", "open/m.onnx"), 1):
        save_gain(tmp_path / name, gain)
    (tmp_path / "open/link.onnx").symlink_to(tmp_path / "closed.onnx")
    client = serve(config=PUSHED + ALLOW_CODE + 'read_paths = ["open"]').connect()
    for name in ("closed.onnx", "open/link.onnx"):
        assert "read_paths" in client.set_params("onnx", model={"text": name}).error
    assert not client.set_params("onnx", model={"text": "open/m.onnx"}).error
    client.subscribe_images()
    assert gain_of(client) == 3


def test_a_node_holds_the_fleets_models_to_its_limits(binary, nats, tmp_path):
    save_gain(tmp_path / "m.onnx", 2)
    with Fleet(binary, tmp_path, nats().url) as fleet:
        fleet.add("strict")
        fleet.apply(config_of(["net"], 'stages = ["onnx:model=m.onnx"]'))
        fleet.why_not("net", "allow_code")
        node = fleet.add("open", ALLOW_CODE + 'read_paths = ["m.onnx"]')
        fleet.settled(1, ["open"])
        assert node.connect().streams["net"].stages[0].params["sha256"] == pb.Value(
            text=sha256(tmp_path / "m.onnx"))


def test_a_recording_replays_only_with_its_own_model(fovea, tmp_path, backend):
    file = save_detector(tmp_path / "m.onnx", names="{0: 'cat', 1: 'dog'}")
    recorded = sha256(file)
    (tmp_path / "sent").mkdir()
    shutil.copy(file, tmp_path / "sent")
    fovea("run", SCENE, "--stage=onnx:model=m.onnx,decode=yolo", "--stage=overlay",
          "--record", "sent/take.mcap")
    fovea("replay", "sent/take.mcap", "--verify", "--backend", backend)

    save_detector(file, x=30)
    err = fovea("replay", "sent/take.mcap", status=2)[1]
    assert "another model" in err and recorded in err and sha256(file) in err
    fovea("replay", "sent/take.mcap", "--stage=onnx:model=m.onnx,decode=yolo")
    file.unlink()
    assert "is gone" in fovea("replay", "sent/take.mcap", status=2)[1]
    fovea("replay", "sent/take.mcap", "--verify", "--allow-code")
    save_detector(tmp_path / "sent/m.onnx", x=30)
    assert recorded in fovea("replay", "sent/take.mcap", "--allow-code", status=2)[1]


@pytest.mark.parametrize("names, settings, labels", [
    (repr({0: "tench, Tinca", 1: "it's \"so\"\xa0!"}), "", ["tench, Tinca", "it's \"so\"\xa0!"]),
    (json.dumps({"1": "b\N{MOUSE}", "0": "=Ä"}), "", ["=Ä", "b\N{MOUSE}"]),
    ("['007', '1e5']", "", ["007", "1e5"]),
    ("{0: 'a', 1: 'b'}", ',labels=["x, y", "<b>"]', ["x, y", "<b>"]),
    ("{0: 'a', 1: 'b'}", ',labels="x, y"', ["x", "y"]),
])
def test_labels_stay_text(fovea, tmp_path, names, settings, labels):
    save_detector(tmp_path / "m.onnx", names=names)
    for results in ("r.jsonl", "{stage}.csv"):
        fovea("run", SCENE, f"--stage=onnx:model=m.onnx,decode=yolo{settings}",
              "--results", results)
    first = json.loads((tmp_path / "r.jsonl").read_text().split("\n")[0])
    assert [row["label"] for row in first["stages"]["onnx"]["rows"]] == labels
    with open(tmp_path / "onnx.csv", newline="") as file:
        cells = [row["label"] for row in csv.DictReader(file)][:2]
    assert cells == ["'" + label if label.startswith("=") else label for label in labels]


def test_later_stages_read_the_boxes(fovea, tmp_path):
    save_detector(tmp_path / "m.onnx")
    (tmp_path / "c.toml").write_text(f"""[streams.main]
source = "{SCENE}"
stages = [
  {{ type = "onnx", name = "net", model = "m.onnx", decode = "yolo" }},
  {{ type = "regions", left = "rect(0, 0, 32, 48)" }},
  {{ type = "calc", area = "net[0].width * net[0].height" }},
  {{ type = "trigger", when = "net.count == 2 && net.score > 0.8" }},
]""")
    fovea("run", SCENE, "--config", "c.toml", "--results", "r.jsonl")
    last = json.loads((tmp_path / "r.jsonl").read_text().splitlines()[-1])["stages"]
    assert [row["id"] for row in last["net"]["rows"]] == [1, 2]
    assert last["regions"]["left"]["count"] == 1
    assert last["calc"]["area"] == 16 * 12 and last["trigger"]["active"]


def test_the_viewer_adds_a_network_and_exports_it(serve, fovea, tmp_path):
    save_detector(tmp_path / "m.onnx", names="{0: '<img src=x>', 1: 'dog'}")
    daemon = serve(config=config_of(["main"]) + ALLOW_CODE + 'read_paths = ["."]')
    with viewer(f"{daemon.url}/#stream=main", tmp_path) as browser:
        browser.choose("[aria-label='Type of stage']", "onnx")
        browser.enter("[aria-label='model of the new stage']", "m.onnx")
        browser.choose("[aria-label='decode of the new stage']", "yolo")
        browser.click("[aria-label=Add]")
        browser.find("[aria-label=onnx] [aria-label=score_min]")
        toml = copied_toml(browser)
        assert not browser.evaluate("!!document.querySelector('[aria-label=sha256], [src=x]')")
    assert "yolo" in toml and "sha256" not in toml and "dog" not in toml
    (tmp_path / "copied.toml").write_text(toml)
    fovea("check", "copied.toml")


def test_tuning_is_saved_without_the_models_hash(serve, tmp_path):
    file = save_gain(tmp_path / "m.onnx", 2)
    daemon = serve(config=PUSHED)
    client = daemon.connect()
    assert not client.set_params("onnx", scale={"number": 5}).error
    save_gain(file, 3)
    client.stream_info("main", lambda info: info.revision == 3)
    status, saved = call(daemon, "POST", "/api/streams/main/save")
    assert status == 200 and "onnx.scale" in str(saved) and "sha256" not in str(saved)
    assert daemon.stop() == 0

    save_gain(file, 4)
    client = serve(tmp_path / "config0.toml").connect()
    client.subscribe_images()
    assert gain_of(client) == 20
