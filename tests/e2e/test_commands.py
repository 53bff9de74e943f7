"""The command line, as its users type it."""

import io
import itertools
import json
import os
import pty
import re
import shlex
import signal
import socket
import subprocess
import time

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from process import TIMEOUT_S, Process
from protocol import ROOT

EYE = "synthetic:eye?width=96&height=64"
ENDLESS = EYE + "&frames=1000000000"
ANY_PORT = ("--listen", "127.0.0.1:0")
SUMMARY = r"(\d+) frames? in [\d.]+ s, [\d.]+ frames per second on cpu"


@pytest.fixture
def stills(tmp_path):
    """The folder `in`, where 0.png to 2.png are flat at levels 0, 10 and 20."""
    folder = tmp_path / "in"
    folder.mkdir()
    for index in range(3):
        Image.new("L", (8, 6), 10 * index).save(folder / f"{index}.png")
    return folder


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.mark.parametrize("arguments, message", [
    ([], "a command is needed"),
    (["srve"], "did you mean 'serve'?"),
    (["run"], "INPUT is required"),
    (["run", EYE, "--ouput", "a.npy"], "did you mean '--output'?"),
    (["run", EYE, "--stage", "gaussian", "sobel"], "cannot open 'sobel'"),
    (["run", EYE, "--stage", "sobol"], "did you mean 'sobel'?"),
    (["run", EYE, "--backend", "cpuu"], "did you mean 'cpu'?"),
    (["run", EYE, "--results", "a.txt"], ".jsonl or .csv"),
    (["run", EYE, "--output", "a.gif"], ".npy"),
    (["run", "absent.y4m"], "absent.y4m"),
    (["run", "push:"], "fovea serve"),
    (["serve", *ANY_PORT, "--stage", "sobel"], "--stage needs --source"),
    (["serve", "--listen", "127.0.0.1"], "HOST:PORT"),
    (["serve", *ANY_PORT, "--backend", "cpu:7"], "cpu"),
    (["serve", *ANY_PORT, "absent.toml"], "absent.toml"),
    (["check", os.devnull], "there are no streams"),
    (["stages", "gauss"], "did you mean 'gaussian'?"),
    (["tail", "127.0.0.1:0", "main", "--count", "0"], "--count"),
])
def test_bad_usage_exits_with_2_and_leaves_nothing(fovea, tmp_path, arguments, message):
    out, err = fovea(*arguments, status=2)
    assert message in err
    assert out == ""
    assert list(tmp_path.iterdir()) == []


def test_version_help_and_listings(fovea):
    assert re.fullmatch(r"fovea \d+\.\d+\.\d+\n", fovea("--version")[0])
    assert "--results" in fovea("run", "--help")[0]
    assert re.search(r"^gaussian$.*^sobel$|^sobel$.*^gaussian$", fovea("stages")[0], re.M | re.S)
    table = fovea("stages", "yuv420", "--markdown")[0]
    assert '| `layout="i420"` | i420, nv12 |' in table
    assert "sigma" not in table
    columns = fovea("stages", "--markdown")[0].split("## Result columns")[1]
    for text in "`x` (px), `y` (px), `a` (px)", "`extrapolated`", "`edge`", "`keypoint`":
        assert text in columns
    assert "softening" in fovea("sources", "nbody")[0]


def test_devices_accounts_for_every_back_end(fovea):
    out, _ = fovea("devices")
    assert re.search(r"^cpu +[\d.]+ [GMT]iB", out, re.M)
    for backend in ("cuda", "opencl"):
        assert re.search(rf"^{backend}(:0 | is unavailable: \w)", out, re.M)


def test_check_finds_paths_from_the_config_and_names_lines(fovea, tmp_path, stills):
    config = tmp_path / "etc/lab.toml"
    config.parent.mkdir()
    config.write_text('[streams.a]\nsource = "../in"\nloop = false\n')
    assert "is valid" in fovea("check", "etc/lab.toml")[0]
    config.write_text('[streams.a]\nsource = "in"\nlop = false\n')
    _, err = fovea("check", "etc/lab.toml", status=2)
    assert re.search(r"^etc/lab.toml:2: .*etc/in.*\netc/lab.toml:3: .*mean 'loop'", err, re.M)


def test_run_gives_every_frame_and_keeps_standard_output_clean(fovea, tmp_path, stills):
    out, err = fovea("run", "--stage", "separable:row=[1,2,1],column=[1]", "in?fps=10",
                     "--results", "-", "--output", "out.npy")
    assert [(line["stream"], line["frame_id"], line["frame_name"]) for line in json_lines(out)] == [
        ("main", index, f"{index}.png") for index in range(3)]
    assert re.fullmatch(SUMMARY + r".*\n", err)[1] == "3"
    frames = np.load(tmp_path / "out.npy")
    assert frames.shape == (3, 6, 8)
    assert (frames == np.array([0, 40, 80])[:, None, None]).all()


def test_pandas_reads_the_csv_and_it_agrees_with_the_json(fovea, tmp_path):
    command = ("run", EYE + "&frames=40&blink_interval=1", "--stage", "radial_symmetry:name=map")
    fovea(*command, "--results", "new/eye.csv")
    lines = json_lines(fovea(*command, "--results", "-")[0])
    table = pd.read_csv(tmp_path / "new/eye.csv", float_precision="round_trip")
    assert table.frame_id.tolist() == list(range(40))
    assert table.capture_time_ns.dtype == np.int64
    assert table.map_minimum_value.tolist() == [
        line["extrema"][0]["minimum"]["value"] for line in lines]
    blinks = ["pupil" not in line["truth"] for line in lines]
    assert any(blinks)
    assert table.truth_pupil_x.isna().tolist() == blinks


def test_run_carries_on_past_a_damaged_file_and_exits_with_1(fovea, stills):
    (stills / "1.png").write_bytes(b"not a picture")
    out, err = fovea("run", "in", "--results", "-", status=1)
    assert [line["frame_id"] for line in json_lines(out)] == [0, 2]
    assert "1.png" in err


def test_a_run_that_cannot_start_leaves_older_results_alone(fovea, tmp_path):
    (tmp_path / "old.csv").write_text("precious")
    fovea("run", EYE, "--stage", "crop:x=1000", "--results", "old.csv", "--overwrite",
          status=2)
    assert (tmp_path / "old.csv").read_text() == "precious"


def test_a_full_disk_ends_the_run(fovea, tmp_path):
    (tmp_path / "full.jsonl").symlink_to("/dev/full")
    _, err = fovea("run", ENDLESS, "--results", "full.jsonl", status=1)
    assert "full.jsonl': No space left" in err


@pytest.mark.parametrize("arguments", [
    ["clip.y4m?fps=5", "--output", "./clip.y4m"],
    ["clip.y4m", "--output", "link.y4m"],
    ["in", "--output", "in/%d.png"],
    ["in/0.png", "--output", "in/../in/%d.png"],
    ["nbody:bodies.csv", "--results", "bodies.csv"],
])
def test_run_refuses_to_write_over_its_input(fovea, tmp_path, stills, arguments):
    (tmp_path / "clip.y4m").write_text("YUV4MPEG2 W1 H1 F30:1 Cmono\nFRAME\nx")
    (tmp_path / "link.y4m").symlink_to("clip.y4m")
    (tmp_path / "bodies.csv").write_text("x,y,z,vx,vy,vz,mass\n0,0,0,0,0,0,1\n")
    assert "would destroy the input" in fovea("run", *arguments, status=2)[1]


def test_run_may_write_beside_its_input(fovea, stills):
    fovea("run", "in", "--output", "in/edges%d.png", "--results", "in/results.csv")
    assert len(list(stills.iterdir())) == 8


def test_an_interrupted_run_completes_its_files(start, tmp_path):
    process = start("run", ENDLESS, "--results", "-", "--output", "out.npy")
    first = process.stdout.readline()
    process.send_signal(signal.SIGINT)
    lines = json_lines(first + process.stdout.read())
    assert process.wait(TIMEOUT_S) == 1
    assert re.search(SUMMARY, process.stderr.read())[1] == str(len(lines))
    assert len(np.load(tmp_path / "out.npy")) == len(lines)


@pytest.mark.parametrize("arguments", [[ENDLESS], [EYE + "&frames=500", "--output", "out.npy"]])
def test_a_closed_pipe_ends_the_run_unless_it_has_more_to_write(start, tmp_path, arguments):
    process = start("run", *arguments, "--results", "-")
    assert json.loads(process.stdout.readline())["frame_id"] == 0
    process.stdout.close()
    assert process.wait(TIMEOUT_S) == 0
    if "--output" in arguments:
        assert len(np.load(tmp_path / "out.npy")) == 500


def test_run_shows_progress_on_a_terminal(start):
    screen, terminal = pty.openpty()
    with io.FileIO(screen) as shown, io.FileIO(terminal, "w"):
        assert start("run", EYE + "&frames=4", stderr=terminal).wait(TIMEOUT_S) == 0
        assert b"frame 1 of 4 (25%)" in shown.read(4096)


def test_the_flag_beats_the_config_which_beats_the_environment(fovea, serve):
    absent = {"FOVEA_BACKEND": "cuda:99"}
    stream = f'[streams.eye]\nsource = "{EYE}"\n'
    for daemon in (serve(config=stream + 'backend = "cpu"', env=absent),
                   serve("--backend", "cpu", config=stream + 'backend = "cuda:99"')):
        assert len(json_lines(fovea("tail", daemon.url, "eye", "--count", "1")[0])) == 1


def test_a_named_device_that_is_missing_stops_the_daemon(start):
    process = start("serve", *ANY_PORT, env={"FOVEA_BACKEND": "cuda:99"})
    out, err = process.communicate(timeout=TIMEOUT_S)
    assert process.returncode in (1, 2)  # No CUDA at all, or no such number.
    assert "cuda" in err
    assert out == ""


def test_a_port_in_use_is_named(fovea, serve):
    address = f"127.0.0.1:{serve('--source', 'push:').port}"
    assert address in fovea("serve", "--source", "push:", "--listen", address, status=1)[1]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_serve_keeps_systemd_informed_and_ends_cleanly(start, number):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("")
        manager.settimeout(TIMEOUT_S)
        address = "@" + manager.getsockname()[1:].decode()
        process = start("serve", *ANY_PORT, "--source", EYE, env={"NOTIFY_SOCKET": address})
        assert manager.recv(4096).startswith(b"READY=1\n")
        assert re.search(r"http://127\.0\.0\.1:[1-9]\d*/", process.stdout.readline())
        process.send_signal(number)
        assert manager.recv(4096).startswith(b"STOPPING=1\n")
    assert process.wait(TIMEOUT_S) == 0


def test_tail_prints_consecutive_results_from_any_form_of_address(fovea, serve):
    # A simulation skips no frame, however busy the machine.
    port = serve("--source", "nbody:?bodies=2&fps=200").port
    for url in (f"ws://127.0.0.1:{port}/ws", f"http://127.0.0.1:{port}/", f"127.0.0.1:{port}"):
        ids = [line["frame_id"] for line in json_lines(fovea("tail", url, "main", "-n", "3")[0])]
        assert ids == [ids[0], ids[0] + 1, ids[0] + 2]
    assert "did you mean 'main'?" in fovea("tail", url, "mian", status=2)[1]


def test_tail_reports_what_a_slow_reader_missed(start, serve):
    daemon = serve("--source", "nbody:?bodies=128&fps=100000&width=8&height=8")
    tail = start("tail", daemon.url, "main")
    deadline = time.monotonic() + TIMEOUT_S
    while not re.search(rb"^fovea_\w*skipped\w* [1-9]", daemon.get("/metrics").read(), re.M):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    ids = (json.loads(line)["frame_id"] for line in tail.stdout)
    before, after = next(pair for pair in itertools.pairwise(ids) if pair[1] != pair[0] + 1)
    tail.stdout.close()
    gaps = re.findall(r"frames (\d+) to (\d+)", tail.stderr.read())
    assert gaps[0][0] == str(before + 1)
    assert str(after - 1) in [last for _, last in gaps]


def test_tail_ends_with_its_stream(fovea, serve):
    daemon = serve("--source", EYE + "&frames=20")
    assert "has ended" in fovea("tail", daemon.url, "main")[1]


def test_tail_ends_with_its_reader_an_interrupt_or_the_daemon(start, serve):
    daemon = serve("--source", EYE)
    tails = [start("tail", daemon.url, "main") for _ in range(3)]
    for tail in tails:
        assert json.loads(tail.stdout.readline())["stream"] == "main"
    tails[0].stdout.close()
    tails[1].send_signal(signal.SIGINT)
    assert [tail.wait(TIMEOUT_S) for tail in tails[:2]] == [0, 0]
    daemon.stop()
    assert tails[2].wait(TIMEOUT_S) == 0


def test_the_installed_unit_starts_the_daemon_and_an_edited_config_survives(binary, tmp_path):
    install = ["cmake", "--install", binary.parent, "--prefix", tmp_path]
    subprocess.run(install, check=True)
    config = tmp_path / "etc/fovea/fovea.toml"
    assert config.read_text() == (ROOT / "systemd/fovea.toml").read_text()
    config.write_text('[streams.mine]\nsource = "push:"\n')
    subprocess.run(install, check=True)

    unit = (tmp_path / "lib/systemd/system/fovea.service").read_text()
    command = shlex.split(re.search(r"^ExecStart=(.*)", unit, re.M)[1])
    daemon = Process([*command, *ANY_PORT], {"FOVEA_BACKEND": "cpu"})
    try:
        daemon.wait_for_output(r"stream mine")
    finally:
        assert daemon.stop() == 0
