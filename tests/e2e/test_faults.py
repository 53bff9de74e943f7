"""Faults in the driver under the real daemon."""

import os
import signal

import pytest

import pictures
from daemon import Daemon
from driver_shim import Driver
from monitoring import Scrape, eventually, problems, wait_for_checks

IMPATIENT = {"FOVEA_STUCK_SECONDS": "2"}
PUSHED = ("--source", "push:", "--stage", "sobel")
RECORDED = """
[streams.main]
source = "push:"
stages = [{ type = "sobel" }]
record = { path = "main.mcap" }

[streams.other]
source = "synthetic:bars?width=32&height=32"
backend = "cpu"
record = { path = "other.mcap" }
"""


@pytest.fixture
def driver(backend, binary, tmp_path):
    return Driver(binary, tmp_path, backend)


on_gpus = pytest.mark.parametrize("backend", ["opencl", "cuda"], indirect=True)
on_opencl = pytest.mark.parametrize("backend", ["opencl"], indirect=True)


@pytest.fixture
def doomed(binary, driver, tmp_path):
    """A recording daemon that has processed frame 0, and its client."""
    (tmp_path / "config.toml").write_text(RECORDED)
    daemon = Daemon(binary, [tmp_path / "config.toml"], 0, {**driver.env, **IMPATIENT})
    try:
        daemon.wait_until_listening()
        client = daemon.connect()
        client.send(push=pictures.raw_frame(pictures.noise(8, 8), 0))
        client.next("result")
        wait_for_checks(daemon)
        yield daemon, client
    finally:
        daemon.close_clients()
        daemon.stop()
        print(daemon.output)


def expect_sobel(client, frame_id, width=64):
    values = pictures.noise(48, width) // (frame_id + 1)
    client.send(push=pictures.raw_frame(values, frame_id))
    image = client.next_image()
    assert image.frame_id == frame_id
    pictures.assert_near(pictures.pixels(image), pictures.sobel_magnitude(values), levels=0.01)


def expect_loss(client, frame_id, width=64):
    client.send(push=pictures.raw_frame(pictures.noise(48, width), frame_id))
    lost = client.next("frame_lost")
    assert lost.frame_id == frame_id
    assert "could not" in lost.reason


@on_gpus
def test_a_passing_fault_costs_one_frame(serve, driver):
    daemon = serve(*PUSHED, env=driver.env)
    client = daemon.connect()
    client.subscribe_images()
    expect_sobel(client, 0)
    for index, (call, width) in enumerate(
            [("upload", 64), ("launch", 64), ("wait", 64), ("allocate", 70)]):
        driver.inject(f"{call}.once")
        expect_loss(client, 2 * index + 1, width)
        expect_sobel(client, 2 * index + 2, width)
    assert not client.inbox["frame_lost"]
    assert not problems(daemon)
    scrape = Scrape(daemon)
    assert scrape.total("fovea_frames_failed_total") == 4
    assert scrape.total("fovea_device_faults_total") == 4


@on_opencl
def test_a_frame_that_fails_half_way_leaves_nothing_in_the_next(serve, driver):
    # These bodies stand still, and the last kernel is the one that clears their sums.
    daemon = serve("--source", "nbody:?bodies=16&dt=1e-12&width=64&height=64", env=driver.env)
    client = daemon.connect()
    client.subscribe_images()
    first = client.next_image()
    assert any(first.data)
    for _ in range(3):
        fault = driver.inject("develop.once")
        while fault.exists():
            assert client.next_image().data == first.data
        for _ in range(4):
            assert client.next_image().data == first.data


@on_gpus
def test_a_device_that_comes_back_in_time_is_kept(serve, driver):
    daemon = serve(*PUSHED, env=driver.env)
    wait_for_checks(daemon)
    fault = driver.inject("launch.always")
    assert "the device of stream main is failing" in eventually(lambda: problems(daemon))[0]
    assert Scrape(daemon).total("fovea_device_up") == 0
    fault.unlink()
    eventually(lambda: not problems(daemon))
    client = daemon.connect()
    client.subscribe_images()
    expect_sobel(client, 0)


@on_opencl
def test_a_stage_that_always_fails_leaves_the_daemon_running(serve, driver):
    daemon = serve(*PUSHED, env={**driver.env, **IMPATIENT})
    client = daemon.connect()
    client.subscribe_images()
    expect_sobel(client, 0)
    driver.inject("sobel.always")
    for frame_id in range(1, 6):
        expect_loss(client, frame_id)
    wait_for_checks(daemon, 5)
    assert "the frames of stream main are failing" in problems(daemon)[0]


@on_gpus
@pytest.mark.parametrize("fault", ["launch.always", "wait.hang"])
def test_a_lost_device_fails_its_frames_and_ends_the_daemon(doomed, driver, fault, mcap, tmp_path):
    daemon, client = doomed
    client.subscribe_images()
    driver.inject(fault)
    frame_ids = list(range(1, 11))
    for frame_id in frame_ids:
        client.send(push=pictures.raw_frame(pictures.noise(8, 8), frame_id))
    assert sorted(lost.frame_id for lost in client.take("frame_lost", 10)) == frame_ids
    assert daemon.wait() == 1
    daemon.wait_for_output(r":0 \(.*\) is lost: .*(could not launch|not answered).* exits")
    assert [result.frame_id for result in mcap.load(tmp_path / "main.mcap").results] == [0]
    assert mcap.load(tmp_path / "other.mcap").results


@on_gpus
def test_a_stop_that_hangs_in_the_driver_still_ends(doomed, driver, mcap, tmp_path):
    daemon, client = doomed
    client.subscribe_images()
    driver.inject("wait.hang")
    client.send(push=pictures.raw_frame(pictures.noise(8, 8), 1))
    eventually(lambda: Scrape(daemon).total("fovea_pool_slots_used", stream="main")
               and not Scrape(daemon).total("fovea_queue_frames", stream="main"))
    os.kill(daemon.pid, signal.SIGTERM)
    assert daemon.wait() == 1
    assert mcap.load(tmp_path / "other.mcap").results
