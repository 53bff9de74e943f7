"""The Python client as a package: its messages, its installation, its manual and its examples.

The other tests of the client take `fovea` and their fixtures from here.
"""

import importlib
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

from process import TIMEOUT_S, Process
from protocol import ROOT

CLIENT = ROOT / "clients/python"
MANUAL = (ROOT / "docs/reference/python.md").read_text()
DEFAULT_PORT = "8750"


def import_client():
    """protocol.py has generated `fovea.v1` already, so the client takes the place of its parent.

    The client's own copy of the messages is used by the tests that start a Python.
    """
    del sys.modules["fovea"]
    sys.path.insert(0, str(CLIENT))
    try:
        return importlib.import_module("fovea")
    finally:
        sys.path.remove(str(CLIENT))


fovea = import_client()


@pytest.fixture(name="connect")
def connect_fixture(monkeypatch):
    """connect(daemon or URL, **options) gives a Client, which is closed after the test."""
    monkeypatch.delenv("FOVEA_TOKEN", raising=False)
    clients = []

    def connect(daemon, **options):
        address = getattr(daemon, "url", daemon)
        clients.append(fovea.Client(address, **{"timeout": TIMEOUT_S, **options}))
        return clients[-1]

    yield connect
    for client in clients:
        client.close()


def start_python(*arguments, cwd=None):
    return Process([sys.executable, "-u", *arguments], {"PYTHONPATH": str(CLIENT)}, cwd)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_S, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_python(*arguments, cwd=None):
    return run(sys.executable, *arguments, cwd=cwd, env={**os.environ, "PYTHONPATH": str(CLIENT)})


def test_the_messages_are_current():
    run_python(CLIENT / "update_messages.py", "--check")


def test_stale_messages_are_noticed_and_renewed(tmp_path):
    shutil.copytree(ROOT / "proto", tmp_path / "proto")
    client = shutil.copytree(CLIENT, tmp_path / "clients/python")
    with open(tmp_path / "proto/fovea/v1/result.proto", "a") as definitions:
        definitions.write("message Novelty {}\n")
    with pytest.raises(AssertionError, match="result_pb2.py: not current"):
        run_python(client / "update_messages.py", "--check")
    run_python(client / "update_messages.py")
    assert "class Novelty" in (client / "fovea/v1/result_pb2.py").read_text()


@pytest.mark.parametrize("origin", ["path", "git"])
def test_pip_installs_it_and_it_outlives_the_checkout(serve, tmp_path, origin):
    checkout = tmp_path / "checkout"
    source = shutil.copytree(CLIENT, checkout / "clients/python",
                             ignore=shutil.ignore_patterns("build", "*.egg-info", "__pycache__"))
    if origin == "git":
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org",
               "-c", "commit.gpgsign=false"]
        for command in (["init"], ["add", "."], ["commit", "-m", "Add the client"]):
            run(*git, *command, cwd=checkout)
        source = f"git+file://{checkout}#subdirectory=clients/python"
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    run(python, "-m", "pip", "install", "--no-index", "--no-build-isolation", "--no-cache-dir",
        "--disable-pip-version-check", source)
    shutil.rmtree(checkout)

    daemon = serve("--source", "push:")
    code = ("import fovea, numpy, sys; from fovea.v1 import status_pb2\n"
            "print(fovea.Client(sys.argv[1]).push('main', numpy.eye(3, dtype='u1'), frame_id=7)"
            ".frame_id, fovea.__path__[0])")
    frame_id, folder = run(python, "-c", code, daemon.url, cwd=tmp_path, env={"PATH": ""}).split()
    assert frame_id == "7"
    assert folder.startswith(str(tmp_path / "venv")) and os.path.exists(folder + "/py.typed")


def test_the_examples_of_the_manual_run(serve, tmp_path):
    daemon = serve(config=re.search(r"```toml\n(.*?)```", MANUAL, re.S)[1])
    # Each example, in the manual's order, and what it must print.
    outputs = [r"^\d+ \d+\.\d+ \d+\.\d+\n", r"^\S+ \d\n +frame_id +x +y +a\n",
               r"^\(480, 640\) \d+\.\d+ \d+\.\d+\n",
               r"^x: (40|39\.9)[\s\S]*y: (25|24\.9)", r"^nv12 \(720, 1280\) \(360, 640, 2\) 0\n",
               r"^\d+\n", r"^\['gaussian', 'pupil', 'sobel'\]", r"^\d+ \d+ trial 3\n",
               r"eye-.*-trial1\.mcap\n", r"pupil_a\ncount +\d+\.0"]
    for code, output in zip(re.findall(r"```python\n(.*?)```", MANUAL, re.S), outputs, strict=True):
        assert len([line for line in code.splitlines() if line]) <= 5
        code = code.replace("Client()", f'Client("127.0.0.1:{DEFAULT_PORT}")')
        code = code.replace(f":{DEFAULT_PORT}", f":{daemon.port}")
        if re.search(r"^for ", code, re.M):
            endless = start_python("-c", code)
            try:
                endless.wait_for_output(output)
            finally:
                endless.stop()
        else:
            assert re.search(output, run_python("-c", code, cwd=tmp_path))


def test_the_manual_names_all_that_is_public():
    methods = [name for name in vars(fovea.Client) if not name.startswith("_")]
    assert [name for name in fovea.__all__ + methods if not re.search(rf"\b{name}\b", MANUAL)] == []


@pytest.mark.parametrize("target, direction", [(5, 1), (60, -1)])
def test_the_closed_loop_steers_its_lamp_by_the_pupil(serve, target, direction):
    daemon = serve("--source", "synthetic:eye?width=320&height=240&fps=100&blink_interval=0",
                   "--stage", "pupil")
    output = run_python(CLIENT / "examples/closed_loop.py", daemon.url, "--frames=10",
                        f"--radius={target}")
    radii, lamps = np.array(re.findall(r"radius +(\S+) px +lamp (\S+)", output), float).T
    assert len(radii) > 5 and np.all((11 < radii) & (radii < 21))
    assert np.all(direction * np.diff(lamps) >= 0) and direction * (lamps[-1] - 0.5) > 0.1


def test_the_simulator_reads_its_frames_back_as_nv12(serve, tmp_path):
    daemon = serve("--source", "push:", "--stage", "yuv420:layout=nv12")
    run_python(CLIENT / "examples/simulator.py", daemon.url, "--width=64", "--height=48",
               "--frames=31", f"--output={tmp_path}/ball.nv12")
    frames = np.fromfile(tmp_path / "ball.nv12", np.uint8).reshape(31, 72, 64)
    red = (81, 90, 240)  # In BT.601, at limited range.
    for frame, x, y in (frames[0], 48, 24), (frames[30], 32, 36):
        assert (frame[y, x], *frame[48 + y // 2, x:x + 2]) == pytest.approx(red, abs=1)


def test_the_round_trip_can_be_measured(binary, monkeypatch):
    monkeypatch.setenv("FOVEA_BACKEND", "cpu")
    assert run_python(CLIENT / "measure_push.py", binary, "--frames=1").count("median") == 4
