"""What the decoders of maps learn from a model's graph, and keypoints by their names."""

import math
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pytest

from onnx_models import Model, constant_model
from test_python_package import fovea
from test_python_recordings import record

pytestmark = pytest.mark.usefixtures("onnx_runtime")


def result_of(binary: Path, model: Model, folder: Path, frame: np.ndarray, settings: str,
              *stages: str) -> Any:
    cv2.imwrite(str(folder / "in.png"), frame[..., ::-1])
    onnx = f"onnx:model={model.save(folder / 'm.onnx')},{settings}"
    return next(iter(fovea.load_results(
        record(binary, folder / "r.mcap", folder / "in.png", onnx, *stages))))


@pytest.mark.parametrize("ending, score", [
    # The logits of a red picture look like probabilities.
    ("Identity", math.e / (math.e + 2)),
    ("Softmax", math.e / (math.e + 2)),
    ("LogSoftmax", math.e / (math.e + 2)),
    ("Sigmoid", math.e / (math.e + 1)),
    ("Div", math.e / (math.e + 2)),
])
def test_scores_become_probabilities_once(binary, tmp_path, ending, score):
    model = Model([1, 3, 4, 4])
    means = model.node("Flatten", model.node("GlobalAveragePool", model.input))
    powers = model.node("Exp", means)
    inputs = [powers, model.node("ReduceSum", powers)] if ending == "Div" else [means]
    model.output(model.node(ending, *inputs))
    result = result_of(binary, model, tmp_path, np.full((4, 4, 3), (255, 0, 0), np.uint8),
                       "decode=classes", "calc:next=onnx.class + 1")
    assert fovea.value(result, "onnx.score") == pytest.approx(score, abs=1e-5)
    assert fovea.value(result, "calc.next") == 1


@pytest.mark.parametrize("before", ["Identity", "Softmax"])
def test_a_last_linear_layer_gives_logits_unless_it_follows_a_softmax(binary, tmp_path, before):
    model = Model([1, 3, 4, 4])
    means = model.node("Flatten", model.node("GlobalAveragePool", model.input))
    model.output(model.node("MatMul", model.node(before, means), np.eye(3, dtype=np.float32)))
    result = result_of(binary, model, tmp_path, np.full((4, 4, 3), (255, 0, 0), np.uint8),
                       "decode=classes")
    assert fovea.value(result, "onnx.score") == pytest.approx(math.e / (math.e + 2), abs=1e-5)


@pytest.mark.parametrize("ending", ["Softmax", "ArgMax", "int32", "Greater"])
def test_blobs_read_a_segmentation_through_the_letterbox(binary, tmp_path, ending):
    model = Model([1, 3, 32, 32])
    classes = model.node("ArgMax", model.input, axis=1, keepdims=0)
    output, dtype = {"Softmax": (model.node("Softmax", model.input, axis=1), "float32"),
                     "ArgMax": (classes, "int64"),
                     "int32": (model.cast(classes, "int32"), "int32"),
                     "Greater": (model.node("Greater", classes, np.int64([0])), "bool")}[ending]
    model.output(output, dtype=dtype)
    frame = np.full((64, 128, 3), (200, 0, 0), np.uint8)
    frame[8:24, 40:80] = (0, 0, 200)
    result = result_of(binary, model, tmp_path, frame, "fit=letterbox", "blobs")
    found = [fovea.value(result, f"blobs.{name}").tolist() for name in ("x", "y", "area")]
    assert found == [[59.5], [15.5], [640]]


def test_a_keypoint_goes_by_its_label(binary, tmp_path):
    heat, offsets = np.zeros((1, 4, 6, 3), np.float32), np.zeros((1, 4, 6, 6), np.float32)
    heat[0, 1, 4, 0] = heat[0, 2, 3, 1] = 0.9
    offsets[0, 2, 3, 2:4] = 0.5, -0.25
    model = constant_model([1, 32, 48, 3], {"locref": offsets, "part_prob": heat})
    result = result_of(binary, model, tmp_path, np.zeros((32, 48, 3), np.uint8),
                       'name=pose,decode=keypoints,labels=["nose", "left ear", "tail"]',
                       "calc:drop=pose.left_ear.y - pose.nose.y")
    assert fovea.value(result, "pose.nose.x") == 36
    assert fovea.value(result, "pose.left_ear.x") == pytest.approx(28 + 7.2801 / 2)
    assert fovea.value(result, "calc.drop") == pytest.approx(8 - 7.2801 / 4)
    assert math.isnan(fovea.value(result, "pose.tail.x"))
    with pytest.raises(KeyError):
        fovea.value(result, "pose.paw.x")
