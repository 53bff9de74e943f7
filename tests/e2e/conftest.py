"""Fixtures for tests of the built program. For the messages, use `from protocol import pb`."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

import private_network as network
from daemon import Daemon
from gige_camera import GigeCamera
from nats_server import NatsServer
from process import TIMEOUT_S
from protocol import ROOT
from recordings import Mcap

BINARY = Path(os.environ.get("FOVEA_BINARY", ROOT / "build/fovea")).resolve()
# `fovea devices` looks for GigE cameras by a broadcast, which must not reach a real network.
os.environ["FOVEA_NO_BROADCAST"] = "" if network.is_inside() else "1"


@pytest.fixture(scope="session")
def binary():
    assert BINARY.is_file(), f"{BINARY} is not built; run scripts/test, or set FOVEA_BINARY"
    return BINARY


@pytest.fixture(scope="session")
def build_dir():
    """The same even in a module that overrides `binary`."""
    return BINARY.parent


@pytest.fixture(params=["cpu", "opencl", "cuda"])
def backend(request, binary):
    devices = subprocess.run([binary, "devices"], capture_output=True, text=True, check=True)
    if request.param != "cpu" and f"{request.param}:0" not in devices.stdout:
        pytest.skip(f"`fovea devices` lists no {request.param} device")
    return request.param


@pytest.fixture(scope="session")
def data_path():
    """Where the folder of real frames would be. It may not exist."""
    return Path(os.environ.get("FOVEA_TEST_DATA", ROOT.parent / "shared/data")).resolve()


@pytest.fixture(scope="session")
def tool():
    """tool(NAME) is the path of a program that scripts/setup installs, or else a skip."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")

    def find(name):
        path = shutil.which(name) or shutil.which(name, path=cache / "fovea/tools/bin")
        return path or pytest.skip(f"{name} is not installed; see scripts/setup")

    return find


@pytest.fixture(scope="session")
def onnx_runtime(binary):
    """Skips the test unless the program finds ONNX Runtime."""
    tried = subprocess.run([binary, "run", "synthetic:eye", "--stage=onnx:model=/dev/null"],
                           capture_output=True, text=True)
    if "scripts/setup" in tried.stderr:
        pytest.skip("ONNX Runtime is not installed; see scripts/setup")


@pytest.fixture(params=["chromium", "firefox"])
def each_browser(request, monkeypatch):
    """The test runs once in each browser. See `also_in_firefox` in viewer_page.py."""
    monkeypatch.setenv("FOVEA_TEST_BROWSER", request.param)


@pytest.fixture
def data_dir(data_path):
    """The folder of real frames. Without it the test is skipped."""
    if not data_path.is_dir():
        pytest.skip(f"no test data at {data_path}; set FOVEA_TEST_DATA")
    return data_path


@pytest.fixture
def nats(tool, tmp_path):
    """nats(config) starts a NatsServer, which is killed after the test."""
    program = tool("nats-server")
    servers = []

    def start(config=""):
        servers.append(NatsServer(program, tmp_path / f"nats{len(servers)}", config))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()


@pytest.fixture(autouse=True)
def data_home(tmp_path, monkeypatch):
    """Keeps the demo's files and saved settings apart from the user's, and from other tests'."""
    folder = tmp_path.with_name(f"{tmp_path.name}-data")
    monkeypatch.setenv("XDG_DATA_HOME", str(folder))
    return folder


@pytest.fixture
def private_network(tmp_path):
    """The test runs in a network namespace with only loopback. See private_network.py."""
    return tmp_path / "private_network"


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if "private_network" not in pyfuncitem.fixturenames or network.is_inside():
        return None
    network.run_inside(pyfuncitem)
    return True


@pytest.fixture
def gige_camera(private_network, build_dir, tmp_path):
    """gige_camera(clip, **options) starts a GigeCamera at 127.0.0.1, in a private network."""
    cameras = []

    def start(clip, **options):
        log = tmp_path / f"camera{len(cameras)}.csv"
        cameras.append(GigeCamera(build_dir / "tests/fake-gige-camera", clip, log, **options))
        return cameras[-1]

    yield start
    for camera in cameras:
        camera.stop()


@pytest.fixture
def serve(binary, tmp_path):
    """serve(*arguments, config=TEXT) starts a Daemon, on the CPU unless it is told otherwise.

    A config lies in `tmp_path`, so its relative paths start there. After the test, each daemon
    must end cleanly: a crash at any time fails the test.
    """
    daemons = []

    def start(*arguments, config=None, port=0, env=None):
        if config is not None:
            path = tmp_path / f"config{len(daemons)}.toml"
            path.write_text(config)
            arguments = (path, *arguments)
        daemon = Daemon(binary, arguments, port, {"FOVEA_BACKEND": "cpu", **(env or {})})
        daemons.append(daemon)
        daemon.wait_until_listening()
        return daemon

    yield start

    statuses = [daemon.stop() for daemon in daemons]
    for daemon in daemons:
        daemon.close_clients()
        print(daemon.output)
    assert statuses == [0] * len(daemons)


@pytest.fixture
def start(binary, tmp_path):
    """start(*arguments) runs the program in `tmp_path`, on the CPU, with its output piped."""
    started = []

    def popen(*arguments, env=None, stderr=subprocess.PIPE):
        started.append(subprocess.Popen(
            [binary, *arguments], cwd=tmp_path, text=True, stdout=subprocess.PIPE, stderr=stderr,
            env={**os.environ, "FOVEA_BACKEND": "cpu", **(env or {})}))
        return started[-1]

    yield popen
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def fovea(start):
    """fovea(*arguments) checks the exit status, and returns standard output and error."""

    def run(*arguments, status=0, env=None):
        process = start(*arguments, env=env)
        out, err = process.communicate(timeout=TIMEOUT_S)
        assert process.returncode == status, err
        return out, err

    return run


@pytest.fixture(scope="session")
def mcap(build_dir):
    folder = build_dir / "tests/e2e/mcap"
    assert (folder / "node_modules").is_dir(), "run scripts/build --tests"
    return Mcap(folder / "tool.js")
