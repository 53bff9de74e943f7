"""Past a limit the refusal is clear and comes early, and everything else goes on."""

import http.client
import socket
from contextlib import ExitStack

import pytest
from websockets.exceptions import InvalidStatusCode

from changes import reload_by_signal
from process import TIMEOUT_S
from protocol import pb

STREAMS = """
[streams.main]
source = "synthetic:bars?width=640&height=480&fps=50"
"""
PUT = "PUT /api/streams/new HTTP/1.1\r\nHost: localhost\r\n"


@pytest.fixture
def dial():
    """dial(daemon, text) connects, and sends the start of a request."""
    with ExitStack() as stack:
        def connect(daemon, text=""):
            peer = stack.enter_context(socket.socket())
            peer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            peer.settimeout(TIMEOUT_S)
            peer.connect(("127.0.0.1", daemon.port))
            peer.sendall(text.encode())
            return peer

        yield connect


def answer(peer):
    response = http.client.HTTPResponse(peer)
    response.begin()
    return response.status, response.read().decode()


def test_bodies_may_be_chunked_or_wait_for_leave(serve, dial):
    daemon = serve(config=STREAMS)
    peer = dial(daemon, PUT + "Expect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n")
    assert peer.recv(4096) == b"HTTP/1.1 100 Continue\r\n\r\n"
    peer.sendall(b'a\r\n{"source":\r\n8\r\n"push:"}\r\n0\r\n\r\n')
    assert answer(peer)[0] == 200
    peer.sendall(b"GET /api/streams/new HTTP/1.1\r\nHost: localhost\r\n\r\n")
    assert '"source":"push:"' in answer(peer)[1]


def test_a_change_outlives_its_client(serve, dial):
    daemon = serve(config=STREAMS)
    client = daemon.connect()
    dial(daemon, PUT + 'Content-Length: 18\r\n\r\n{"source":"push:"}').close()
    client.wait_until(lambda: "new" in client.streams)


def test_large_bodies_and_headers_are_refused_before_they_end(serve, dial):
    daemon = serve(config=STREAMS)
    for start, status in ((PUT + "Content-Length: 1048577\r\n\r\n", 413),
                          (PUT + "Expect: 100-continue\r\nContent-Length: 9999999999\r\n\r\n", 413),
                          (PUT + "Transfer-Encoding: chunked\r\n\r\n100001\r\n", 413),
                          (PUT + "Cookie: " + "x" * 40_000, 431),
                          (PUT + "Cookie: x\r\n" * 10_000, 431)):
        refusal = answer(dial(daemon, start))
        assert refusal[0] == status and "the limit is" in refusal[1]
    assert daemon.get("/", headers={"Cookie": "x" * 30_000}).status == 200


def test_a_large_message_is_refused_by_its_header(serve):
    daemon = serve(config="[server]\nmax_message_mib = 1\n" + STREAMS)
    start = pb.ClientMessage(request_id=7).SerializeToString()
    for size in ((1 << 20) + 1, 1 << 62):
        client = daemon.connect_bare()
        client.send_data(start, announced=size)
        reply = client.next("reply")
        assert reply.request_id == 7 and f"{size} bytes or more is too large" in reply.error

    client = daemon.connect()
    client.send_data([bytes(300_000)] * 8)
    assert "max_message_mib" in client.next("reply").error
    client.send_data([bytes(1 << 19)] * 2)
    assert "damaged" in client.next("reply").error
    client.subscribe_results()


def test_a_reload_changes_the_number_of_clients(serve, tmp_path):
    daemon = serve(config="[server]\nmax_clients = 1\n" + STREAMS)
    daemon.connect()
    with pytest.raises(InvalidStatusCode, match="503"):
        daemon.connect()
    assert daemon.get("/healthz").status == 200
    (tmp_path / "config0.toml").write_text(STREAMS)
    reload_by_signal(daemon)
    assert daemon.connect().hello.session_id


def test_silent_connections_keep_nobody_out(serve, dial):
    daemon = serve(config="[server]\nmax_handshakes = 8\nhandshake_timeout_s = 600\n" + STREAMS)
    client = daemon.connect()
    silent = [dial(daemon) for _ in range(40)]
    status, text = answer(silent[0])
    assert status == 503 and "max_handshakes" in text
    assert daemon.get("/healthz").status == 200
    client.subscribe_results()


def test_an_unfinished_request_runs_out_of_time(serve, dial):
    daemon = serve(config="[server]\nhandshake_timeout_s = 1\n" + STREAMS)
    for peer in (dial(daemon), dial(daemon, "GET / HTTP/1.1\r\nHo")):
        assert peer.recv(1) == b""


def test_dead_and_stalled_peers_are_let_go(serve, dial):
    daemon = serve(config="[server]\nidle_timeout_s = 3\n" + STREAMS)
    healthy = daemon.connect()
    daemon.connect_bare()
    daemon.connect_bare(receive_buffer=4096).send(subscribe_images={"stream": "main", "window": 64})
    mjpeg = dial(daemon, "GET /streams/main/mjpeg?quality=100 HTTP/1.1\r\n\r\n")
    assert mjpeg.recv(12) == b"HTTP/1.1 200"

    def only_the_healthy_is_left():
        text = daemon.get("/metrics").read().decode()
        return 'kind="websocket"} 1\n' in text and 'kind="mjpeg"} 0\n' in text

    # It has only answered pings, and it came first.
    healthy.wait_until(only_the_healthy_is_left)
    healthy.subscribe_results()
