"""GET /api/events: what the daemon remembers of starts, outages, changes and losses."""

import json
import os
import signal
import time

import pictures
from changes import change, reload_by_signal
from daemon import Daemon
from fake_camera import FakeCamera
from fleet import SMALL, Fleet, config_of
from monitoring import eventually
from protocol import pb

VIEW, CONTROL = "view-0123456789abcdef", "control-0123456789abcdef"


def events(daemon, query="", token=None):
    return daemon.get_json(f"/api/events?{query}", token)["events"]


def event(daemon, words, query="", **fields):
    """Waits for an event with these words in its text, and these fields."""
    return eventually(lambda: [one for one in events(daemon, query)
                               if words in one["text"] and fields.items() <= one.items()])[-1]


def test_outages_are_merged_and_timed_and_show_no_password(serve):
    with FakeCamera(fps=10) as camera:
        source = camera.url.replace("//", "//me:hunter2@")
        daemon = serve(config=f'streams.door.source = "{source}"\n'
                              f'api.addresses = ["http://127.0.0.1:{camera.port}"]\n'
                              'streams.lost.source = "missing.y4m"')
        event(daemon, "missing.y4m", "stream=lost&kind=failure", ongoing=True)
        for count in (1, 2):
            eventually(lambda: daemon.get_json("/api/streams/door")["state"].endswith("RUNNING"))
            camera.go_down()
            event(daemon, "No frames", count=count, ongoing=True)
            camera.come_back()
            outage = event(daemon, "No frames", count=count, ongoing=False)
        assert events(daemon, "kind=outage") == [outage]
        assert 0 < outage["duration_ms"] <= outage["last_ms"] - outage["first_ms"] + 2
        assert abs(outage["last_ms"] / 1000 - time.time()) < 300
        change(daemon, "PATCH", "door", {"source": source + "?pwd=hunter2"})
        event(daemon, "Restarted")
        assert "hunter2" not in json.dumps(events(daemon))


def test_changes_say_what_and_by_which_route(serve, tmp_path):
    daemon = serve(config=config_of(["eye"], 'stages = [{ type = "gaussian", sigma = 1.5 }]'))
    client = daemon.connect()
    for step in range(20):
        assert not client.set_params("gaussian", "eye", sigma={"number": (25 + step) / 10}).error
    assert client.set_params("gaussian", "eye", sigma={"number": -1}).error
    [drag] = events(daemon, "kind=change")
    assert (drag["text"], drag["was"], drag["route"], drag["count"]) == (
        "gaussian.sigma = 4.4", "1.5", "WebSocket", 20)

    change(daemon, "PATCH", "eye", {"stages": ["gaussian", "sobel"]})
    event(daemon, "stages = [gaussian, sobel]", was="[gaussian]", route="PATCH")
    (tmp_path / "config0.toml").write_text(config_of(["eye", "new"], "queue_frames = 3"))
    reload_by_signal(daemon)
    event(daemon, "queue_frames = 3", was="2", route="reload")
    event(daemon, "added new", kind="reload")
    event(daemon, "Started", stream="new")
    revision = daemon.get_json("/api/events")["revision"]
    change(daemon, "DELETE", "new")
    event(daemon, "Stopped", stream="new")
    assert [one["route"] for one in events(daemon, f"kind=change&after={revision}")] == ["DELETE"]

    for query, advice in ("kind=outages", "'outage'"), ("steam=a", "'stream'"), ("after=x", "'x'"):
        with daemon.get(f"/api/events?{query}") as response:
            assert response.status == 400 and advice in response.read().decode()


def test_losses_are_counted_in_frames(serve):
    daemon = serve(config="""
        [streams.spots]
        source = "synthetic:spots?count=6&width=160&height=120&fps=10"
        stages = [{ type = "spots", max_spots = 2 }, "sobel"]
        sinks = [{ type = "video", path = "a.npy", input = "sobel" }]
        always = true
        [streams.main]
        source = "push:?backlog_frames=1"
        stages = ["radial_symmetry"]""")
    client = daemon.connect()
    assert event(daemon, "'max_spots'", kind="loss")["count"] > 0
    assert not client.request(set_stages=pb.SetStages(stream="spots")).error
    event(daemon, "The sink video is failing", kind="failure", ongoing=True)
    event(daemon, "The sink video lost frames", kind="loss")
    for frame_id in range(40):
        client.send(push=pictures.raw_frame(pictures.noise(240, 320), frame_id))
    client.wait_until(lambda: len(client.inbox["result"]) + len(client.inbox["frame_lost"]) == 40)
    event(daemon, "Dropped", count=len(client.inbox["frame_lost"]))


def test_the_view_role_is_not_told_of_the_config_or_its_paths(serve, tmp_path):
    (tmp_path / "tokens").write_text(f"view {VIEW}\ncontrol {CONTROL}\n")
    config = f'server.tokens_file = "tokens"\n[streams.eye]\n{SMALL}\n'
    daemon = serve(config=config)
    for more in ('record = { path = "private", start = false }', "private = 1"):
        (tmp_path / "config0.toml").write_text(config + more)
        reload_by_signal(daemon)
    eventually(lambda: len(events(daemon, "kind=reload", VIEW)) == 2)
    assert daemon.get("/api/events").status == 401
    assert sum("private" in one["text"] for one in events(daemon, token=CONTROL)) == 2
    assert "private" not in json.dumps(events(daemon, token=VIEW))


def test_events_outlast_a_stop_a_kill_and_a_damaged_file(serve, binary, tmp_path):
    env = {"STATE_DIRECTORY": str(tmp_path), "FOVEA_BACKEND": "cpu"}
    arguments, file = ["--source", "push:"], tmp_path / "events.json"
    first = serve(*arguments, env=env)
    since_ms = first.get_json("/api/events")["since_ms"]
    assert first.stop() == 0
    killed = Daemon(binary, arguments, 0, env)
    try:
        eventually(lambda: file.read_text().count("The daemon started") == 2)
    finally:
        os.kill(killed.pid, signal.SIGKILL)
        killed.wait()
    third = serve(*arguments, env=env)
    answer = third.get_json("/api/events?stream=")
    assert (answer["since_ms"], answer["saved"]) == (since_ms, True)
    assert [one["kind"] for one in answer["events"]] == [
        "start", "stop", "start", "failure", "start"]
    assert third.stop() == 0

    file.write_text(file.read_text()[:200])
    event(serve(*arguments, env=env), "earlier events cannot be read")
    homeless = serve(*arguments, env={"STATE_DIRECTORY": str(tmp_path / "missing")})
    event(homeless, "cannot be saved", ongoing=True)
    assert not homeless.get_json("/api/events")["saved"]


def test_a_node_remembers_a_dead_one_and_lists_nothing_stale_without_nats(binary, nats, tmp_path):
    server = nats()
    with Fleet(binary, tmp_path, server.url) as fleet:
        west = fleet.add("west", config_of(["own"]))
        fleet.add("east", config_of(["attic"]))
        fleet.apply(config_of(["yard"], 'labels = ["west"]'))

        def running():
            return {one["name"] for one in west.get_json("/api/fleet")["streams"]
                    if one["state"] == "STREAM_STATE_RUNNING"}

        eventually(lambda: running() == {"own", "attic", "yard"})
        fleet.kill("east")
        event(west, "The node east is offline", ongoing=True)
        server.kill()
        event(west, "Cut off from the fleet", ongoing=True)
        event(west, "its lease could not be renewed", stream="yard")
        eventually(lambda: running() == {"own"})
        server.start()
        event(west, "Cut off from the fleet", ongoing=False)
        eventually(lambda: "its node is offline" in str(west.get_json("/api/fleet")["streams"]))
        nodes = west.get_json("/api/fleet")["nodes"]
        assert {node["name"]: node["online"] for node in nodes} == {"east": False, "west": True}
        fleet.add("east", config_of(["attic"]))
        event(west, "The node east is offline", ongoing=False)
        assert [one["name"] for one in west.get_json("/api/fleet")["streams"]].count("attic") == 1
