"""ONNX Runtime inside the daemon: finding it, its threads, and networks that never finish."""

import os
from pathlib import Path

import numpy as np
import pytest

import pictures
from monitoring import eventually
from onnx_models import Model, field, identity_model, value_info
from test_user_code import answer

FRAME = pictures.noise(20, 20)
SHAPE = [1, 1, 20, 20]
GRAPH_ATTRIBUTE = 5

pytestmark = pytest.mark.usefixtures("onnx_runtime")


def stream(name: str, model: str, source: str = "push:") -> str:
    return f"""[streams.{name}]
source = "{source}"
stages = [{{ type = "onnx", model = "{model}", activation = "none" }}]
"""


def save_rounding_errors(path: Path) -> None:
    """Shows the last digits of a convolution, which ONNX Runtime sums by the size of its pool."""
    random = np.random.default_rng(1)
    model = Model(SHAPE)
    wide = model.node("Mul", model.input, random.standard_normal((1, 250, 20, 20), np.float32))
    sums = model.node("Conv", wide, random.standard_normal((30, 250, 3, 3), np.float32))
    digits = model.node("Mod", model.node("Mul", sums, np.float32([5003])), np.float32([1]), fmod=1)
    model.output(model.node("ReduceMax", digits, axes=[1]))
    model.save(path)


def save_endless(path: Path, even_when_black: bool) -> None:
    model = Model(SHAPE)
    light = model.node("Add", model.node("ReduceMax", model.input, keepdims=0),
                       np.array(even_when_black, np.float32))
    turns = model.cast(model.node("Mul", light, np.array(1e15, np.float32)), np.int64)
    goes_on = value_info("goes_on", [], bool)
    body = (field(1, field(1, "before") + field(2, "after") + field(4, "Neg")) + field(2, "body")
            + field(11, value_info("turn", [], np.int64), goes_on,
                    value_info("before", SHAPE, np.float32))
            + field(12, goes_on, value_info("after", SHAPE, np.float32)))
    model.graph += field(1, field(1, turns, "", model.input) + field(2, "last") + field(4, "Loop")
                         + field(5, field(1, "body") + field(6, body) + field(20, GRAPH_ATTRIBUTE)))
    model.output("last", SHAPE)
    model.save(path)


def thread_states(daemon, name: str) -> list[str]:
    """R for each thread of that name that is running, and S for each that sleeps."""
    states = []
    for task in Path(f"/proc/{daemon.pid}/task").iterdir():
        try:
            states += (task / "stat").read_text().partition(f"({name}) ")[2][:1]
        except OSError:
            pass  # It has ended.
    return states


def processor_seconds(daemon) -> float:
    fields = Path(f"/proc/{daemon.pid}/stat").read_text().rpartition(")")[2].split()
    return int(fields[11]) / os.sysconf("SC_CLK_TCK")


def test_the_stage_says_what_to_install(fovea, tmp_path):
    identity_model(SHAPE).save(tmp_path / "m.onnx")
    _, error = fovea("run", "synthetic:eye", "--stage=onnx:model=m.onnx", status=2,
                     env={"FOVEA_ONNXRUNTIME": str(tmp_path / "absent.so")})
    assert "which FOVEA_ONNXRUNTIME names" in error and "scripts/setup" in error


def test_networks_share_the_thread_limit_which_changes_no_result(serve, tmp_path):
    save_rounding_errors(tmp_path / "digits.onnx")
    identity_model(SHAPE).save(tmp_path / "same.onnx")
    results = []
    for threads in (1, 3, 12):
        daemon = serve(config=f"[devices]\ncpu_threads = {threads}\n"
                       + stream("main", "digits.onnx")
                       + stream("other", "same.onnx", "synthetic:eye?frames=1"))
        client = daemon.connect()
        client.subscribe_images()
        results.append(answer(client, FRAME))
        # The stream's own thread is one of them, and the others rest between frames.
        eventually(lambda: thread_states(daemon, "fovea-onnx") == ["S"] * (threads - 1))
    assert len(np.unique(results[0])) > 10
    assert all(np.array_equal(result, results[0]) for result in results)


@pytest.mark.parametrize("at_set_up", [False, True])
def test_an_endless_network_holds_up_no_other_stream_nor_a_stop(serve, tmp_path, at_set_up):
    save_endless(tmp_path / "endless.onnx", at_set_up)
    identity_model(SHAPE).save(tmp_path / "same.onnx")
    daemon = serve(config=stream("main", "same.onnx")
                   + stream("slow", "endless.onnx", "synthetic:eye?width=64&height=64&fps=10"))
    daemon.connect().subscribe_images(stream="slow")
    busy_s = processor_seconds(daemon) + 0.3
    eventually(lambda: processor_seconds(daemon) > busy_s)
    client = daemon.connect()
    client.subscribe_images()
    for _ in range(20):
        assert np.allclose(answer(client, FRAME), FRAME / 255)
    assert daemon.stop() == 0
    daemon.wait_for_output("the network was interrupted")
