"""RTSP cameras, against MediaMTX."""

import base64
import hashlib
import re
import select
import socket
import urllib.parse

import pytest

from fake_camera import FakeCamera
from fake_camera_rtsp import Clip, Relay, RtspServer
from fake_camera_watch import (PATIENT, check_that_a_pause_is_skipped, next_image_of, running,
                               waiting, watch)
from monitoring import eventually
from pictures import planes

# MediaMTX refuses any with a colon.
PASSWORD = "p@ssw/o#r?d% été"
SIZES = {"h264": (320, 240), "h264-reordered": (192, 128), "h265": (256, 144)}


@pytest.fixture(scope="module")
def clips(tool, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    return {codec: Clip(tool("ffmpeg"), folder, codec, size) for codec, size in SIZES.items()}


@pytest.fixture(scope="module")
def server(tool, tmp_path_factory, clips):
    # MediaMTX takes such a password only as a hash.
    hashed = "sha256:" + base64.b64encode(hashlib.sha256(PASSWORD.encode()).digest()).decode()
    started = RtspServer(tool("mediamtx"), tool("ffmpeg"), tmp_path_factory.mktemp("rtsp"),
                         [("me", hashed)])
    try:
        for path, clip in {**clips, "locked": clips["h264"]}.items():
            started.publish(path, clip)
        yield started
    finally:
        started.close()


def take_exact_images(client, clip, count):
    """Each must be one of the clip's frames, to the bit. Returns their ids."""
    images = [next_image_of(client, clip.size) for _ in range(count)]
    assert all(planes(image)[0].astype("u1").tobytes() in clip.lumas for image in images)
    return [image.frame_id for image in images]


@pytest.mark.parametrize("codec, options", [
    ("h264", "transport=tcp"), ("h264", "transport=udp"), ("h265", "transport=tcp"),
    ("h265", "transport=udp"), ("h264-reordered", "decoder_threads=3")])
def test_pictures_are_exact_from_the_first(serve, server, clips, codec, options):
    client = watch(serve("--source", f"{server.url(codec)}{PATIENT}&{options}"))
    take_exact_images(client, clips[codec], 18)


@pytest.mark.parametrize("codec", ["h264", "h265"])
def test_lost_packets_are_gaps_and_never_smears(serve, server, clips, codec):
    with Relay(server, codec, drop_every=41) as relay:
        client = watch(serve("--source", relay.url + PATIENT))
        ids = take_exact_images(client, clips[codec], 30)
        assert ids[-1] - ids[0] >= len(ids)
        client.stream_info("main", lambda info: info.stats.failed > 0)


def test_a_camera_returns_with_another_codec_and_size(serve, server, clips):
    with Relay(server, "changing") as relay:
        client = watch(serve("--source", relay.url + "#timeout_s=1"))
        waiting(client, "has no stream at this path")
        server.publish("changing", clips["h264"])
        take_exact_images(client, clips["h264"], 2)
        relay.go_silent()
        waiting(client, "within 1 s")
        server.publish("changing", clips["h265"])
        relay.come_back()
        take_exact_images(client, clips["h265"], 2)
        server.unpublish("changing")


def test_a_pause_is_skipped(serve, server):
    check_that_a_pause_is_skipped(serve("--source", server.url("h264") + PATIENT))


def test_basic_login_and_tls(serve, server):
    sources = {
        "raw": server.url("locked", f"me:{PASSWORD}@"),
        "escaped": server.url("locked", f"me:{urllib.parse.quote(PASSWORD, safe='')}@"),
        "tls": f"rtsps://me:{PASSWORD}@127.0.0.1:{server.tls_port}/locked",
        "nobody": server.url("locked")}
    client = serve(
        config="".join(f'[streams.{name}]\nsource = "{url}{PATIENT}"\n'
                       for name, url in sources.items()),
        env={"SSL_CERT_FILE": str(server.certificate)}).connect()
    for name in ["raw", "escaped", "tls"]:
        running(client, name)
    waiting(client, "wants a user name and password", "nobody")


def test_digest_login(serve, tool, tmp_path, clips):
    server = RtspServer(tool("mediamtx"), tool("ffmpeg"), tmp_path, [("me", "p@ss#&w")], "digest")
    try:
        server.publish("locked", clips["h264"])
        client = serve(config="".join(
            f'[streams.{name}]\nsource = "{server.url("locked", login)}{PATIENT}"\n'
            for name, login in [("right", "me:p@ss#&w@"), ("wrong", "me:no@")])).connect()
        running(client, "right")
        waiting(client, "refused the user name or password", "wrong")
    finally:
        server.close()


def test_a_session_is_kept_alive_and_ended(serve, server):
    def shorten(head):
        return re.sub(rb"(Session: \w+).*\r", rb"\1;timeout=1\r", head)

    with Relay(server, "h264", shorten) as relay:
        daemon = serve("--source", relay.url + PATIENT)
        eventually(lambda: "".join(relay.requests).count("GET_PARAMETER rtsp") >= 2)
        daemon.stop()
        assert "is waiting" not in daemon.output
        server.wait_for_output("torn down by")


def test_only_the_origin_is_contacted(serve, fovea, server):
    with FakeCamera() as other, socket.socket(type=socket.SOCK_DGRAM) as other_host:
        elsewhere = b"rtsp://127.0.0.1:%d" % other.port

        def redirect(head):
            return head.replace(b"200 OK", b"302 Found\r\nLocation: %b/x" % elsewhere)

        with Relay(server, "h264", redirect) as relay:
            assert "is not followed" in fovea("run", relay.url + PATIENT, status=1)[1]

        # The same port on the camera's own host is ours too.
        with socket.socket(type=socket.SOCK_DGRAM) as own_host:
            own_host.bind(("127.0.0.1", 0))
            port = own_host.getsockname()[1]
            other_host.bind(("127.0.0.2", port))

            def misdirect(head):
                head = re.sub(rb"(Content-Base: )rtsp://[^/]+", rb"\1" + elsewhere, head)
                return re.sub(rb"server_port=[\d-]+",
                              b"source=127.0.0.2;server_port=%d-%d" % (port, port), head)

            with Relay(server, "h264", misdirect) as relay:
                running(serve("--source", f"{relay.url}{PATIENT}&transport=udp").connect())
            assert select.select([own_host, other_host], [], [], 0)[0] == [own_host]
        assert other.connections == 0
