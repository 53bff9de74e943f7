"""The routes behind the viewer's Save, Undo and Copy as TOML."""

import json
import tomllib

from fake_camera import FakeCamera

CONFIG = """
[server]
tokens_file = "tokens"

[streams."œil"]
source = "synthetic:eye?width=160&height=120"
fps = 5
queue_frames = 3
stages = [
  { type = "gaussian", name = "blur", sigma = 2 },
  { type = "gaussian", name = "gaussian", input = "source" },
  { type = "pupil" },
  { type = "calc", "größe" = "2 *\\n pupil.a" },
]
record = { path = "recordings", start = false }
sinks = [{ type = "table", path = 'a "b"\\c-{time}.csv' }]

[streams.main]
source = "synthetic:eye?width=160&height=120&fps=5"
stages = ["gaussian", "background", "pupil"]
sinks = [{ type = "table", path = "main-{time}.csv" }]
"""
VIEW, CONTROL = "view-0123456789abcdef", "control-0123456789abcdef"


def start(serve, folder, config=CONFIG):
    (folder / "tokens").write_text(f"view {VIEW}\ncontrol {CONTROL}\n")
    return serve(config=config)


def call(daemon, method, path, status=200, **body):
    with daemon.get(f"/api/{path}", CONTROL, method=method,
                    data=json.dumps(body).encode() if body else None) as response:
        text = response.read().decode()
    assert response.status == status, text
    return json.loads(text) if status == 200 else text


def checkpoint(daemon):
    return call(daemon, "POST", "streams/main/checkpoint")["id"]


def restore(daemon, start_id, end_id, status=200):
    return call(daemon, "POST", "streams/main/restore", status, **{"from": start_id, "to": end_id})


def unsaved(daemon):
    return call(daemon, "GET", "streams/main/unsaved")["changes"]


def test_the_toml_of_a_stream_reads_as_that_stream(serve, tmp_path):
    daemon = start(serve, tmp_path)
    toml = call(daemon, "GET", "streams/%C5%93il/toml")["toml"]
    assert tomllib.loads(toml)["streams"]["œil"]["record"] == {"path": "recordings", "start": False}
    first, last = CONFIG.index('[streams."'), CONFIG.index("[streams.main]")
    (tmp_path / "config0.toml").write_text(CONFIG[:first] + toml + CONFIG[last:])
    changes = call(daemon, "POST", "reload")
    assert not changes["changed"] and not changes["restarted"]
    for route in ("toml", "unsaved"):
        assert daemon.get(f"/api/streams/main/{route}", VIEW).status == 403
    for route in ("checkpoint", "restore", "revert"):
        assert daemon.get(f"/api/streams/main/{route}", VIEW, method="POST").status == 403


def test_a_password_is_never_shown_and_undo_brings_it_back(serve, tmp_path):
    with FakeCamera(fps=5) as camera:
        url = camera.url.replace("://", "://ann:hunter2@")
        daemon = start(serve, tmp_path, f'[streams.main]\nsource = "{url}"')
        toml = call(daemon, "GET", "streams/main/toml")["toml"]
        assert camera.url in toml and "password is left out" in toml and "hunter2" not in toml
        before = checkpoint(daemon)
        call(daemon, "PATCH", "streams/main", source="synthetic:bars?fps=1")
        assert camera.url in unsaved(daemon)[0] and "hunter2" not in str(unsaved(daemon))
        restore(daemon, checkpoint(daemon), before)
        assert not unsaved(daemon)


def test_undo_keeps_other_changes_or_is_refused(serve, tmp_path):
    daemon = start(serve, tmp_path)
    client = daemon.connect(token=CONTROL)

    def tune(stage, **params):
        assert not client.set_params(stage, **params).error
        return checkpoint(daemon)

    first = checkpoint(daemon)
    assert tune("background", reset={"flag": True}) == first
    second = tune("gaussian", sigma={"number": 3})
    tune("pupil", roi_x={"integer": 5})
    restore(daemon, second, first)
    assert unsaved(daemon) == ["pupil.roi_x = 5 (was 0)"]
    tune("gaussian", sigma={"number": 4})
    assert "gaussian.sigma = 4" in restore(daemon, first, second, 400)

    # A client could not add this sink again by itself.
    before = checkpoint(daemon)
    call(daemon, "PATCH", "streams/main", sinks=[], stages=["gaussian", "sobel"])
    assert {"removed stage pupil", "added stage sobel"} < set(unsaved(daemon))
    after = checkpoint(daemon)
    tune("sobel", output={"text": "x"})
    assert "sobel.output" in restore(daemon, after, before, 400)
    tune("sobel", output={"text": "magnitude"})
    restore(daemon, after, before)
    assert len(unsaved(daemon)) == 2

    call(daemon, "POST", "streams/main/save")
    assert not unsaved(daemon)
    tune("gaussian", sigma={"number": 1})
    assert unsaved(daemon) == ["gaussian.sigma = 1 (was 4)"]
    call(daemon, "POST", "streams/main/revert")
    assert not unsaved(daemon)
    call(daemon, "POST", "reload")
    assert "reloaded" in restore(daemon, after, before, 400)


def test_an_added_stream_is_new_until_it_is_saved(serve, tmp_path):
    daemon = start(serve, tmp_path)
    call(daemon, "PUT", "streams/new", source="synthetic:bars?fps=1", stages=["sobel"])
    assert call(daemon, "GET", "streams/new/unsaved")["is_new"]
    assert "no saved settings" in call(daemon, "POST", "streams/new/revert", 400)
    call(daemon, "POST", "streams/new/save")
    report = call(daemon, "GET", "streams/new/unsaved")
    assert not report["is_new"] and not report["changes"]


def test_a_failed_stream_runs_once_its_parameter_is_mended(serve):
    daemon = serve("--source", "synthetic:eye?width=160&height=120&fps=5",
                   "--stage", "pupil:roi_x=500")
    client = daemon.connect()
    client.stream_info("main", lambda info: "roi_x" in info.reason or "region" in info.reason)
    assert not client.set_params("pupil", roi_x={"integer": 5}).error
    client.stream_info("main", lambda info: info.stats.frames and not info.reason)
