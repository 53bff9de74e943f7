"""The package and its units under a real systemd. Run it with scripts/guest-test.

The tests share one installation, and the last one removes it.
"""

import json
import os
import secrets
import signal
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from fake_camera import FakeCamera

pytestmark = pytest.mark.skipif("FOVEA_GUEST" not in os.environ, reason="only for the guest")

# An emulated processor compiles OpenCL very slowly.
PATIENCE_S = 400
URL = "http://127.0.0.1:8750"
CONFIG = Path("/etc/fovea/fovea.toml")
TOKENS = Path("/etc/credstore/fovea.tokens")
RECORDINGS = Path("/var/lib/fovea")
EYE = '[streams.eye]\nsource = "synthetic:eye?width=96&height=64&fps=5"\nbackend = "cpu"\n'
BAD = EYE + 'lop = true\nstages = ["sobol"]\n'


def run(*command, check=True):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0 or not check, done.stdout
    return done.stdout.strip()


def show(name):
    return run("systemctl", "show", "--value", "--property", name, "fovea.service")


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, run("journalctl", "-u", "fovea", "-n", "30")
        time.sleep(1)
    return value


def get(path, token=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    try:
        return urllib.request.urlopen(urllib.request.Request(URL + path, headers=headers),
                                      timeout=PATIENCE_S)
    except urllib.error.HTTPError as response:
        return response


def streams():
    return {stream["name"]: stream for stream in json.load(get("/api/streams"))["streams"]}


def wait_for_frames(name):
    def has_frames():
        stream = streams()[name]
        assert stream["state"] != "STREAM_STATE_FAILED", stream["reason"]
        return stream["stats"]["frames"] > 2

    wait_until(has_frames)


def start(config):
    CONFIG.write_text(config)
    run("systemctl", "start", "fovea")


def journal(*filters):
    return run("journalctl", "--output=cat", f"_SYSTEMD_INVOCATION_ID={show('InvocationID')}",
               *filters)


@pytest.fixture(scope="module")
def package():
    path = max(Path("build").glob("fovea_*.deb"), key=os.path.getmtime, default=None)
    assert path, "run scripts/package first"
    run("dpkg", "--install", path)
    return path


@pytest.fixture(autouse=True)
def stopped_afterwards(package):
    yield
    run("systemctl", "stop", "fovea.socket", "fovea.service", check=False)
    TOKENS.unlink(missing_ok=True)


def test_installing_starts_nothing_and_the_demo_needs_no_checkout():
    assert (show("ActiveState"), show("UnitFileState")) == ("inactive", "disabled")
    script = "mount -t tmpfs none /checkout && cd / && exec fovea serve --backend cpu"
    with subprocess.Popen(["unshare", "--mount", "sh", "-c", script], text=True,
                          stdout=subprocess.PIPE) as demo:
        try:
            assert URL in demo.stdout.readline()
            assert b"fovea.v1" in get("/app.js").read()
            assert "galaxies" in streams()
        finally:
            demo.terminate()
    assert demo.returncode == 0


def test_the_example_config_is_served_once_it_counts_as_started():
    run("systemctl", "start", "fovea")
    assert sorted(streams()) == ["eye", "spots"]
    assert URL in show("StatusText")
    process = Path("/proc", show("MainPID"))
    assert process.stat().st_uid != 0
    assert "Seccomp:\t2" in (process / "status").read_text()
    assert "65536" in (process / "limits").read_text()
    run("systemctl", "stop", "fovea")
    assert show("Result") == "success"


def test_a_reload_takes_a_good_config_and_survives_a_bad_one():
    # The running stream's own recording is no reason to refuse.
    recorded = EYE + f'record = "{RECORDINGS}/one.mcap"\n'
    start(recorded)
    pid = show("MainPID")
    wait_until((RECORDINGS / "one.mcap").exists)
    CONFIG.write_text(recorded + EYE.replace("streams.eye", "streams.other"))
    run("systemctl", "reload", "fovea")
    assert "other" in streams()

    CONFIG.write_text(BAD)
    assert subprocess.run(["systemctl", "reload", "fovea"]).returncode != 0
    assert "'sobol'" in run("fovea", "reload", check=False)
    wait_until(lambda: "old config" in show("StatusText"))
    assert (show("ActiveState"), show("MainPID")) == ("active", pid)
    assert sorted(streams()) == ["eye", "other"]
    wait_until(lambda: "'sobol'" in journal("--priority=err"))
    assert "'lop'" in journal("--priority=err")
    assert "reloaded: added other" in journal("--priority=info..info").splitlines()


def test_a_bad_config_is_not_started_again():
    CONFIG.write_text(BAD)
    assert "failed" in run("systemctl", "start", "fovea", check=False)
    assert (show("ActiveState"), show("ExecMainStatus")) == ("failed", "2")
    wait_until(lambda: "'sobol'" in journal("--priority=err"))


def test_the_socket_starts_the_daemon_and_outlasts_a_restart():
    CONFIG.write_text(EYE)
    run("systemctl", "start", "fovea.socket")
    assert show("MainPID") == "0"
    assert list(streams()) == ["eye"]
    run("systemctl", "restart", "--no-block", "fovea")
    wait_until(lambda: show("SubState") == "running" and not run("systemctl", "list-jobs", "-q"))
    assert list(streams()) == ["eye"]


def test_a_waiting_client_is_let_go_when_the_config_is_bad():
    CONFIG.write_text(BAD)
    run("systemctl", "start", "fovea.socket")
    with pytest.raises(ConnectionResetError):
        get("/healthz")
    assert show("ActiveState") == "failed"


def test_the_watchdog_spares_a_healthy_daemon_and_replaces_a_frozen_one():
    start(EYE)
    pid, first_beat = show("MainPID"), int(show("WatchdogTimestampMonotonic"))
    assert show("WatchdogUSec") == "30s"
    wait_until(lambda: int(show("WatchdogTimestampMonotonic")) - first_beat > 35e6)
    assert show("MainPID") == pid
    os.kill(int(pid), signal.SIGSTOP)
    wait_until(lambda: show("NRestarts") == "1" and show("SubState") == "running")
    assert "Watchdog timeout" in run("journalctl", "-u", "fovea")
    wait_for_frames("eye")


def test_tokens_come_from_the_credential():
    token = secrets.token_hex(32)
    TOKENS.parent.mkdir(exist_ok=True)
    TOKENS.touch(0o600)
    TOKENS.write_text(f"view {token}\n")
    start(EYE)
    assert get("/api/streams").status == 401
    assert get("/api/streams", token).status == 200
    run("systemctl", "reload", "fovea")
    wait_until(lambda: "reloaded: " in journal())
    assert get("/api/streams").status == 401
    assert get("/api/streams", token).status == 200
    assert token not in journal()


def test_a_camera_whose_driver_loads_later_is_reached():
    if "video4linux" in Path("/proc/devices").read_text():
        pytest.skip("a camera driver is loaded; run this file on its own")
    start('[streams.camera]\nsource = "/dev/video0"\nbackend = "cpu"\n')
    wait_until(lambda: streams()["camera"]["state"] == "STREAM_STATE_WAITING")
    run("modprobe", "vivid", "node_types=0x1")
    wait_for_frames("camera")


def test_a_network_camera_is_reached_by_name():
    with FakeCamera(fps=5) as camera:
        url = camera.url.replace("127.0.0.1", "guest")
        start(f'[streams.camera]\nsource = "{url}"\nbackend = "cpu"\n')
        wait_for_frames("camera")


def test_opencl_compiles_and_runs_inside_the_unit():
    start(EYE.replace('"cpu"', '"opencl"') + 'stages = ["threshold"]\nalways = true\n')
    wait_for_frames("eye")
    assert streams()["eye"]["device"].startswith("opencl")
    assert list(Path("/var/cache/fovea/").rglob("*.so"))


def test_a_group_opens_a_private_config_and_another_folder():
    run("groupadd", "--system", "fovea-data")
    run("install", "-d", "-g", "fovea-data", "-m", "2770", "/srv/recordings")
    run("chgrp", "fovea-data", CONFIG)
    CONFIG.chmod(0o640)
    addition = Path("/run/systemd/system/fovea.service.d/data.conf")
    addition.parent.mkdir()
    addition.write_text("[Service]\nSupplementaryGroups=fovea-data\nReadWritePaths=/srv/recordings")
    try:
        run("systemctl", "daemon-reload")
        start(EYE + 'record = "/srv/recordings"\n')
        [file] = wait_until(lambda: list(Path("/srv/recordings").glob("*.mcap")))
        assert file.group() == "fovea-data"
    finally:
        CONFIG.chmod(0o644)
        addition.unlink()


def test_an_upgrade_restarts_it_and_a_purge_keeps_the_recordings(package):
    config = EYE + f'stages = ["sobel"]\nrecord = "{RECORDINGS}/eye"\n'
    run("systemctl", "enable", "fovea")
    start(config)
    wait_for_frames("eye")
    pid = show("MainPID")
    run("dpkg", "--install", package)
    assert show("SubState") == "running" and show("MainPID") != pid
    wait_for_frames("eye")
    recordings = sorted((RECORDINGS / "eye").glob("*.mcap"))
    assert len(recordings) == 2
    run("fovea", "replay", recordings[0], "--verify", "--backend", "cpu")

    run("dpkg", "--remove", "fovea")
    assert show("MainPID") == "0"
    assert CONFIG.read_text() == config
    run("dpkg", "--purge", "fovea")
    assert not CONFIG.exists() and not Path("/var/cache/private/fovea").exists()
    assert not list(Path("/etc/systemd/system").rglob("fovea.*"))
    assert sorted((RECORDINGS / "eye").glob("*.mcap")) == recordings
