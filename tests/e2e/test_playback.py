"""Pausing, stepping and seeking in files, and the last picture of a stream that has ended."""

import csv
import time
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from PIL import Image

from changes import call
from pictures import planes
from process import TIMEOUT_S
from protocol import pb
from tiffs import write_tiff
from videos import ffmpeg

FRAMES = 60
ROUTE = "/api/streams/main/playback"
PLACES = (47, 0, FRAMES - 1, 12, 11, 13, 24, 35, 23)
X264 = "-c:v libx264 -x264-params keyint=12:scenecut=0:bframes=3:b-adapt=0"


def numbered_frames() -> np.ndarray:
    """Frame N has the level 10 + 3 * N."""
    return np.stack([np.full((24, 32), 10 + 3 * n, np.uint8) for n in range(FRAMES)])


def write_stills(folder: Path) -> None:
    folder.mkdir()
    for number, frame in enumerate(numbered_frames()):
        Image.fromarray(frame).save(folder / f"{number}.png")


def settled(daemon: Any, state: str = "") -> dict[str, Any]:
    deadline = time.monotonic() + TIMEOUT_S
    while True:
        status: dict[str, Any] = daemon.get_json(ROUTE)
        if status["frames"] and not status["busy"] and state in ("", status["state"]):
            return status
        assert time.monotonic() < deadline, status
        time.sleep(0.01)


def move(daemon: Any, **request: object) -> dict[str, Any]:
    code, answer = call(daemon, "POST", ROUTE, request)
    assert code == 200, answer
    return settled(daemon)


def look(client: Any, stage: str = "source", stream: str = "main") -> Any:
    """The first delivery to a new subscription."""
    subscription = client.subscribe_images(
        stream, stage=stage, encoding=pb.ENCODING_RAW, with_result=True)
    delivery = client.next("image", lambda each: each.subscription == subscription)
    client.send(unsubscribe={"subscription": subscription})
    return delivery


def check_seeks(daemon: Any, frames: np.ndarray, rate: float) -> None:
    client = daemon.connect()
    assert move(daemon, paused=True)["frames"] == len(frames)
    for frame in PLACES:
        frame = min(frame, len(frames) - 1)
        status = move(daemon, frame=frame)
        assert (status["frame"], status["state"]) == (frame, "paused")
        assert status["time_s"] == pytest.approx(frame / rate, abs=1e-3)
        shown = look(client)
        assert shown.image.frame_id == frame
        assert np.array_equal(planes(shown.image)[0], frames[frame]), frame
    assert move(daemon, step=-1)["frame"] == PLACES[-1] - 1
    assert move(daemon, step=15)["frame"] == PLACES[-1] + 14
    assert np.array_equal(planes(look(client).image)[0], frames[PLACES[-1] + 14])
    assert move(daemon, time_s=round(31 / rate, 3))["frame"] == 31
    assert move(daemon, time_s=31.8 / rate)["frame"] == 31
    assert "from its start" not in daemon.output and "lost a frame" not in daemon.output


@pytest.mark.parametrize("name, options", [
    ("closed.mp4", X264), ("open.mkv", X264 + ":open-gop=1"), ("bare.h264", X264),
    ("b.avi", X264), ("b.ts", X264), ("mpeg4.avi", "-c:v mpeg4 -g 12"),
    ("open.mp4", "-c:v libx265 -x265-params keyint=12:scenecut=0:log-level=none"),
    ("vp8.webm", "-c:v libvpx -g 12"), ("ffv1.mkv", "-c:v ffv1"), ("raw.y4m", "")])
def test_a_seek_in_a_video_is_exact(serve, tmp_path, name, options):
    path = tmp_path / name
    ffmpeg(f"-f lavfi -i testsrc2=64x48:rate=25 -frames {FRAMES} -pix_fmt yuv420p {options} {path}")
    decoded = np.frombuffer(ffmpeg(f"-i {path} -vsync passthrough -f rawvideo -"), np.uint8)
    check_seeks(serve("--source", path), decoded.reshape(FRAMES, 72, 64)[:, :48], 25)


@pytest.mark.parametrize("name", ["stills", "stack.tif", "stacks", "r.mcap"])
def test_a_seek_in_stills_or_a_recording_is_exact(serve, fovea, tmp_path, name):
    frames = numbered_frames()
    if name == "r.mcap":
        # Enough for several chunks.
        frames = np.tile(frames, (1, 20, 20))
    write_tiff(tmp_path / "stack.tif", frames)
    write_stills(tmp_path / "stills")
    (tmp_path / "stacks").mkdir()
    for number, part in enumerate(np.split(numbered_frames(), 5)):
        write_tiff(tmp_path / f"stacks/{number}.tif", part)
    if name == "r.mcap":
        fovea("run", "stack.tif", "--record", name)
    check_seeks(serve("--source", tmp_path / name), frames, 30)


def test_a_change_shows_on_the_paused_frame_and_sinks_get_each_frame_once(serve, fovea, tmp_path):
    fovea("run", "synthetic:spots?width=96&height=64&count=4&frames=40", "--output", "in.y4m")
    daemon = serve(config="""
        [streams.main]
        source = "in.y4m?loop=false&wait_for_client=true"
        stages = [{ type = "background" }, { type = "spots", input = "source" },
                  { type = "threshold", input = "source" }]
        sinks = [{ type = "table", path = "out.csv" }]
        record = { path = "out.mcap" }""")
    assert call(daemon, "POST", ROUTE, {"step": 10})[0] == 200
    client = daemon.connect()
    client.subscribe_results()
    client.subscribe_images(stage="background", encoding=pb.ENCODING_RAW, with_result=True)
    assert settled(daemon)["frame"] == 9
    live = client.next("result", lambda result: result.frame_id == 9)
    while (first := client.next_image()).frame_id != 9:
        pass

    # The stages that remember give the same again, however often the frame is shown.
    other = daemon.connect()
    for _ in range(2):
        again = look(other, "background")
        assert again.image.data == first.data and again.result.spots == live.spots
    before = look(other, "threshold").image
    assert not client.set_params("threshold", value={"number": 1}).error
    after = look(other, "threshold").image
    assert after.frame_id == 9 and after.data != before.data
    unasked = client.next_image()
    assert (unasked.frame_id, unasked.revision) == (9, after.revision)

    for request in ({"frame": 3}, {"step": -1}, {"time_s": 1}):
        code, reason = call(daemon, "POST", ROUTE, request)
        assert code == 503 and "is writing" in reason
    assert move(daemon, step=1)["frame"] == 10
    move(daemon, paused=False)
    client.stream_info("main", lambda info: info.state == pb.STREAM_STATE_ENDED)
    assert [result.frame_id for result in client.take("result", 30)] == list(range(10, 40))
    assert look(daemon.connect()).image.frame_id == 39

    # Playing it again is a new run, and leaves the files alone.
    files = [(tmp_path / name).read_bytes() for name in ("out.csv", "out.mcap")]
    assert move(daemon, paused=False)["sinks_ended"]
    second = client.take("result", 40)
    assert [result.frame_id for result in second] == list(range(40))
    assert second[0].run_id > live.run_id
    settled(daemon, "ended")
    assert move(daemon, frame=5)["state"] == "paused"
    assert files == [(tmp_path / name).read_bytes() for name in ("out.csv", "out.mcap")]
    assert daemon.get("/healthz").status == 200
    with open(tmp_path / "out.csv") as table:
        ids = [int(row["frame_id"]) for row in csv.DictReader(table)]
    assert ids == sorted(4 * list(range(40)))
    assert "all 40 frames match exactly" in fovea("replay", "out.mcap", "--verify")[1]


def test_a_recording_whose_pre_roll_spans_a_seek_verifies(serve, fovea, tmp_path):
    fovea("run", "synthetic:spots?width=96&height=64&count=4&frames=40", "--output", "in.y4m")
    daemon = serve(config="""
        [streams.main]
        source = "in.y4m"
        stages = [{ type = "background" }, { type = "spots", input = "source" }]
        record = { path = "out.mcap", start = false, pre_roll_s = 100 }""")
    client = daemon.connect()
    for request in ({"step": 5}, {"frame": 30}, {"step": 3}, {"step": -1}, {"step": 2}):
        move(daemon, **request)
    path = client.request(start_recording={"stream": "main"}).path
    move(daemon, step=2)
    assert not client.request(stop_recording={"stream": "main"}).error
    assert "match exactly" in fovea("replay", path, "--verify")[1]


def test_bad_requests_and_other_sources(serve, tmp_path):
    write_stills(tmp_path / "stills")
    daemon = serve(config="""
        [streams.main]
        source = "stills"
        [streams.short]
        source = "synthetic:bars?width=32&height=24&frames=3"
        """)
    move(daemon, frame=7, paused=True)
    for body, reason in (({"frame": FRAMES}, "0 to 59"), ({"frame": -1}, "frame"),
                         ({"time_s": 9}, "0 to 1.967"), ({"frame": 1, "step": 1}, "one of"),
                         ({}, "one of"), ({"pause": True}, "paused"), ({"step": 0}, "step"),
                         ({"frame": None}, "frame"), ("[", "JSON")):
        code, text = call(daemon, "POST", ROUTE, body)
        assert code == 400 and reason in text, text
    assert settled(daemon)["frame"] == 7
    assert move(daemon, step=-100)["frame"] == 0

    assert daemon.get_json("/api/streams/short/playback") == {"seekable": False}
    code, text = call(daemon, "POST", "/api/streams/short/playback", {"paused": True})
    assert code == 400 and "not a file" in text
    client = daemon.connect()
    client.stream_info("short", lambda info: info.state == pb.STREAM_STATE_ENDED)
    assert look(client, stream="short").image.frame_id == 2


def test_steps_pass_over_a_damaged_still_both_ways(serve, tmp_path):
    write_stills(tmp_path / "stills")
    (tmp_path / "stills/20.png").write_bytes((tmp_path / "stills/20.png").read_bytes()[:50])
    daemon = serve("--source", tmp_path / "stills")
    move(daemon, frame=19, paused=True)
    assert [move(daemon, step=step)["frame"] for step in (1, -1, -1)] == [21, 21, 19]


def test_a_paused_stream_stays_healthy_past_the_silence_timeout(serve, tmp_path):
    write_stills(tmp_path / "stills")
    daemon = serve("--source", tmp_path / "stills")
    frame = move(daemon, paused=True)["frame"]
    time.sleep(12)
    assert daemon.get("/healthz").status == 200
    assert settled(daemon)["frame"] == frame
