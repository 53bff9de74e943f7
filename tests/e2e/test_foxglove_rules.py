"""Access, bad messages and slow clients under Foxglove's protocol."""

import itertools
import json
import struct
import time

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatusCode

import pictures
from changes import reload_by_signal
from client import WebSocket
from monitoring import Scrape, eventually
from process import TIMEOUT_S
from protocol import pb

SDK, WEBSOCKET = "foxglove.sdk.v1", "foxglove.websocket.v1"
VIEW, OTHER = "view-0123456789abcdef", "other-0123456789abcdef"
PUSHED = '[streams.main]\nsource = "push:"\n'
ERROR = 2
# A client that has taken no image for a second is due one only this often.
STALLED_PERIOD_S = 0.6


class Peer(WebSocket):
    """Sends what no client library would, and answers pings only while it reads."""

    def __init__(self, port, path="/", subprotocols=(WEBSOCKET,), **options):
        super().__init__(port, path, subprotocols=subprotocols, **options)
        assert self.next()["op"] == "serverInfo"
        self.channels = {channel["topic"]: channel["id"] for channel in self.next()["channels"]}

    def next(self):
        data = self.receive_data()
        if isinstance(data, str):
            return json.loads(data)
        op, subscription, time_ns = struct.unpack_from("<BIQ", data)
        return {"op": op, "id": subscription, "time_ns": time_ns, "data": data[13:]}

    def until(self, wanted):
        """Returns all messages up to the first that is wanted."""
        deadline = time.monotonic() + TIMEOUT_S
        messages = [self.next()]
        while not wanted(messages[-1]):
            assert time.monotonic() < deadline, "waited in vain"
            messages.append(self.next())
        return messages

    def subscribe(self, *topics, first_id=0):
        self.send_data(json.dumps({"op": "subscribe", "subscriptions": [
            {"id": index, "channelId": self.channels[topic]}
            for index, topic in enumerate(topics, first_id)]}))

    def error(self):
        status = self.next()
        assert (status["op"], status["level"]) == ("status", ERROR)
        return status["message"]


@pytest.fixture
def connect():
    peers = []

    def start(daemon, *arguments, **options):
        peers.append(Peer(daemon.port, *arguments, **options))
        return peers[-1]

    yield start
    for peer in peers:
        peer.close()


def refusal(connect, *arguments, **options):
    with pytest.raises(InvalidStatusCode) as refused:
        connect(*arguments, **options)
    return refused.value.status_code


def test_both_subprotocols_work_on_both_paths_and_fovea_v1_wins(serve, connect):
    daemon = serve(config=PUSHED)
    for path, name in itertools.product(("/", "/ws"), (SDK, WEBSOCKET)):
        assert connect(daemon, path, ["chat", name]).peer.subprotocol == name
        client = daemon.connect(path=path, subprotocols=[name, "fovea.v1"])
        assert client.peer.subprotocol == "fovea.v1"
    daemon.wait_for_clients("websocket", 8)
    assert refusal(connect, daemon, "/", ["foxglove.sdk.v2"]) == 400


def test_an_origin_must_be_allowed_and_the_log_says_how(serve, connect):
    daemon = serve(config='[server]\nallowed_origins = ["file://"]\nmax_clients = 1\n' + PUSHED)
    assert refusal(connect, daemon, origin="https://lab.example") == 403
    daemon.wait_for_output("Foxglove client .* https://lab.example .* add it to allowed_origins")
    assert refusal(connect, daemon, origin="null") == 403
    assert connect(daemon, origin="file://").channels
    assert refusal(connect, daemon) == 503


def test_a_view_token_is_enough_until_a_reload_takes_it(serve, connect, tmp_path):
    (tmp_path / "tokens").write_text(f"view {VIEW}\n")
    daemon = serve(config='[server]\ntokens_file = "tokens"\n' + PUSHED)
    for path in ("/", "/ws", f"/?token={OTHER}"):
        assert refusal(connect, daemon, path) == 401
    peer = connect(daemon, f"/?token={VIEW}")
    (tmp_path / "tokens").write_text(f"view {OTHER}\n")
    reload_by_signal(daemon)
    with pytest.raises(ConnectionClosed, match="1008"):
        peer.next()
    assert "0123456789" not in daemon.output


def test_a_bad_message_gets_an_error_and_the_connection_goes_on(serve, connect):
    daemon = serve(config=PUSHED)
    peer = connect(daemon)
    peer.subscribe("/main/results")
    subscribe = '{"op": "subscribe", "subscriptions": [%s]}'
    for message, complaint in [
            ("{", "JSON object"), ("[]", "JSON object"), ("", "JSON object"),
            ('{"a":' + "[" * 20_000, "JSON object"), ("{}", "Allowed: subscribe, unsubscribe"),
            ('{"op": "subscrib\\n"}', "did you mean 'subscribe'"),
            ('{"op": "getParameters"}', "getParameters"),
            ('{"op": "unsubscribe"}', "'subscriptionIds' must be a list"),
            (subscribe % '{"id": -1, "channelId": 1}', "'id' must be a whole number"),
            (subscribe % '{"id": 1, "channelId": 1.5}', "'channelId' must be a whole number"),
            (subscribe % '{"id": 1, "channelId": 99}', "no channel 99"),
            (subscribe % '{"id": 0, "channelId": 1}', "id 0 is in use"),
            (b"\1\0\0\0\0", "binary messages"), (" " * 70_000, "limit is 65536 bytes")]:
        peer.send_data(message)
        assert complaint in peer.error(), message[:80]
    peer.subscribe("/main/results", first_id=5)
    assert "/main/results has the subscription 0" in peer.error()

    daemon.connect().send(push=pictures.raw_frame(pictures.noise(4, 4), 7))
    assert pb.Result.FromString(peer.next()["data"]).frame_id == 7


def test_subscriptions_are_limited(serve, connect):
    stages = ", ".join(f'{{ type = "gray", name = "g{index}" }}' for index in range(9))
    peer = connect(serve(config="".join(
        f'[streams.s{index}]\nsource = "push:"\nstages = [{stages}]\n' for index in range(9))))
    peer.subscribe(*list(peer.channels)[:257])
    assert "may have 256 subscriptions" in peer.error()


def test_a_client_that_falls_behind_gets_the_newest_image_with_its_annotations(serve, connect):
    daemon = serve(config=PUSHED)
    peer, sender = connect(daemon), daemon.connect()
    peer.subscribe("/main/source/raw", "/main/source/annotations", "/main/results")
    peer.send_data("")
    peer.error()
    # They would all fit in the sockets' buffers.
    last = 40
    for frame in range(1, last + 1):
        if frame == last:
            time.sleep(STALLED_PERIOD_S)
        sender.send(push=pictures.raw_frame(pictures.noise(8, 8), frame, capture_time_ns=frame))
        sender.next("result")

    messages = peer.until(lambda message: (message["id"], message["time_ns"]) == (1, last))
    images, annotations, results = ([message["time_ns"] for message in messages
                                     if message["id"] == subscription] for subscription in range(3))
    assert results == list(range(1, last + 1))
    assert len(images) <= 4 and images == annotations


def test_skipped_results_are_a_status(serve, connect):
    daemon = serve("--source", "synthetic:spots?width=256&height=256&count=400&fps=1000&noise=0")
    peer = connect(daemon, receive_buffer=4096)
    peer.subscribe("/main/results")
    eventually(lambda: Scrape(daemon).total("fovea_results_skipped_total") > 0)
    *_, before, status = peer.until(lambda message: message["op"] == "status")
    assert status["level"] == 1 and "results of stream main were skipped" in status["message"]
    ids = [pb.Result.FromString(message["data"]).frame_id for message in (before, peer.next())]
    assert ids[1] > ids[0] + 1
