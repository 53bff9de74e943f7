"""The gaze stage in a daemon: calibrating, saving, recording, and the Python client."""

import json
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from PIL import Image

import pictures
from process import TIMEOUT_S
from test_derived import read_columns
from test_python_package import CLIENT, connect_fixture, run_python  # noqa: F401
from test_python_package import fovea as api

Run = Callable[..., Any]
GRID = [(x, y) for y in (-8, 0, 8) for x in (-15, 0, 15)]
OTHERS = [(-8, -4), (12, -6), (4, 2)]
FPS, FRAMES_PER_TARGET = 10, 12
CONFIG = """
[streams.main]
source = "push:"
record = { path = "takes", start = false }
stages = ["pupil", "gaze", { type = "trigger", name = "right", when = "gaze.x > 10" }]
"""
TWO_EYES = """
[streams.main]
source = "push:"
stages = [
  { type = "pupil", name = "left", roi_width = 160 },
  { type = "pupil", name = "right", roi_x = 160 },
  { type = "gaze", name = "l", pupil = "left", reference = "none", calibration = '''
    fit 0,0 80,60,15
    fit 100,0 90,60,15
    fit 0,100 80,70,15''' },
  { type = "gaze", name = "r", reference = "none", unit = "px", calibration = '''
    fit 0,0 240,60,15; fit 100,0 250,60,15; fit 0,100 240,70,15''' },
]
"""


def gaze_params(daemon: Any, client: Any) -> Any:
    """Once no action is under way."""
    deadline = time.monotonic() + TIMEOUT_S
    while True:
        params = next(s for s in client.streams()["main"].stages if s.type == "gaze").params
        if not any(params[name].integer for name in ("collect", "validate", "drop", "reset")):
            return params
        assert time.monotonic() < deadline, daemon.output
        time.sleep(0.005)


def test_nine_targets_give_a_fifth_of_a_degree_that_lasts(
        serve: Run, fovea: Run, connect: Run, tmp_path: Path) -> None:
    targets = GRID + 2 * OTHERS
    interval = FRAMES_PER_TARGET / FPS
    source = (f"synthetic:eye?fps={FPS}&frames={len(targets) * FRAMES_PER_TARGET}&blink_interval=0"
              f"&targets={np.ravel(targets).tolist()}&target_interval={interval}"
              f"&slip_x=-6&slip_y=8&slip_time={len(GRID + OTHERS) * interval}").replace(" ", "")
    fovea("run", source, "--output=eye.npy")
    fovea("run", source, "--results=eye.csv")
    frames, truth = np.load(tmp_path / "eye.npy"), read_columns(tmp_path / "eye.csv")
    daemon = serve(config=CONFIG)
    client = connect(daemon)

    def push(frame: int) -> Any:
        return client.push("main", frames[frame], capture_time_ns=(frame + 1) * 10**9 // FPS)

    def gaze_in(result: Any) -> tuple[float, float]:
        return api.value(result, "gaze.x"), api.value(result, "gaze.y")

    for index, target in enumerate(GRID + OTHERS[:1]):
        action = "collect" if target in GRID else "validate"
        client.set_params("main", "gaze", target=target, **{action: True})
        for frame in range(index * FRAMES_PER_TARGET, (index + 1) * FRAMES_PER_TARGET):
            if frame == 7 * FRAMES_PER_TARGET + 7:
                take = client.start_recording("main")
            push(frame)
        assert gaze_params(daemon, client)["failure"].text == ""

    tested = range((len(GRID) + 1) * FRAMES_PER_TARGET, len(frames))
    results = [push(frame) for frame in tested]
    client.stop_recording("main")
    gaze = np.array([gaze_in(result) for result in results])
    errors = np.hypot(gaze[:, 0] - truth["truth_gaze_x"][tested],
                      gaze[:, 1] - truth["truth_gaze_y"][tested])
    for part in np.split(errors, [2 * FRAMES_PER_TARGET]):
        assert np.sqrt(np.mean(part ** 2)) < 0.2
    assert api.value(results[0], "gaze.calibration.order") == 2
    assert 0 < api.value(results[0], "gaze.calibration.validation_error") < 0.2
    assert [api.value(result, "right.active") for result in results] == list(gaze[:, 0] > 10)
    assert "match exactly" in fovea("replay", take, "--verify")[1]

    # A collection that is under way is not taken up again after a restart.
    client.set_params("main", "pupil", radius_max=60)
    client.set_params("main", "gaze", target=[1, 1], collect=True)
    for route in "/api/reload", "/api/streams/main/save":
        assert daemon.get(route, method="POST").status == 200
    assert daemon.stop() == 0
    daemon = serve(tmp_path / "config0.toml")
    client = connect(daemon)
    assert gaze_params(daemon, client)["calibration"].text.count("fit") == 9
    assert gaze_in(push(tested[-1])) == pytest.approx(gaze[-1], abs=0.05)
    Image.fromarray(frames[-1]).save(tmp_path / "last.png")
    fovea("run", "last.png", "--config=config0.toml", "--results=run.csv")
    assert read_columns(tmp_path / "run.csv")["gaze_x"] == pytest.approx(gaze[-1:, 0], abs=0.05)


def test_two_eyes_without_reflections_from_a_config(serve: Run, connect: Run) -> None:
    frame = np.hstack([pictures.dark_disc(160, 120, x, y, 15) for x, y in ((85, 62), (77, 65))])
    result = connect(serve(config=TWO_EYES)).push("main", frame)
    found = [api.value(result, name) for name in ("l.x", "l.y", "r.x", "r.y")]
    assert found == pytest.approx([50, 20, -30, 50], abs=1)


def test_http_alone_collects_while_nobody_watches(serve: Run, connect: Run) -> None:
    daemon = serve("--source=synthetic:eye?width=320&height=240&fps=100&targets=[5,5]"
                   "&reaction_time=0&blink_interval=0",
                   "--stage=pupil", "--stage=gaze:settle_ms=50,sample_ms=50,timeout_ms=400")
    client = connect(daemon)

    def patch(**body: Any) -> str:
        assert daemon.get("/api/streams/main", method="PATCH",
                          data=json.dumps(body).encode()).status == 200
        return gaze_params(daemon, client)["calibration"].text

    gaze = {"type": "gaze", "target": [5, 5], "settle_ms": 50, "sample_ms": 50, "timeout_ms": 400}
    assert patch(stages=["pupil", {**gaze, "collect": 1}]).startswith("fit 5,5 ")
    both = patch(stages=["pupil", {**gaze, "validate": 1}, "stats"])
    assert both.startswith("fit 5,5 ") and "; validation 5,5 " in both
    assert patch(queue_frames=3) == both and client.streams()["main"].restarts == 1

    calibrator = api.GazeCalibrator(client, "main")
    with pytest.raises(api.CalibrationError, match="stayed on the previous target"):
        calibrator.collect(-5, 5)
    progress: list[float] = []
    report = calibrator.collect(5, 5, on_progress=progress.append)
    assert [(target.x, target.y) for target in report.targets] == [(5, 5), (5, 5)]
    assert "at least 3 targets" in report.problem and all(0 <= share <= 1 for share in progress)
    with pytest.raises(api.RefusedError, match=r"no target at \(1, 2\)"):
        calibrator.drop(1, 2)
    assert calibrator.drop(5, 5).targets == []
    assert calibrator.validate(5, 5).targets[0].validation
    assert calibrator.reset().targets == []


def test_the_example_calibrates_and_prints_gaze(serve: Run) -> None:
    config = (CLIENT / "examples/gaze.toml").read_text().replace(
        "target_interval = 2", "target_interval = 0.5\nreaction_time = 0\nblink_interval = 0")
    daemon = serve(config=config.replace(
        '"gaze"]', '{ type = "gaze", settle_ms = 100, sample_ms = 80 }]'))
    output = run_python(CLIENT / "examples/gaze.py", daemon.url, "--interval=0.5", "--frames=5")
    assert float(re.findall(r"validation error (\S+)", output)[0]) < 0.3
    assert len(re.findall(r"^gaze +\S+ +\S+ deg", output, re.M)) == 5
