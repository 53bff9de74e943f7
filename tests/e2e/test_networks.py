"""The onnx stage's results, beside those of a script on ONNX Runtime's Python binding."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pytest

from network_reference import infer, letterbox, nchw, softmax, suppressed_boxes, yolox_rows
from onnx_models import Model, identity_model

Run = Callable[..., dict[str, Any]]
BOX_COLUMNS = ["x", "y", "width", "height", "class", "score"]


def noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(shape).integers(0, 256, shape, dtype=np.uint8)


def read_rgb(path: Path) -> np.ndarray:
    return cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB)


def columns(table: dict[str, Any], names: list[str]) -> np.ndarray:
    return np.array([[row[name] for name in names] for row in table["rows"]], float)


def assert_same_boxes(table: dict[str, Any], expected: np.ndarray) -> None:
    found = columns(table, BOX_COLUMNS)
    assert found.shape == expected.shape
    differences = np.abs(found[:, None] - expected[None]) / (1, 1, 1, 1, 0.5, 0.01)
    assert differences.max(2).min(0).max() <= 1


@pytest.fixture
def run(fovea, tmp_path, backend, onnx_runtime) -> Run:
    """run(FRAME, *SPECS) gives each stage's tables, and the last one's image as "image"."""

    def run_stages(frame: np.ndarray, *specs: str) -> dict[str, Any]:
        cv2.imwrite(str(tmp_path / "in.png"), frame[..., ::-1] if frame.ndim == 3 else frame)
        fovea("run", "in.png", "--backend", backend, "--overwrite", "--results=r.jsonl",
              "--output=out.npy", *(f"--stage={spec}" for spec in specs))
        stages = json.loads((tmp_path / "r.jsonl").read_text()).get("stages", {})
        return {**stages, "image": np.load(tmp_path / "out.npy")[0]}

    return run_stages


@pytest.mark.parametrize("shape, dtype, settings, metadata, size", [
    ([1, 3, 20, 28], np.float32, "", {}, (28, 20)),
    (["n", 20, 28, 3], np.float16, "", {}, (28, 20)),
    ([1, 20, 28, 3], np.uint8, "", {}, (28, 20)),
    ([3, 20, 28], np.float32, "", {}, (28, 20)),
    ([4, 3, 20, 28], np.float32, "", {}, (28, 20)),
    (["n", 3, "h", "w"], np.float32, "", {}, (75, 50)),
    (["n", 3, "h", "w"], np.float32, "", {"imgsz": "[32, 64]"}, (64, 32)),
    (["n", "h", "w", 3], np.float32, ",width=30", {}, (30, 20)),
])
def test_the_model_decides_its_input(run, tmp_path, shape, dtype, settings, metadata, size):
    identity_model(shape, dtype).save(tmp_path / "m.onnx", **metadata)
    frame = noise(50, 75, 3)
    made = run(frame, f"onnx:model=m.onnx{settings}")["image"]
    levels = made if dtype == np.uint8 else made * 255
    assert np.abs(levels - cv2.resize(frame, size)).max() < 0.1


def test_a_model_that_needs_round_sizes_gets_them(run, tmp_path):
    model = Model([1, 1, "h", "w"])
    half = model.node("MaxPool", model.input, kernel_shape=[32, 32], strides=[32, 32])
    back = model.node("Resize", half, "", np.float32([1, 1, 32, 32]))
    model.output(model.node("Min", model.input, back))
    model.save(tmp_path / "m.onnx")
    frame = noise(50, 75)
    made = run(frame, "onnx:model=m.onnx")["image"]
    assert np.abs(made * 255 - cv2.resize(frame, (96, 64))).max() < 0.01


def test_an_output_is_chosen_by_its_name(run, tmp_path):
    model = Model([1, 1, 20, 28])
    model.output(model.input, name="494")
    model.output(model.node("Neg", model.input), name="495")
    model.save(tmp_path / "m.onnx")
    frame = noise(20, 28)
    assert np.array_equal(run(frame, "onnx:model=m.onnx,scale=1,output=495")["image"], -1.0 * frame)


def test_a_normalised_classifier(run, tmp_path):
    model = Model([1, 3, 16, 16])
    weights = np.random.default_rng(1).normal(0, 0.05, (768, 7)).astype(np.float32)
    model.output(model.node("MatMul", model.node("Flatten", model.input), weights))
    path = model.save(tmp_path / "m.onnx", names=repr(dict(enumerate("abcdefg"))))
    frame = noise(45, 61, 3)
    mean, std = [0.4, 0.45, 0.5], [0.2, 0.25, 0.3]
    scores = softmax(infer(path, nchw((cv2.resize(frame, (16, 16))[..., ::-1] / 255 - mean) / std)))
    spec = f"onnx:model=m.onnx,decode=classes,channels=bgr,mean={mean},std={std}"
    best = run(frame, spec)["onnx"]
    assert (best["class"], best["label"]) == (scores.argmax(), "abcdefg"[scores.argmax()])
    assert best["score"] == pytest.approx(scores.max(), abs=0.002)


def test_blobs_read_a_mask_in_source_pixels(run, tmp_path):
    model = Model([1, 1, 60, 80])
    model.output(model.node("Sigmoid", model.node("Sub", model.input, np.float32([0.5]))))
    model.save(tmp_path / "m.onnx")
    frame = np.zeros((200, 260), np.uint8)
    frame[60:100, 120:180] = 255
    blobs = run(frame, "crop:x=20,y=20,width=160,height=120", "onnx:model=m.onnx,image=mask",
                "blobs")["blobs"]
    assert columns(blobs, ["x", "y", "area"]).tolist() == [[149.5, 79.5, 2400]]


def test_keypoints_have_names_and_lie_between_cells(run, tmp_path):
    model = Model([1, 3, "h", "w"])
    model.output(model.node("AveragePool", model.input, kernel_shape=[4, 4], strides=[4, 4]))
    model.save(tmp_path / "m.onnx")
    truth = np.array([(30.3, 41.7), (101.5, 20.2), (66.9, 70.4)])
    y, x = np.mgrid[:96, :128]
    frame = np.dstack([250 * np.exp(-((x - a) ** 2 + (y - b) ** 2) / 128) for a, b in truth])
    found = run(np.rint(frame).astype(np.uint8),
                'onnx:name=pose,model=m.onnx,decode=keypoints,labels=["nose", "ear", "tail"]',
                "calc:length=pose.ear.x - pose.nose.x")
    assert [row["label"] for row in found["pose"]["rows"]] == ["nose", "ear", "tail"]
    assert np.abs(columns(found["pose"], ["x", "y"]) - truth).max() < 0.2
    assert found["calc"]["length"] == pytest.approx(71.2, abs=0.4)


@pytest.mark.parametrize("layout", ["v5", "v8"])
def test_a_detector_whose_scores_follow_the_picture(run, tmp_path, layout):
    """Each cell of 8 pixels proposes a box, and its colours are the scores of three classes."""
    rng = np.random.default_rng(2)
    centres = np.mgrid[:12, :20][::-1].reshape(2, -1) * 8 + 4
    boxes = np.vstack([centres, rng.uniform(10, 30, (2, 240))])[None].astype(np.float32)
    model = Model([1, 3, 96, 160])
    cells = model.node("AveragePool", model.input, kernel_shape=[8, 8], strides=[8, 8])
    scores = model.node("Pow", model.node("Reshape", cells, np.int64([1, 3, -1])), np.float32([3]))
    objectness = [rng.uniform(0.7, 1, (1, 1, 240)).astype(np.float32)] * (layout == "v5")
    output = model.node("Concat", boxes, *objectness, scores, axis=1)
    model.output(model.node("Transpose", output, perm=[0, 2, 1]) if layout == "v5" else output)
    path = model.save(tmp_path / "m.onnx")

    frame = cv2.resize(noise(5, 9, 3), (341, 173), interpolation=cv2.INTER_CUBIC)
    placed = letterbox(frame, 160, 96, centred=True)
    rows = infer(path, nchw(placed.picture) / np.float32(255))[0]
    rows = rows if layout == "v5" else rows.T
    by_class = rows[:, -3:] * (rows[:, 4:5] if layout == "v5" else 1)
    expected = suppressed_boxes(rows[:, :4], by_class, placed)
    assert len(expected) > 20
    assert_same_boxes(run(frame, "onnx:model=m.onnx,decode=yolo")["onnx"], expected)


@pytest.mark.parametrize("size", [None, (1920, 1080)])
def test_yolox_nano(run, data_dir, size):
    path, frame = data_dir / "models/yolox_nano.onnx", read_rgb(data_dir / "models/yolox_dog.jpg")
    frame = cv2.resize(frame, size) if size else frame
    placed = letterbox(frame[..., ::-1], 416, 416, centred=False)
    rows = yolox_rows(infer(path, nchw(placed.picture)), 416)
    expected = suppressed_boxes(rows[:, :4], rows[:, 4:5] * rows[:, 5:], placed)
    dog, bicycle = 16, 1
    assert {dog, bicycle} <= set(expected[:, 4])
    assert_same_boxes(run(frame, f"onnx:model={path},decode=yolox,channels=bgr,scale=1")["onnx"],
                      expected)


def test_yolox_with_the_default_scale_gets_advice(fovea, data_dir):
    stage = f"--stage=onnx:model={data_dir}/models/yolox_nano.onnx,decode=yolox"
    command = "run", data_dir / "models/yolox_dog.jpg", "--backend=cpu", "--results=-"
    assert "scale = 1" in fovea(*command, stage)[1]
    assert "scale = 1" not in fovea(*command, stage + ",channels=bgr,scale=1")[1]


def test_mnist(run, data_dir):
    path = data_dir / "models/mnist.onnx"
    frame = cv2.imread(str(data_dir / "models/mnist_7.jpg"), cv2.IMREAD_GRAYSCALE)
    scores = softmax(infer(path, nchw(cv2.resize(frame, (28, 28)) / 255)))
    best = run(frame, f"onnx:model={path},decode=classes")["onnx"]
    assert best["class"] == scores.argmax() == 7
    assert best["score"] == pytest.approx(scores.max(), abs=0.01)


def test_the_overlay_names_keypoints_from_a_list_of_bare_words(run, tmp_path):
    identity_model([1, 3, 96, 128]).save(tmp_path / "m.onnx")
    frame = np.zeros((96, 128, 3), np.uint8)
    frame[60, 40, 0] = 255
    found = run(frame, "onnx:model=m.onnx,decode=keypoints,labels=[nose,left ear,3]", "overlay")
    assert [row["label"] for row in found["onnx"]["rows"]] == ["nose", "left ear", "3"]
    rows, drawn = np.nonzero(found["image"][..., 1])
    assert rows.min() < 50 and drawn.max() > 52, "the name lies above the cross"


@pytest.mark.parametrize("comparison, status, words", [
    ("Greater", 2, "number of the model's boxes changes"), ("Less", 1, "changes with the picture")])
def test_a_changing_number_of_boxes_is_explained(fovea, tmp_path, onnx_runtime, comparison, status,
                                                 words):
    model = Model([1, 3, 8, 8])
    levels = model.node("Reshape", model.input, np.int64([-1]))
    places = model.node("NonZero", model.node(comparison, levels, np.float32([0.5])))
    rows = model.node("Reshape", model.cast(places, np.float32), np.int64([1, -1, 1]))
    model.output(model.node("Mul", rows, np.zeros(6, np.float32)), [1, "boxes", 6])
    model.save(tmp_path / "m.onnx")
    cv2.imwrite(str(tmp_path / "frame.png"), noise(8, 8, 3))
    err = fovea("run", "frame.png", "--stage", "onnx:model=m.onnx,decode=yolo", status=status)[1]
    assert words in err
