"""The Python client's connection: outages, pings, tokens and TLS."""

import base64
import contextlib
import hashlib
import os
import re
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pytest

from certificates import make_certificate
from changes import reload_by_signal
from process import TIMEOUT_S
from protocol import pb
from test_python_package import connect_fixture, fovea, run_python  # noqa: F401

STREAMS = """
[streams.main]
source = "synthetic:bars?width=64&height=48&fps=100"

[streams.pushed]
source = "push:"
"""
FRAME = np.zeros((4, 4), np.uint8)
VIEW, CONTROL = "view-0123456789abcdef", "control+/=0123456789"


class Relay:
    """Carries connections to a daemon in pieces of a few bytes, and can cut them.

    New ones wait while `barrier` is held.
    """

    def __init__(self, port):
        self._port = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self.barrier = threading.Lock()
        self.url = f"127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        for end in list(self._sockets):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._sockets.append(self._listener)
        self.cut()
        for end in self._sockets:
            end.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while near := self._listener.accept()[0]:
                near.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                with self.barrier:
                    far = socket.create_connection(("127.0.0.1", self._port))
                self._sockets += [near, far]
                for ends in (near, far, 1 << 16), (far, near, 7):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    @staticmethod
    def _carry(source, sink, piece):
        with contextlib.suppress(OSError):
            while data := source.recv(piece):
                sink.sendall(data)


def read_until_gap(loop, cause):
    """The frame ids up to the first after such a gap."""
    ids, deadline = [], time.monotonic() + TIMEOUT_S
    while not any(gap.cause == cause for gap in loop.gaps):
        assert time.monotonic() < deadline
        ids.append(next(loop).frame_id)
    return ids


def test_a_broken_connection_is_resumed_and_its_gap_counted(serve, connect, caplog):
    daemon = serve(config=STREAMS)
    with contextlib.closing(Relay(daemon.port)) as relay:
        client = connect(relay)
        results = client.results("main", timeout=TIMEOUT_S)
        images = client.images("main", max_width=8, timeout=TIMEOUT_S)
        ids = [next(results).frame_id]
        with relay.barrier:
            relay.cut()
            list(islice(connect(daemon).results("main"), 5))
        ids += read_until_gap(results, "reconnected")
        assert results.missed == ids[-1] - ids[0] + 1 - len(ids) > 0
        read_until_gap(images, "reconnected")
        assert list(images.gaps) == [fovea.Gap("main", "reconnected", None)]
        assert next(images).width == 8 and client.push("pushed", FRAME).stream == "pushed"
        assert "reconnecting" in caplog.text


def test_images_keep_their_stage_through_a_reconnection(serve, connect):
    daemon = serve(config=STREAMS)
    with contextlib.closing(Relay(daemon.port)) as relay:
        images = connect(relay).images("main", max_width=8, timeout=TIMEOUT_S)
        connect(daemon).set_stages("main", ["sobel"])
        relay.cut()
        read_until_gap(images, "reconnected")
        assert next(images).stage == "source"


def test_a_forked_process_is_refused_and_leaves_the_connections_alone(serve):
    output = run_python("-c", """if True:
        import fovea, numpy, os, sys
        frame = numpy.zeros((4, 4), "uint8")
        with fovea.Client(sys.argv[1], reconnect=False) as client:
            results = client.results("pushed", timeout=30)
            if os.fork() == 0:
                for call in client.streams, lambda: client.push("pushed", frame), results.__next__:
                    try:
                        call()
                    except ValueError as error:
                        print(error)
                sys.exit()
            os.wait()
            print(client.push("pushed", frame) == next(results))""", serve(config=STREAMS).url)
    assert output.count("in each process") == 3 and output.endswith("True\n")


def test_a_url_without_a_port_means_what_it_does_in_a_browser():
    for address, port in (("https://localhost/", 443), ("http://localhost", 80),
                          ("localhost", 8750), ("wss://localhost/ws", 8750)):
        assert fovea._endpoint.Endpoint(address, "", None).authority == f"localhost:{port}"


def test_a_message_that_a_proxy_has_split_is_joined(connect):
    hello = pb.ServerMessage(hello={"catalog": {"streams": [{"name": "split"}]}})
    first, rest = hello.SerializeToString()[:3], hello.SerializeToString()[3:]
    reply = pb.ServerMessage(reply={"request_id": 1}).SerializeToString()
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        listing = pool.submit(lambda: connect(address).streams())
        with listener.accept()[0] as peer:
            key = re.search(rb"Key: (\S+)", peer.recv(4096))[1]
            proof = hashlib.sha1(key + b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11").digest()
            peer.sendall(b"HTTP/1.1 101 OK\r\nSec-WebSocket-Accept: %s\r\n\r\n"
                         % base64.b64encode(proof))
            # A first piece, an unasked pong, and the last piece.
            for start, payload in (0x02, first), (0x8A, b"x"), (0x80, rest):
                peer.sendall(bytes([start, len(payload)]) + payload)
            peer.recv(4096)
            peer.sendall(bytes([0x82, len(reply)]) + reply)
            assert list(listing.result()) == ["split"]


def test_loops_and_calls_outlast_a_restart_of_the_daemon(serve, connect):
    daemon = serve(config=STREAMS)
    client, brittle = connect(daemon), connect(daemon, reconnect=False)
    results, gone = client.results("main", timeout=TIMEOUT_S), client.results("pushed")
    unresumed = brittle.results("main")
    daemon.stop()
    with pytest.raises(fovea.ConnectError):
        list(unresumed)
    with pytest.raises(fovea.ConnectError, match="is `fovea serve` running there"):
        brittle.streams()
    with ThreadPoolExecutor(1) as pool:
        listing = pool.submit(client.streams)
        serve(config=STREAMS.replace("pushed", "other"), port=daemon.port)
    assert set(listing.result()) == {"main", "other"}
    read_until_gap(results, "restarted")
    assert "reconnected" not in [gap.cause for gap in results.gaps]
    with pytest.raises(fovea.StreamError, match="'pushed' cannot be resumed"):
        list(gone)


def test_a_silent_connection_counts_as_lost(serve, connect, monkeypatch):
    monkeypatch.setattr("fovea._feed.SILENCE_S", 0.2)
    daemon = serve(config=STREAMS)
    results = connect(daemon, reconnect=False).results("main")
    os.kill(daemon.pid, signal.SIGSTOP)
    try:
        with pytest.raises(fovea.ConnectError, match="silent"):
            list(results)
    finally:
        os.kill(daemon.pid, signal.SIGCONT)


def test_pings_are_answered_while_the_user_does_nothing(serve, connect):
    daemon = serve(config="server.idle_timeout_s = 2\n" + STREAMS)
    client = connect(daemon, reconnect=False)
    results = client.results("pushed", timeout=TIMEOUT_S)
    # One that came later and answers no ping is let go, so these two have been tried as well.
    time.sleep(0.5)
    daemon.connect_bare()
    daemon.wait_for_clients("websocket", 3)
    daemon.wait_for_clients("websocket", 2)
    time.sleep(0.5)
    daemon.wait_for_clients("websocket", 2)
    assert client.push("pushed", FRAME) == next(results)


def test_tokens_come_from_the_argument_or_the_environment(serve, connect, tmp_path, monkeypatch):
    tokens = tmp_path / "tokens"
    tokens.write_text(f"view {VIEW}\ncontrol {CONTROL}\n")
    tokens.chmod(0o600)
    daemon = serve(config='server.tokens_file = "tokens"\n' + STREAMS)
    with pytest.raises(fovea.AccessError, match="needs a token.*FOVEA_TOKEN"):
        connect(daemon)
    with pytest.raises(fovea.AccessError, match="401 .*token"):
        connect(daemon, token=VIEW[::-1])
    monkeypatch.setenv("FOVEA_TOKEN", VIEW + "\n")
    assert connect(daemon, token=CONTROL).push("pushed", FRAME).frame_id == 0
    viewer = connect(daemon)
    with pytest.raises(fovea.RefusedError, match="control role"):
        viewer.push("pushed", FRAME)
    results = viewer.results("main")
    tokens.write_text(f"control {CONTROL}\n")
    reload_by_signal(daemon)
    with pytest.raises(fovea.AccessError):
        list(results)


def test_tls_checks_the_certificate_and_its_name(serve, connect, tmp_path):
    make_certificate(tmp_path, "IP:127.0.0.1")
    ca_file = tmp_path / "fovea.tls_certificate"
    daemon = serve(config=f'server.tls_certificate = "{ca_file}"\n'
                   f'server.tls_key = "fovea.tls_key"\n{STREAMS}')
    client = connect(daemon, ca_file=ca_file)
    frame = np.random.default_rng(1).integers(0, 256, (1080, 1920, 3), np.uint8)
    assert np.array_equal(client.process("pushed", frame), frame)
    assert next(client.images("main")).width == 64
    with pytest.raises(fovea.AccessError, match="not trusted.*ca_file"):
        connect(daemon)
    with pytest.raises(fovea.AccessError, match="not trusted.*localhost"):
        connect(f"wss://localhost:{daemon.port}", ca_file=ca_file)
    with pytest.raises(fovea.ConnectError, match="400 .*TLS"):
        connect(f"127.0.0.1:{daemon.port}")
    with pytest.raises(fovea.ConnectError, match="no certificate, use http"):
        connect(serve(config=STREAMS).url.replace("http", "https"))


def test_addresses_take_many_forms_and_no_proxy(serve, connect, monkeypatch):
    port = serve(config=STREAMS).port
    with socket.socket() as deaf_proxy:
        deaf_proxy.bind(("127.0.0.1", 0))
        for name in "http_proxy", "https_proxy", "ws_proxy", "all_proxy":
            monkeypatch.setenv(name, f"http://127.0.0.1:{deaf_proxy.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.delenv("NO_PROXY", raising=False)
        for form in "127.0.0.1:{}", "ws://127.0.0.1:{}/ws", "http://127.0.0.1:{}/?a=1#stream=main":
            assert "main" in connect(form.format(port)).streams()
    for address, options, reason in [
        ("ftp://127.0.0.1:{}", {}, "Allowed: HOST:PORT"),
        ("127.0.0.1:{}x", {}, "Allowed: HOST:PORT"),
        ("127.0.0.1:{}", {"token": "view " + VIEW}, "without its role"),
        ("127.0.0.1:{}", {"ca_file": "ca.pem"}, "needs an address with https"),
        ("https://127.0.0.1:{}", {"ca_file": "absent.pem"}, "'absent.pem' gives no PEM"),
        ("127.0.0.1:{}", {"timeout": 0}, "timeout is 0"),
    ]:
        with pytest.raises(ValueError, match=reason):
            connect(address.format(port), **options)
    with pytest.raises(fovea.ConnectError, match="/healthz did not accept a WebSocket"):
        connect(f"127.0.0.1:{port}/healthz")
