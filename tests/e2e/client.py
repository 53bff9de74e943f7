"""Blocking WebSocket clients on the `websockets` package, which shares no code with the daemon."""

import asyncio
import itertools
import socket
import struct
import time
from collections import defaultdict, deque

import websockets

from process import TIMEOUT_S
from protocol import pb


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


class BareSocket:
    """A WebSocket that does only what it is told, so it answers no ping. A thousand are cheap."""

    UPGRADE = ("GET /ws?token={} HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\n"
               "Connection: Upgrade\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
               "Sec-WebSocket-Version: 13\r\n\r\n")

    def __init__(self, port, token="", receive_buffer=None):
        self.socket = socket.socket()
        self.socket.settimeout(TIMEOUT_S)
        if receive_buffer:
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
        self.socket.connect(("127.0.0.1", port))
        self.socket.sendall(self.UPGRADE.format(token).encode())
        self._input = self.socket.makefile("rb")
        assert b" 101 " in self._input.readline()
        while self._input.readline().strip():
            pass

    def send_data(self, data, announced=None):
        """Sends one frame with a mask of zeros. Its header may announce more than `data`."""
        size = announced or len(data)
        length = (struct.pack("!B", 0x80 | size) if size < 126 else
                  struct.pack("!BH", 0xfe, size) if size < 65536 else
                  struct.pack("!BQ", 0xff, size))
        self.socket.sendall(b"\x82" + length + bytes(4) + data)

    def send(self, **kind):
        self.send_data(pb.ClientMessage(**kind).SerializeToString())

    def next(self, kind):
        """Returns the next message of a kind, and discards all before it."""
        deadline = time.monotonic() + TIMEOUT_S
        while time.monotonic() < deadline:
            opcode, size = self._input.read(2)
            if size >= 126:
                size = int.from_bytes(self._input.read(2 if size == 126 else 8), "big")
            data = self._input.read(size)
            if opcode == 0x82 and (message := pb.ServerMessage.FromString(data)).HasField(kind):
                return getattr(message, kind)
        raise TimeoutError(f"no {kind} came")

    def close(self):
        self._input.close()
        self.socket.close()


class WebSocket:
    """A connection to a loopback port. It reads from its socket only within its own calls."""

    def __init__(self, port, path, receive_buffer=None, **options):
        connection = socket.socket()
        if receive_buffer:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
        connection.connect(("127.0.0.1", port))
        scheme = "ws"
        if options.get("ssl"):
            scheme, options["server_hostname"] = "wss", "127.0.0.1"

        async def connect():
            return await websockets.connect(
                f"{scheme}://127.0.0.1:{port}{path}", sock=connection, max_size=None, max_queue=1,
                ping_interval=None, open_timeout=None, **options)

        self._loop = asyncio.new_event_loop()
        try:
            self.peer = self._run(connect())
        except BaseException:
            self._loop.close()
            raise

    def send_data(self, data):
        self._run(self.peer.send(data))

    def receive_data(self):
        return self._run(self.peer.recv())

    def close(self):
        """Hangs up without the closing handshake, which would wait behind unread messages."""
        if self._loop.is_closed():
            return
        self.peer.fail_connection()
        self.peer.transport.abort()
        self._run(self.peer.close_connection_task)
        self._loop.close()

    def _run(self, awaitable):
        return self._loop.run_until_complete(asyncio.wait_for(awaitable, TIMEOUT_S))


class Client(WebSocket):
    """Speaks fovea.v1. Messages wait in `inbox`, by kind, until a test asks for them."""

    def __init__(self, port, token=None, path="/ws", subprotocols=("fovea.v1",), **options):
        super().__init__(
            port, path, subprotocols=subprotocols, extra_headers=bearer(token), **options)
        self.inbox = defaultdict(deque)
        self.streams = {}
        self._ids = itertools.count(1)
        assert self._read() == "hello"
        self.hello = self.next("hello")
        self.streams = {stream.name: stream for stream in self.hello.catalog.streams}

    def wait_until(self, condition):
        """Reads messages until the condition holds."""
        deadline = time.monotonic() + TIMEOUT_S
        while not condition():
            assert time.monotonic() < deadline, f"waited in vain; the streams are {self.streams}"
            self._read()

    def next(self, kind, wanted=lambda message: True):
        """Returns the first wanted message of a kind, and discards those of that kind before it."""
        waiting = self.inbox[kind]

        def has_arrived():
            while waiting and not wanted(waiting[0]):
                waiting.popleft()
            return waiting

        self.wait_until(has_arrived)
        return waiting.popleft()

    def take(self, kind, count):
        return [self.next(kind) for _ in range(count)]

    def stream_info(self, name, wanted):
        """Returns a stream's description as soon as it is as wanted."""
        self.wait_until(lambda: wanted(self.streams[name]))
        return self.streams[name]

    def send(self, **kind):
        self.send_data(pb.ClientMessage(**kind).SerializeToString())

    def request(self, **kind):
        request_id = next(self._ids)
        self.send(request_id=request_id, **kind)
        return self.next("reply", lambda reply: reply.request_id == request_id)

    def subscribe_results(self, stream="main", **fields):
        """Returns the subscription's id."""
        return self._subscribe("subscribe_results", stream=stream, **fields)

    def subscribe_images(self, stream="main", **fields):
        """Returns the subscription's id."""
        return self._subscribe("subscribe_images", stream=stream, **fields)

    def next_image(self):
        """Returns the next image of any subscription, and acknowledges it."""
        delivery = self.next("image")
        self.send(acknowledge={"subscription": delivery.subscription})
        return delivery.image

    def set_params(self, stage, stream="main", **values):
        """Each value is the fields of a Value, such as sigma={"number": 2}. Returns the Reply."""
        params = {name: pb.Value(**value) for name, value in values.items()}
        return self.request(set_params=pb.SetParams(stream=stream, stage=stage, params=params))

    def _subscribe(self, kind, **fields):
        subscription = next(self._ids)
        reply = self.request(**{kind: {"subscription": subscription, **fields}})
        assert not reply.error, reply.error
        return subscription

    def _read(self):
        message = pb.ServerMessage.FromString(self.receive_data())
        kind = message.WhichOneof("kind")
        if kind == "stream_info":
            self.streams[message.stream_info.name] = message.stream_info
        else:
            self.inbox[kind].append(getattr(message, kind))
        return kind
