"""Markers reach every reader once, on the frame that their reply names or on the next result."""

import csv
import os
import resource
import time
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import pictures
from changes import call, change, streams
from monitoring import eventually
from nats_client import NatsClient
from protocol import pb
from recordings import json_lines
from test_python_package import connect_fixture  # noqa: F401
from test_python_package import fovea as python_client
from viewer_page import downloaded, viewer

EYE = "synthetic:eye?width=160&height=120&fps=200"
SPOTS = "synthetic:spots?width=160&height=120&count=3&fps=100"
CSV = '{ type = "table", path = "t.csv" }'
TEXTS = ["trial 3", 'say "hi", twice; ok', "two\r\nlines", "Größe 試行 🐭", "=1+1", "-3", "'x"]


def config(source: str, *sinks: str, stages: str = '["pupil"]', more: str = "") -> str:
    return (f'[streams.main]\nsource = "{source}"\nstages = {stages}\n'
            f'sinks = [{", ".join(sinks)}]\n{more}')


def post(daemon: Any, body: Any, stream: str = "main") -> tuple[int, Any]:
    return call(daemon, "POST", f"/api/streams/{stream}/markers", body)


def mark(daemon: Any, text: str, **fields: int) -> dict[str, int]:
    status, receipt = post(daemon, {"text": text, **fields})
    assert status == 200, receipt
    return receipt


def push(client: Any, frame_id: int, size: int = 32) -> Any:
    client.send(push=pictures.raw_frame(pictures.noise(size, size), frame_id))
    return client.next("result", lambda result: result.frame_id == frame_id)


def rows_of(path: Path) -> list[dict[str, str]]:
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def marked_rows(path: Path) -> list[tuple[int, str, str]]:
    return [(int(row["frame_id"]), row["marker"], row["marker_time_ns"])
            for row in rows_of(path) if row["marker"]]


def texts_in(results: Any) -> list[str]:
    return [marker.text for result in results for marker in result.markers]


def table_texts(path: Path) -> list[str]:
    return [text for _, cell, _ in marked_rows(path) for text in cell.split("\n")]


def sink_status(daemon: Any, name: str) -> Any:
    return next(one for one in streams(daemon)["main"]["sinks"] if one["name"] == name)


def test_they_are_in_every_file_and_replay(serve: Any, fovea: Any, tmp_path: Path) -> None:
    daemon = serve(config=config(
        "push:", CSV, '{ type = "table", path = "t.jsonl" }',
        '{ type = "table", path = "each/{stage}.csv" }', more='record = "r.mcap"'))
    client = daemon.connect()
    sent = []
    for frame_id, text in enumerate(TEXTS):
        receipt = mark(daemon, text)
        assert receipt["frame_id"] == frame_id
        result = push(client, frame_id)
        assert result.markers[:] == [pb.Marker(text=text, time_ns=receipt["time_ns"])]
        assert 0 < result.ready_time_ns - receipt["time_ns"] < 60e9
        sent.append((frame_id, text, receipt["time_ns"]))
    assert not push(client, 7).markers
    own_ns = 1798000000123456789
    assert mark(daemon, "a", time_ns=own_ns) == {"frame_id": 8, "time_ns": own_ns}
    reply = client.request(add_marker={"stream": "main", "text": "b", "time_ns": 0})
    assert reply.HasField("marker") and (reply.marker.frame_id, reply.marker.time_ns) == (8, 0)
    push(client, 8)
    last_ns = mark(daemon, "end")["time_ns"]
    assert daemon.stop() == 0

    expected = [(frame_id, "'" * (text[0] in "=-'") + text, str(time_ns))
                for frame_id, text, time_ns in sent]
    expected += [(8, "a\nb", f"{own_ns} 0"), (9, "end", str(last_ns))]
    lines = json_lines((tmp_path / "t.jsonl").read_text())
    assert [(line["frame_id"], one["text"], one["time_ns"]) for line in lines
            for one in line["markers"]] == [*sent, (8, "a", own_ns), (8, "b", 0),
                                            (9, "end", last_ns)]
    assert [line["frame_id"] for line in lines if line.get("markers_only")] == [9]

    verdict = fovea("replay", "r.mcap", "--verify", "--results=replay.csv", "--record=copy.mcap")[1]
    assert "all 9 frames match" in verdict
    fovea("run", "copy.mcap", "--stage=stats", "--results=run.csv")
    for name in "t.csv", "each/pupil.csv", "replay.csv", "run.csv":
        assert marked_rows(tmp_path / name) == expected, name
        assert len(rows_of(tmp_path / name)) == 10
    table = python_client.table(tmp_path / "r.mcap")
    assert list(table) == list(rows_of(tmp_path / "t.csv")[0])
    assert table["marker"][8:].tolist() == ["a\nb", "end"] and np.isnan(table["marker"][7])
    assert table["marker"][:7].tolist() == TEXTS
    assert table["marker_time_ns"][8].tolist() == [own_ns, 0]

    served = serve(config=config("r.mcap?loop=false", '{ type = "table", path = "s.jsonl" }'))
    eventually(lambda: streams(served)["main"]["state"] == "STREAM_STATE_ENDED")
    again = json_lines((tmp_path / "s.jsonl").read_text())

    def distances(results: Any) -> list[tuple[int, str, int]]:
        return [(line["frame_id"], one["text"], one["time_ns"] - line["capture_time_ns"])
                for line in results for one in line["markers"]]

    assert distances(again) == distances(lines)
    status, reason = post(served, {"text": "late"})
    assert status == 503 and "it has ended" in reason


def test_only_the_first_line_of_a_frame_has_them(serve: Any, tmp_path: Path) -> None:
    daemon = serve(config=config(SPOTS, CSV, stages='["spots"]', more='record = "r.mcap"'))
    with viewer(f"{daemon.url}/#stream=main&span=120", tmp_path) as browser:
        browser.text("figcaption", "spots")
        # A picture brings its own result, and may come before the plots have subscribed.
        browser.find("[aria-label='Download CSV']:enabled")
        mark(daemon, "=a, b")

        def saved_markers() -> list[tuple[int, str, str]]:
            time.sleep(0.2)  # Chromium ignores downloads beyond ten a second.
            browser.click("[aria-label='Download CSV']")
            path = downloaded(tmp_path, "main-results.csv")
            rows = marked_rows(path)
            path.unlink()
            return rows

        saved = eventually(saved_markers)
    assert daemon.stop() == 0
    [(frame_id, text, _)] = marked_rows(tmp_path / "t.csv")
    assert text == "'=a, b" and saved == marked_rows(tmp_path / "t.csv")
    table = python_client.table(tmp_path / "r.mcap", spots=True)
    first, *others = table["marker"][table["frame_id"] == frame_id]
    assert first == "=a, b" and others and np.isnan(others).all()


def test_dropped_frames_and_slow_readers_lose_none(serve: Any, connect: Any,
                                                   tmp_path: Path) -> None:
    daemon = serve(config=config("synthetic:bars?width=320&height=240&fps=2000", CSV,
                                 stages='["radial_symmetry"]'))
    client = connect(daemon)
    slow = client.results("main", backlog=1, timeout=30)
    limited = client.results("main", max_rate=0.1, timeout=30)
    texts = [f"m{number}" for number in range(300)]
    receipts = [client.mark("main", text) for text in texts]
    for subscription in slow, limited:
        seen: list[str] = []
        while texts[-1] not in seen:
            seen += texts_in([next(subscription)])
        assert seen == texts
    assert streams(daemon)["main"]["stats"]["dropped"] > 0
    assert daemon.stop() == 0

    rows = rows_of(tmp_path / "t.csv")
    assert table_texts(tmp_path / "t.csv") == texts
    found = [int(row["frame_id"]) for row in rows for _ in row["marker"].split()]
    ids = [int(row["frame_id"]) for row in rows]
    assert found == [next(one for one in ids if one >= receipt.frame_id) for receipt in receipts]


def test_a_lost_frame_passes_them_on(serve: Any) -> None:
    daemon = serve(config=config("push:"))
    client = daemon.connect()
    mark(daemon, "kept")
    client.send(push=pb.Image(stream="main", encoding=pb.ENCODING_JPEG, data=b"\xff\xd8 cut off"))
    client.next("frame_lost")
    assert texts_in([push(client, 1), push(client, 2)]) == ["kept"]


def test_the_last_ones_stay_in_the_table_after_a_change(serve: Any, tmp_path: Path) -> None:
    daemon = serve(config=config("push:", CSV, '{ type = "video", path = "v.y4m" }'))
    client = daemon.connect()
    push(client, 0)
    change(daemon, "PATCH", "main", {"stages": ["stats"]})
    mark(daemon, "end")
    assert daemon.stop() == 0
    assert [(row["marker"], row["video_frame"]) for row in rows_of(tmp_path / "t.csv")] == [
        ("", "0"), ("end", "")]


def test_a_stream_that_nobody_reads_does_not_hoard_them(serve: Any) -> None:
    daemon = serve(config=config(EYE))
    for _ in range(30):
        eventually(lambda: post(daemon, {"text": "x" * 4096})[0] == 200)


def test_an_offline_camera_keeps_them_through_a_restart(
        serve: Any, fovea: Any, tmp_path: Path) -> None:
    daemon = serve(config=config(f"v4l2:{tmp_path}/absent",
                                 '{ type = "table", path = "t.jsonl" }', more='record = "takes"'))
    client = daemon.connect()
    client.subscribe_results()
    client.stream_info("main", lambda info: info.state == pb.STREAM_STATE_WAITING)
    assert mark(daemon, "offline")["frame_id"] == 0
    assert change(daemon, "PATCH", "main", {"source": EYE}) == {"restarted": ["main"]}
    mark(daemon, "online")
    first, second = (client.next("result", lambda result: result.markers) for _ in range(2))
    assert texts_in([first, second]) == ["offline", "online"]
    assert first.markers_only and not second.markers_only and first.run_id != second.run_id
    assert daemon.stop() == 0

    def texts(name: str) -> list[str]:
        lines = json_lines((tmp_path / name).read_text())
        return [one["text"] for line in lines for one in line["markers"]]

    assert (texts("t.jsonl"), texts("t-2.jsonl")) == (["offline"], ["online"])
    fovea("replay", "takes", "--verify", "--results=replay.jsonl")
    assert texts("replay.jsonl") == ["offline", "online"]


@pytest.mark.parametrize("frames", ["true", "false"])
def test_a_recording_has_those_of_its_pre_roll_and_those_just_before_its_stop(
        serve: Any, connect: Any, fovea: Any, tmp_path: Path, frames: str) -> None:
    daemon = serve(config=config("push:", stages='["spots"]', more=(
        f'record = {{ path = "takes", start = false, pre_roll_s = 600, frames = {frames} }}')))
    client = connect(daemon)
    client.mark("main", "early")
    client.push("main", pictures.noise(32, 32))
    client.start_recording("main")
    client.push("main", pictures.noise(32, 32))
    client.mark("main", "last")
    first = client.stop_recording("main")
    assert not client.push("main", pictures.noise(32, 32)).markers
    client.start_recording("main")
    second = client.stop_recording("main")

    for path, rows in (first, 3), (second, 4):
        assert texts_in(python_client.load_results(path)) == ["early", "last"]
        log = fovea("replay", path, "--results=out.csv", "--overwrite",
                    *["--verify"] * (frames == "true"))[1]
        assert "warning" not in log and len(rows_of(tmp_path / "out.csv")) == rows
        assert [row[:2] for row in marked_rows(tmp_path / "out.csv")] == [(0, "early"), (2, "last")]


def test_a_full_buffer_keeps_the_frames_that_have_them(serve: Any, tmp_path: Path) -> None:
    os.mkfifo(tmp_path / "slow.csv")
    daemon = serve(config=config("nbody:?bodies=2000&width=16&height=16&fps=200",
                                 '{ type = "table", path = "slow.csv", buffer_mib = 1 }',
                                 stages="[]"))
    eventually(lambda: sink_status(daemon, "table")["lost_frames"] > 0)
    accepted: list[str] = []

    def is_refused() -> bool:
        status, answer = post(daemon, {"text": f"m{len(accepted)}"})
        if status == 200:
            accepted.append(f"m{len(accepted)}")
        return status == 503 and "too far behind" in answer

    eventually(is_refused)
    daemon.terminate()
    assert accepted and table_texts(tmp_path / "slow.csv") == accepted
    assert daemon.wait() == 0


@pytest.mark.filterwarnings("ignore:.*hole")
def test_a_full_disk_delays_them(serve: Any, tmp_path: Path) -> None:
    daemon = serve(config=config(EYE, CSV, more='record = { path = "r.mcap", frames = false }'))

    def wait_for_more(count: str) -> None:
        for name in "table", "recording":
            goal = sink_status(daemon, name)[count] + 100
            eventually(lambda: sink_status(daemon, name)[count] >= goal)

    wait_for_more("frames")
    unlimited = resource.RLIM_INFINITY
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (1, unlimited))
    for text in "a", "b":
        mark(daemon, text)
        wait_for_more("lost_frames")
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    wait_for_more("frames")
    assert daemon.stop() == 0
    assert table_texts(tmp_path / "t.csv") == ["a", "b"]
    assert sorted(texts_in(python_client.load_results(tmp_path / "r.mcap"))) == ["a", "b"]


def test_nats_has_them_even_if_its_buffer_overflows(serve: Any, nats: Any) -> None:
    server = nats()
    server.kill()
    daemon = serve(config=f'[nats]\nurl = "{server.url}"\njetstream = true\nbuffer_mib = 1\n'
                   + config("nbody:?bodies=2000&width=16&height=16&fps=200", stages="[]"))
    mark(daemon, "in the outage")
    goal = sink_status(daemon, "nats_results")["lost_frames"] + 100
    eventually(lambda: sink_status(daemon, "nats_results")["lost_frames"] > goal)
    server.start()
    eventually(lambda: sink_status(daemon, "nats_results")["frames"] > 0)
    mark(daemon, "after it")
    assert daemon.stop() == 0
    with NatsClient(server.port) as client:
        results = [pb.Result.FromString(message.data) for message in client.read_stream()]
    assert texts_in(results) == ["in the outage", "after it"]


def test_what_cannot_be_kept_is_refused(serve: Any, connect: Any) -> None:
    daemon = serve(config=config("push:"))
    for body, complaint in [
            ("", "not a JSON object"), ("trial 3", "not a JSON object"), ("{}", "needs a text"),
            ('{"text": ""}', "needs a text"), ('{"text": 3}', "must be like"),
            ('{"txt": "a"}', "txt"), ('{"text": "a", "time_ns": 1.5}', "whole number"),
            ('{"text": "a\\u0000"}', "U+0000"), ('{"text": "\\ud83d"}', "must be like"),
            (b'{"text": "\xff"}', "UTF-8"), ({"text": "é" * 2049}, "the limit is 4096"),
            ({"text": "a", "stream": "other"}, "another stream")]:
        status, reason = post(daemon, body)
        assert status == 400 and complaint in reason, (body, reason)
    assert post(daemon, {"text": "a"}, "mian")[0] == 404
    assert call(daemon, "GET", "/api/streams/main/markers")[0] == 405

    client = connect(daemon)
    with pytest.raises(TypeError, match=r"str\(3\)"):
        client.mark("main", 3)
    for text, count in ("x", 5000), ("x" * 4096, 25):
        for _ in range(count):
            client.mark("main", text)
        with pytest.raises(python_client.RefusedError, match=f"{count} markers waiting"):
            client.mark("main", text)
        assert post(daemon, {"text": text})[0] == 503
        assert texts_in([client.push("main", pictures.noise(32, 32))]) == [text] * count
