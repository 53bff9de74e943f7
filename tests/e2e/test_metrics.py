"""/metrics, as Prometheus would read it."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pictures
from fake_camera import FakeCamera
from monitoring import Scrape, eventually, problems, wait_for_checks
from protocol import ROOT

STAGE_COUNT = "fovea_stage_latency_seconds_count"
CONFIG = """
[streams.main]
source = "synthetic:bars?width=64&height=48&fps=200&format=gray8"
always = true
stages = [{ type = "threshold" }, { type = "sobel", name = "edges" }]
record = { path = "recordings", start = false }

[streams.pushed]
source = "push:"
"""
CHANGED = CONFIG.split("[streams.pushed]")[0].replace("edges", "slopes")


def stages(daemon):
    return Scrape(daemon).values_of("stage", STAGE_COUNT, stream="main")


def promtool(tool, *arguments, text):
    run = subprocess.run([tool("promtool"), *arguments], input=text, text=True, capture_output=True)
    assert run.returncode == 0, run.stdout + run.stderr


def test_promtool_accepts_them_and_the_manual_lists_them(serve, backend, tool):
    shared = '[streams.shared]\nsource = "shm:in"\nshare = "out"\n'
    daemon = serve(config=CONFIG + shared, env={"FOVEA_BACKEND": backend})
    eventually(lambda: {"threshold", "edges"} <= stages(daemon))
    if backend != "cpu":
        wait_for_checks(daemon)
    assert ("(upload)" in stages(daemon)) == (backend != "cpu")
    text = Scrape(daemon).text
    promtool(tool, "check", "metrics", text=text)
    manual = (ROOT / "docs/operations/monitoring.md").read_text()
    of_gpus = {"fovea_device_up", "fovea_device_checks_total"} if backend == "cpu" else set()
    assert set(re.findall(r"^# TYPE (\w+)", text, re.M)) | of_gpus == set(
        re.findall(r"\b(?:fovea|process)_\w+(?=`)", manual))


def test_promtool_accepts_the_manuals_alerts(tool):
    page = (ROOT / "docs/operations/monitoring.md").read_text()
    rules = re.search(r"```yaml\n(.*?)```", page, re.S)[1]
    promtool(tool, "check", "rules", "/dev/stdin", text=rules)


def test_what_a_reload_removes_leaves_no_series(serve, tmp_path):
    daemon = serve(config=CONFIG)
    eventually(lambda: stages(daemon) == {"threshold", "edges"})
    (tmp_path / "config0.toml").write_text(CHANGED)
    os.kill(daemon.pid, signal.SIGHUP)
    eventually(lambda: stages(daemon) == {"threshold", "slopes"})
    eventually(lambda: 'stream="pushed"' not in Scrape(daemon).text)
    assert "edges" not in Scrape(daemon).text

    (tmp_path / "config0.toml").write_text(CHANGED.replace("fps=200", "fps=100"))
    os.kill(daemon.pid, signal.SIGHUP)
    eventually(lambda: Scrape(daemon).total("fovea_stream_restarts_total") == 1)


def test_a_fused_chain_is_one_step(serve):
    daemon = serve("--source", "push:", "--stage", "gaussian", "--stage", "sobel")
    client = daemon.connect()
    client.subscribe_images()
    client.send(push=pictures.raw_frame(pictures.noise(48, 64), 0))
    assert eventually(lambda: stages(daemon)) == {"gaussian+sobel"}


def test_every_scrape_accounts_for_every_frame(serve):
    daemon = serve("--source", "push:?backlog_frames=4", "--stage", "crop:x=10",
                   "--stage", "radial_symmetry:radii=[5,9,13,17]")
    client = daemon.connect()
    good, refused = pictures.noise(480, 640), pictures.noise(4, 4)
    frames = [pictures.raw_frame(values, 0) for values in [good] * 30 + [refused]]
    in_flight = []
    for _ in range(4):
        for frame in frames:
            client.send(push=frame)
        scrape = Scrape(daemon)
        in_flight.append(scrape.total("fovea_frames_in_flight"))
        ended = sum(scrape.total(f"fovea_frames_{way}_total")
                    for way in ("published", "dropped", "failed"))
        assert scrape.total("fovea_frames_received_total") == ended + in_flight[-1]
    assert 0 < max(in_flight) <= len(frames)

    results, losses = client.inbox["result"], client.inbox["frame_lost"]
    client.wait_until(lambda: len(results) + len(losses) == 4 * len(frames))
    eventually(lambda: Scrape(daemon).total("fovea_frames_in_flight") == 0)
    scrape = Scrape(daemon)
    dropped = sum("backlog" in lost.reason for lost in losses)
    assert scrape.total("fovea_frames_received_total") == 4 * len(frames)
    assert scrape.total("fovea_frames_published_total") == len(results)
    assert scrape.total("fovea_frames_dropped_total", reason="queue_full") == dropped
    assert scrape.total("fovea_frames_failed_total") == len(losses) - dropped > 0


def test_frames_that_the_stages_refuse_are_no_outage(serve):
    with FakeCamera(size=(64, 48)) as camera:
        daemon = serve("--source", camera.url, "--stage", "crop:x=100")
        [problem] = eventually(lambda: problems(daemon))
        assert "cannot take its camera's frames" in problem and "crop" in problem
        camera.come_back(size=(160, 120))
        eventually(lambda: not problems(daemon))
        scrape = Scrape(daemon)
    assert scrape.total("fovea_camera_outages_total") == 0
    assert scrape.total("fovea_frames_failed_total", at="source") > 0


def test_the_pools_and_the_process_are_as_they_are_said_to_be(serve):
    before = time.time()
    daemon = serve("--source", "push:")
    client = daemon.connect()
    client.send(push=pictures.raw_frame(pictures.noise(100, 640), 0))
    client.next("result")
    eventually(lambda: Scrape(daemon).total("fovea_frames_in_flight") == 0)
    scrape = Scrape(daemon)
    slots = scrape.total("fovea_pool_slots")
    assert (slots, scrape.total("fovea_pool_slots_used")) == (4, 0)
    used = scrape.total("fovea_memory_used_bytes", memory="host")
    assert slots * 64000 <= used < min(slots * 66000, scrape.total("fovea_memory_budget_bytes"))
    assert scrape.total("fovea_clients", kind="websocket") == 1

    process = Path(f"/proc/{daemon.pid}")
    resident_kib = int(re.search(r"VmRSS:\s+(\d+)", (process / "status").read_text())[1])
    assert 0.8 < scrape.total("process_resident_memory_bytes") / (1024 * resident_kib) < 1.2
    assert scrape.total("process_threads") == len(list((process / "task").iterdir()))
    assert abs(scrape.total("process_open_fds") - len(list((process / "fd").iterdir()))) <= 2
    assert before <= scrape.total("process_start_time_seconds") <= time.time()
    assert scrape.total("process_cpu_seconds_total") > 0
