"""The Python client's connection: outages, pings, tokens and TLS."""

import contextlib
import os
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from changes import reload_by_signal
from process import TIMEOUT_S
from test_python_package import connect_fixture, fovea  # noqa: F401
from test_tls import make_certificate

STREAMS = """
[streams.main]
source = "synthetic:bars?width=64&height=48&fps=100"

[streams.pushed]
source = "push:"
"""
FRAME = np.zeros((4, 4), np.uint8)
VIEW, CONTROL = "view-0123456789abcdef", "control+/=0123456789"


class Relay:
    """Carries connections to a daemon in pieces of a few bytes, and can cut them."""

    def __init__(self, port):
        self._port = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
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
    ids = []
    while not any(gap.cause == cause for gap in loop.gaps):
        ids.append(next(loop).frame_id)
    return ids


def test_a_broken_connection_is_resumed_and_its_gap_counted(serve, connect, caplog):
    with contextlib.closing(Relay(serve(config=STREAMS).port)) as relay:
        client = connect(relay)
        results = client.results("main", timeout=TIMEOUT_S)
        images = client.images("main", max_width=8, timeout=TIMEOUT_S)
        ids = [next(results).frame_id]
        relay.cut()
        ids += read_until_gap(results, "reconnected")
        assert results.missed == ids[-1] - ids[0] + 1 - len(ids) > 0
        read_until_gap(images, "reconnected")
        assert list(images.gaps) == [fovea.Gap("main", "reconnected", None)]
        assert next(images).width == 8 and client.push("pushed", FRAME).stream == "pushed"
        assert "reconnecting" in caplog.text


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
