"""Applying a fleet's streams, where they are placed, and what nodes refuse."""

import json
import re
import shlex

import pytest

from changes import call, reload_by_signal, streams
from fleet import SMALL, Fleet, config_of, loads
from monitoring import Scrape, eventually, problems
from nats_client import NatsClient
from protocol import ROOT, pb

KERNEL = """\
PARAM_FLOAT(gain, 2, 0, 10, "Times.")
KERNEL(16, 4)
void process(FRAME_ARGUMENTS) { write_sample(global_x(), global_y(), 0, params.gain); }
"""


@pytest.fixture
def server(nats):
    return nats()


@pytest.fixture
def fleet(binary, tmp_path, server):
    with Fleet(binary, tmp_path, server.url) as made:
        yield made


def test_the_manuals_fleet(fleet):
    page = (ROOT / "docs/operations/fleet.md").read_text()
    node, cameras = re.findall(r"```toml\n(.*?)```", page, re.S)[:2]
    # Nothing here may reach for the example's camera.
    fleet.add("gpu1", re.sub(r"(?m)^(addresses|read_paths|url) = .*", "", node))
    (fleet.folder / "cameras.toml").write_text(cameras)
    for line in re.findall(r"(?m)^fovea fleet ((?:apply|status).*?)(?: +#.*)?$", page):
        fleet.command(*shlex.split(re.sub(r"--nats \S+", "", line)))
    assert "addresses" in fleet.why_not("gate", "gpu1 cannot run it")
    assert "read_paths" in fleet.why_not("microscope", "gpu1 cannot run it")
    assert fleet.settled(1)["trial"]["node"] == "gpu1"


def test_streams_go_by_capacity_and_labels(fleet, server):
    fleet.add("big", "[fleet]\ncapacity = 4")
    small = fleet.add("small", '[fleet]\ncapacity = 2\nlabels = ["usb"]')
    fleet.wait_for_nodes("big", "small")
    with NatsClient(server.port) as client:
        results = client.subscribe("fovea.results.caméra")
        fleet.apply(config_of(["a", "b"]) + config_of(["caméra"], 'labels = ["usb"]')
                    + config_of(["heavy"], 'weight = 2\nlabels = ["big"]')
                    + config_of(["huge"], "weight = 9") + config_of(["lost"], 'labels = ["ir"]'))
        first = pb.Result.FromString(results.next().data)
    running = fleet.settled(4)
    assert (running["caméra"]["node"], running["heavy"]["node"]) == ("small", "big")
    assert (first.frame_id, first.epoch) == (0, running["caméra"]["epoch"])
    assert all(node["load"] <= node["capacity"] for node in fleet.status()["nodes"])
    text = fleet.command("status")
    assert re.search(r"caméra +small +\d+ +running", text)
    assert re.search(r"huge +big has no room for a weight of 9", text)
    assert re.search(r"lost +no node has the label ir", text)

    def seen_from_small():
        seen = small.get_json("/api/fleet")
        owners = {one["name"]: one["node"] for one in seen["streams"] if one["node"]}
        return owners == {name: one["node"] for name, one in running.items()} and seen

    assert {node["url"] for node in eventually(seen_from_small)["nodes"]} == {
        node.url + "/" for node in fleet.nodes.values()}
    assert Scrape(small).total("fovea_fleet_streams", state="unplaceable") == 2

    (fleet.folder / "big.toml").write_text('[fleet]\ncapacity = 20\nlabels = ["ir"]')
    reload_by_signal(fleet.nodes["big"])
    fleet.settled(6)


def test_applying_again_disturbs_only_what_has_changed(fleet):
    node = fleet.add("one", config_of(["own"]))
    fleet.apply(config_of(["same", "stages", "source", "gone"]))
    before = fleet.settled(4)
    config = (config_of(["same"]) + config_of(["stages"], 'stages = ["sobel"]')
              + config_of(["source"], "fps = 20"))
    assert fleet.apply(config, "--dry-run").splitlines() == [
        "change source", "change stages", "remove gone", "3 would be applied, 1 unchanged"]
    assert "remove" not in fleet.apply(config, "--keep")
    refusal = fleet.apply(config + config_of(["new"]), status=2)
    assert "does not list: gone. Add --prune" in refusal
    assert "excludes" in fleet.apply(config, "--prune", "--keep", status=2)
    assert fleet.apply(config, "--prune").splitlines() == ["remove gone", "1 applied, 3 unchanged"]
    eventually(lambda: fleet.streams()["source"]["epoch"] > before["source"]["epoch"])
    after = fleet.settled(3)
    for name in ("same", "stages"):
        assert after[name]["epoch"] == before[name]["epoch"]
    eventually(lambda: streams(node)["stages"]["stages"])
    eventually(lambda: set(streams(node)) == {"own", "same", "stages", "source"})

    fleet.apply(config_of(["stages"], 'stages = ["crop:x=500,width=8,height=8"]'), "--keep")
    eventually(lambda: "keeps its old stages" in fleet.streams()["stages"]["reason"])
    assert streams(node)["stages"]["stages"][0]["type"] == "sobel"

    for method in ("PUT", "PATCH", "DELETE"):
        status, text = call(node, method, "/api/streams/same", {"source": "push:"})
        assert status == 403 and "fovea fleet apply" in text
    assert "no stream changed" in reload_by_signal(node)
    (fleet.folder / "one.toml").write_text(config_of(["same"]))
    assert "belongs to the fleet" in reload_by_signal(node)
    fleet.apply("[streams]", "--prune")
    eventually(lambda: set(streams(node)) == {"own"})


def test_a_nodes_config_limits_what_it_runs(fleet):
    (fleet.folder / "k.cl").write_text(KERNEL)
    node = fleet.add("strict", config_of(["own"]))
    fleet.apply('[streams.file]\nsource = "clips/missing.y4m"\n'
                '[streams.camera]\nsource = "http://user:secret@127.0.0.1:9/video"\n'
                + config_of(["code"], 'stages = ["kernel:file=k.cl,gain=3"]')
                + config_of(["recorded"], 'record = "tapes"') + config_of(["own"])
                + config_of(["failing"], 'stages = ["crop:x=500,width=8,height=8"]'))
    for stream, words in (("file", "read_paths"), ("camera", "addresses"), ("code", "allow_code"),
                          ("recorded", "record_paths"), ("own", "local stream"),
                          ("failing", "crop")):
        fleet.why_not(stream, words)
    assert "secret" not in fleet.command("status") + node.output
    assert not (fleet.folder / "tapes").exists()

    (fleet.folder / "k.cl").unlink()
    (fleet.folder / "strict.toml").write_text('[api]\nallow_code = true\nread_paths = ["clips"]')
    reload_by_signal(node)
    assert set(fleet.settled(2)) == {"code", "own"}
    fleet.why_not("file", "No such file")
    # The kernel goes on under orders that have none.
    fleet.apply(config_of(["code"], 'stages = ["crop:x=500,width=8,height=8"]'), "--keep")
    eventually(lambda: "keeps its old stages" in fleet.streams()["code"]["reason"])
    (fleet.folder / "strict.toml").write_text("")
    reload_by_signal(node)
    node.wait_for_output("stream code stops here: .*allow_code")
    fleet.why_not("code", "crop")
    assert "code" not in streams(node)


def test_a_stream_that_grows_gives_way(fleet):
    fleet.add("one", "[fleet]\ncapacity = 3")
    fleet.apply(config_of(["a", "b", "c"]))
    before = fleet.settled(3)
    fleet.apply(config_of(["a"], "weight = 3"), "--keep")
    fleet.why_not("a", "no room")
    assert [one["epoch"] for one in fleet.settled(2).values()] == [
        before[name]["epoch"] for name in "bc"]

    fleet.kill("one")
    assert eventually(lambda: re.search(r"one +silent|no nodes", fleet.command("status")))[0] != (
        "no nodes")


def test_a_user_with_the_manuals_permissions(nats, binary, tmp_path):
    allowed = ["fovea.results.>", "fovea.nodes.*", "$JS.API.>", "$KV.fovea_claims.>", "_INBOX.>"]
    server = nats("authorization { users: [{user: all, password: a}, {user: node, password: b, "
                  f"permissions: {{publish: {json.dumps(allowed)}}}}}] }}")
    with Fleet(binary, tmp_path, server.url.replace("//", "//all:a@")) as fleet:
        node = fleet.add("one", config_of(["door"], 'publish = "fovea.frames.door"'),
                         url=server.url.replace("//", "//node:b@"))
        fleet.apply(config_of(["camera"]))
        fleet.settled(1)
        eventually(lambda: Scrape(node).total("fovea_nats_frames_dropped_total",
                                              reason="forbidden"))
        assert "let this user publish to fovea.frames.door" in problems(node)[0]


def test_draining_and_stopping_hand_streams_over(fleet):
    for name in ("a", "b"):
        fleet.add(name)
    fleet.wait_for_nodes("a", "b")
    fleet.apply(config_of(["s1", "s2", "s3"]) + config_of(["usb"], 'labels = ["a"]'))
    before = fleet.settled(4)
    assert "unknown node 'c'" in fleet.command("drain", "c", status=2)
    assert "usb runs nowhere: a is drained" in fleet.command("drain", "a", status=1)
    assert streams(fleet.nodes["a"]) == {}
    assert loads(fleet.streams()) == {"b": 3, "": 1}
    for name, one in fleet.settled(3).items():
        assert (one["epoch"] > before[name]["epoch"]) == (before[name]["node"] == "a")

    assert fleet.nodes.pop("a").stop() == 0
    assert re.search(r"a +drained, offline", fleet.command("status"))
    fleet.add("a")
    fleet.why_not("usb", "a is drained")
    fleet.command("resume", "a")
    fleet.settled(4)
    assert fleet.nodes.pop("b").stop() == 0
    # It has left, so nothing waits for its keys to expire.
    assert "b" not in loads(fleet.streams())
    fleet.settled(4)


def test_status_shows_a_dead_node_whatever_the_local_clock_says(fleet):
    fleet.add("only")
    fleet.wait_for_nodes("only")
    fleet.kill("only")
    # By the wall clock its last report is still fresh, as it would stay on a clock that is behind.
    assert [node["online"] for node in fleet.status()["nodes"]] == [False]


def test_two_daemons_cannot_share_a_name(fleet):
    fleet.nodes["first"] = fleet.add("twin")
    fleet.wait_for_nodes("twin")
    second = fleet.add("twin")
    second.wait_for_output("a node named twin already.*--node")
    fleet.apply(config_of(["only"]))
    fleet.settled(1)
    assert list(streams(fleet.nodes["first"])) == ["only"] and not streams(second)


def test_a_wrong_config_is_not_stored(fleet):
    text = fleet.apply(f'[streams.a]\n{SMALL}\nstages = ["sobol"]\nweight = 0\nlabels = "usb"\n'
                       f'record = "one.mcap"\n[stream.b]\n' + config_of(["good"]), status=2)
    for line, words in ((3, "did you mean 'sobel'"), (4, "'weight'"), (5, "a list"),
                        (6, "name a folder"), (7, "did you mean 'streams'")):
        assert re.search(f"fleet.toml:{line}: .*{words}", text), text
    assert "there are no streams" in fleet.apply("[api]", status=2)
    assert fleet.status()["streams"] == []
    fleet.apply(config_of(["good"]))
    fleet.why_not("good", "has no nodes")


def test_the_commands_say_what_is_missing(fovea, server):
    assert "--nats URL" in fovea("fleet", "status", status=2, env={"NATS_URL": ""})[1]
    assert "did you mean 'status'" in fovea("fleet", "statsu", status=2)[1]
    assert "no nodes" in fovea("fleet", "status", env={"NATS_URL": server.url})[0]
    server.kill()
    assert str(server.port) in fovea("fleet", "status", "--nats", server.url, status=1)[1]
