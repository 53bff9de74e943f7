"""The HTTP routes, and who may open a WebSocket."""

import http.client
import re

import pytest
from websockets.exceptions import InvalidStatusCode

import pictures

BARS = "synthetic:bars?width=160&height=120"


@pytest.fixture
def daemon(serve):
    return serve("--source", BARS, "--stage", "resize:width=80")


def test_the_viewer_and_all_it_loads_come_from_the_daemon(daemon):
    with daemon.get("/") as page:
        assert page.headers.get_content_type() == "text/html"
        links = re.findall(r'(?:src|href)="(?!data:)([^"]+)"', page.read().decode())
    assert links == ["style.css", "app.js"]
    for link, content_type in zip(links, ["text/css", "text/javascript"]):
        with daemon.get(f"/{link}") as file:
            assert (file.status, file.headers.get_content_type()) == (200, content_type)
            assert file.read()


def test_health_metrics_and_the_list_of_streams(daemon):
    client = daemon.connect()
    client.subscribe_results()
    client.take("result", 3)
    assert daemon.get("/healthz").status == 200

    [stream] = daemon.get_json("/api/streams")["streams"]
    assert (stream["name"], stream["source"]) == ("main", BARS)
    assert [stage["type"] for stage in stream["stages"]] == ["resize"]

    metrics = daemon.get("/metrics").read().decode()
    for line in metrics.splitlines():
        assert re.fullmatch(r"# (HELP|TYPE) \w+ .+|\w+(\{.*\})? \S+", line)
    published = re.search(r'^fovea_frames_published_total\{stream="main"\} (\d+)$', metrics, re.M)
    assert int(published[1]) >= 2


def test_a_snapshot_shows_the_last_stage(daemon):
    with daemon.get("/streams/main/snapshot.jpg") as response:
        assert response.headers.get_content_type() == "image/jpeg"
        values = pictures.decode_jpeg(response.read())
    assert values.shape == (60, 80, 3)
    assert values.std() > 50


def test_mjpeg_carries_one_new_picture_after_another(daemon):
    with daemon.get("/streams/main/mjpeg") as response:
        assert response.headers.get_content_type() == "multipart/x-mixed-replace"
        boundary = f"--{response.headers.get_boundary()}".encode()
        parts = set()
        for _ in range(3):
            assert (response.readline().strip() or response.readline().strip()) == boundary
            headers = http.client.parse_headers(response)
            assert headers.get_content_type() == "image/jpeg"
            parts.add(response.read(int(headers["Content-Length"])))
    assert [pictures.decode_jpeg(part).shape for part in parts] == [(60, 80, 3)] * 3


def test_unknown_paths_are_not_found(daemon):
    for path in ("/nothing", "/streams/main", "/streams/main/movie", "/../CMakeLists.txt"):
        assert daemon.get(path).status == 404, path
    with daemon.get("/streams/mian/snapshot.jpg") as response:
        assert response.status == 404
        assert b"main" in response.read()


def test_websockets_from_foreign_origins_are_refused(daemon):
    assert daemon.connect(origin=daemon.url).hello.session_id
    for origin in ("http://example.com", f"{daemon.url}.example.com", "http://127.0.0.1:1", "null"):
        with pytest.raises(InvalidStatusCode) as refusal:
            daemon.connect(origin=origin)
        assert refusal.value.status_code == 403, origin


def test_a_config_may_allow_an_origin(serve):
    daemon = serve("--source", BARS, config='[server]\nallowed_origins = ["https://lab.example"]')
    assert daemon.connect(origin="https://lab.example").hello.session_id
    with pytest.raises(InvalidStatusCode):
        daemon.connect(origin="http://lab.example")
    for origin, verdict in (("https://lab.example", "*"), ("http://lab.example", None)):
        for method, path in (("OPTIONS", "/api/streams/main"), ("GET", "/streams/main/mjpeg"),
                             ("POST", "/api/reload")):
            with daemon.get(path, headers={"Origin": origin}, method=method) as response:
                assert response.status == (200 if verdict else 403)
                assert response.headers["Access-Control-Allow-Origin"] == verdict


def test_foreign_pages_change_nothing(daemon):
    for headers in ({"Origin": "http://other.example"}, {"Origin": "null"},
                    {"Origin": "http://other.example", "Host": "other.example"}):
        for method, path in (("POST", "/api/reload"), ("DELETE", "/api/streams/main")):
            assert daemon.get(path, headers=headers, method=method).status == 403, headers
    assert daemon.get_json("/api/streams/main")["name"] == "main"
    assert daemon.get("/api/reload", headers={"Origin": daemon.url}, method="POST").status == 200
    response = daemon.get("/api/reload")
    assert (response.status, response.headers["Allow"]) == (405, "POST")


def test_a_clients_words_stay_text(daemon):
    assert "default-src 'none'" in daemon.get("/").headers["Content-Security-Policy"]
    with daemon.get("/api/streams/%3Cscript%3E%0D%0AX-Mine:%201") as response:
        assert (response.status, response.headers.get_content_type()) == (404, "text/plain")
        assert response.headers["X-Content-Type-Options"] == "nosniff"
        assert "X-Mine" not in response.headers
        assert b"<script>" in response.read()
