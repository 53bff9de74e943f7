"""Starting and stopping, as a service manager sees them."""

import socket

import pytest
from websockets.exceptions import ConnectionClosedOK

from process import TIMEOUT_S
from protocol import pb


def test_the_demo_runs_without_a_config(serve):
    client = serve().connect()
    assert client.streams
    for name, stream in list(client.streams.items()):
        if not stream.source.startswith("push:"):
            client.subscribe_results(name, max_rate=1)
            client.next("result", lambda result: result.stream == name)
            stream = client.stream_info(name, lambda info: info.state != pb.STREAM_STATE_STARTING)
            assert (stream.state, stream.reason) == (pb.STREAM_STATE_RUNNING, "")


def test_readiness_and_stopping_are_announced(serve, tmp_path):
    address = str(tmp_path / "notify")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(address)
        manager.settimeout(TIMEOUT_S)
        daemon = serve("--source", "push:", env={"NOTIFY_SOCKET": address})
        assert "READY=1" in manager.recv(4096).decode().splitlines()
        assert daemon.get("/healthz").status == 200
        daemon.terminate()
        assert "STOPPING=1" in manager.recv(4096).decode().splitlines()
        assert daemon.wait() == 0


def test_sigterm_ends_it_cleanly_whatever_its_clients_do(serve):
    daemon = serve("--source", "synthetic:bars?width=1280&height=720&fps=100")
    stalled, polite = daemon.connect(receive_buffer=65536), daemon.connect()
    stalled.subscribe_images(window=8)
    polite.subscribe_results()
    with (socket.create_connection(("127.0.0.1", daemon.port)) as unfinished,
          daemon.get("/streams/main/mjpeg")):
        unfinished.sendall(b"GET /healthz HTT")
        polite.take("result", 10)

        daemon.terminate()
        with pytest.raises(ConnectionClosedOK) as goodbye:
            polite.wait_until(lambda: False)
        assert goodbye.value.code == 1001  # "Going away"
        assert daemon.wait() == 0


def test_a_restart_takes_the_same_port_with_a_new_session(serve):
    first = serve("--source", "push:")
    old_session = first.connect().hello.session_id
    assert first.stop() == 0
    assert serve("--source", "push:", port=first.port).connect().hello.session_id != old_session
