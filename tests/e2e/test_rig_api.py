"""What a client asks before it sets up a stream, and what the demo allows."""

import json
import os
import socket
from pathlib import Path

import numpy as np
import pytest

from changes import call, change, reload_by_signal, streams
from gige_camera import write_y4m

BARS = "synthetic:bars?width=64&height=48&fps=5"
MAIN = f'[streams.main]\nsource = "{BARS}"\n'


def write_clip(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_y4m(path, np.random.default_rng(1).integers(0, 256, (3, 48, 64)))


def line_in(reason: str) -> str:
    return reason.strip().split("in the config: ")[1]


def test_browsing_stays_within_the_allowed_folders(serve, tmp_path):
    clips = tmp_path / "clips"
    for name in ("clips/b10.y4m", "clips/b2.y4m", "clips/.hidden", "clips/day/a.y4m", "out/c.y4m"):
        write_clip(tmp_path / name)
    (clips / "outside").symlink_to(tmp_path / "out")
    (clips / "inside.y4m").symlink_to(clips / "b2.y4m")
    os.mkfifo(clips / "pipe")
    daemon = serve(config='[api]\nread_paths = ["clips/", "missing", "/dev/null"]\n')

    def browse(path):
        return call(daemon, "POST", "/api/browse", {"path": str(path)})

    assert browse("")[1] == {"folders": [str(clips)], "files": [], "truncated": False}
    listing = browse(clips)[1]
    assert listing["folders"] == [str(clips / "day")]
    assert [Path(file).name for file in listing["files"]] == ["b2.y4m", "b10.y4m", "inside.y4m"]
    for path in (tmp_path, tmp_path / "nothing", clips / "outside", clips / ".." / "clips"):
        assert browse(path)[0] == 403
    assert browse(clips / "b2.y4m")[0] == browse(clips / "nothing")[0] == 400
    assert call(daemon, "POST", "/api/browse", {"path": 3})[0] == 400

    for index in range(5001):
        (clips / "day" / f"{index}.png").touch()
    listing = browse(clips / "day")[1]
    assert listing["truncated"] and len(listing["files"]) == 5000


@pytest.mark.parametrize("table", [
    {"source": "clips/a b.y4m?loop=false"},
    {"source": "file:clips/a b.y4m"},
    {"source": "shm:frames.sock"},
    {"source": BARS, "record": "sessions"},
    {"source": BARS, "sinks": [{"type": "table", "path": "out/day{time}/a.csv"}]},
    {"source": BARS, "sinks": [{"type": "video", "path": "a.y4m"}]},
], ids=json.dumps)
def test_the_line_that_a_refusal_ends_with_lifts_it(serve, tmp_path, table):
    write_clip(tmp_path / "clips/a b.y4m")
    daemon = serve(config="[api]\n")
    status, reason = call(daemon, "PUT", "/api/streams/new", table)
    assert status == 403 and str(tmp_path) not in reason
    (tmp_path / "config0.toml").write_text(f"[api]\n{line_in(reason)}\n")
    reload_by_signal(daemon)
    assert change(daemon, "PUT", "new", table) == {"added": ["new"]}


def test_only_the_control_role_sees_paths_and_devices(serve, tmp_path):
    view, control = "view-0123456789abcdef", "control-0123456789abcdef"
    (tmp_path / "tokens").write_text(f"view {view}\ncontrol {control}\n")
    daemon = serve(config='[server]\ntokens_file = "tokens"\n' + MAIN)
    for path, data in (("limits", None), ("streams/main/io", None), ("browse", b"{}"),
                       ("cameras", b"{}")):
        statuses = [daemon.get(f"/api/{path}", token, data=data).status
                    for token in (None, view, control)]
        assert statuses == [401, 403, 200]
    sinks = {sink["name"] for sink in daemon.get_json("/api/types", view)["sinks"]}
    assert "table" in sinks and "clients" not in sinks
    assert daemon.get("/api/streams/other/io", control).status == 404


def test_a_search_for_genicam_cameras_must_be_allowed(gige_camera, serve, tmp_path):
    gige_camera(write_clip(tmp_path / "clip.y4m"))
    daemon = serve(config="[api]\n")
    found = call(daemon, "POST", "/api/cameras")[1]
    assert found["cameras"] == []
    lines = [line_in(note) for note in found["notes"]]
    assert lines == ['read_paths = ["/dev/video0"]', 'addresses = ["genicam://any"]']

    config = f"[api]\n{lines[1]}\n"
    found = call(serve(config=config, env={"FOVEA_NO_BROADCAST": "1"}), "POST", "/api/cameras")[1]
    assert found["cameras"] == [] and "FOVEA_NO_BROADCAST" in found["notes"][-1]
    for allowed, source in (("", "genicam:"), (', "genicam://127.0.0.1"', "genicam:127.0.0.1")):
        daemon = serve(config=f'[api]\naddresses = ["genicam://any"{allowed}]\n')
        [camera] = call(daemon, "POST", "/api/cameras")[1]["cameras"]
        assert (camera["source"], camera["refusal"]) == (source, "")


def test_the_demo_saves_and_keeps_to_its_folder(serve, data_home):
    daemon = serve()
    folder = data_home / "fovea/demo"
    assert folder.stat().st_mode & 0o777 == 0o700
    write_clip(folder / "clip.y4m")
    table = {"source": "clip.y4m", "stages": ["stats"],
             "sinks": [{"type": "table", "path": "{time}.csv"}]}
    change(daemon, "PUT", "mine", table)
    assert call(daemon, "POST", "/api/streams/mine/save")[0] == 200
    saved = data_home / "fovea/demo.saved"
    for refused in ({"source": str(saved)}, {"source": BARS, "record": str(saved)},
                    {"source": BARS, "stages": [{"type": "expr", "formula": "v"}]}):
        assert call(daemon, "PUT", "/api/streams/other", refused)[0] == 403
    for path in ("/api/browse", "/api/cameras", "/api/streams/mine/save"):
        assert daemon.get(path, headers={"Origin": "http://elsewhere.example"},
                          data=b"{}").status == 403
        # A page can make a browser send a GET without an Origin.
        assert daemon.get(path).status == 405
    assert daemon.stop() == 0
    assert list(folder.glob("*.csv"))
    assert streams(serve())["mine"]["source"] == "clip.y4m"


def test_a_sinks_password_is_left_out_and_marked(serve):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"rtsp://user:secret@127.0.0.1:{server.getsockname()[1]}/out"
        daemon = serve(config=MAIN + f'sinks = [{{ type = "video", path = "{url}" }}]\n')
        io = daemon.get_json("/api/streams/main/io")
    assert io["sinks"][0]["redacted"] == ["path"] and "secret" not in json.dumps(io)
