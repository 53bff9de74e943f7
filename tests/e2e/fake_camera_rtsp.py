"""An RTSP camera on loopback: MediaMTX, fed by ffmpeg, and a relay that spoils its traffic."""

import json
import re
import select
import socket
import struct
import subprocess

from certificates import write_certificate
from fake_camera import FakeCamera
from process import Process

ENCODERS = {
    "h264": "-c:v libx264 -preset veryfast -tune zerolatency -slices 2",
    "h264-reordered": "-c:v libx264 -preset veryfast -bf 2",
    "h265": "-c:v libx265 -preset ultrafast -tune zerolatency -x265-params log-level=none",
}
OFF = ["api", "metrics", "pprof", "playback", "rtmp", "hls", "webrtc", "srt"]


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as holder:
        holder.bind(("127.0.0.1", 0))
        return holder.getsockname()[1]


def free_udp_pair():
    for _ in range(100):
        even = free_port(socket.SOCK_DGRAM) & ~1
        with socket.socket(type=socket.SOCK_DGRAM) as a, socket.socket(type=socket.SOCK_DGRAM) as b:
            try:
                a.bind(("127.0.0.1", even))
                b.bind(("127.0.0.1", even + 1))
                return even, even + 1
            except OSError:
                continue
    raise AssertionError("no pair of UDP ports is free")


class Clip:
    """Two seconds of video with a key frame every half. `lumas` holds each frame's first plane."""

    def __init__(self, ffmpeg, folder, codec, size):
        self.path = folder / f"{codec}.mp4"
        self.size = width, height = size
        subprocess.run([ffmpeg, *f"-v error -f lavfi -i testsrc2=s={width}x{height}:r=30:d=2 -g 15"
                        f" {ENCODERS[codec]}".split(), self.path], check=True)
        raw = subprocess.check_output(
            [ffmpeg, "-v", "error", "-i", self.path, "-f", "rawvideo", "-"])
        pixels = width * height
        self.lumas = {raw[at:at + pixels] for at in range(0, len(raw), pixels * 3 // 2)}


class RtspServer(Process):
    """Anyone may read a path but "locked", which `users` may. Only RTSP is on."""

    def __init__(self, mediamtx, ffmpeg, folder, users=(), method="basic"):
        self.port, self.tls_port = free_port(), free_port()
        self.certificate, key = write_certificate(folder)
        self._ffmpeg = ffmpeg
        self._publishers = {}
        addresses = dict(zip(
            ["rtspAddress", "rtspsAddress", "rtpAddress", "rtcpAddress", "srtpAddress",
             "srtcpAddress"], [self.port, self.tls_port, *free_udp_pair(), *free_udp_pair()]))
        anyone = [{"action": "publish"}, {"action": "read", "path": "~^[^l]"}]
        config = folder / "mediamtx.yml"
        config.write_text(json.dumps({
            **{name: False for name in OFF},
            **{name: f"127.0.0.1:{port}" for name, port in addresses.items()},
            "rtspTransports": ["tcp", "udp"], "rtspAuthMethods": [method],
            "rtspEncryption": "optional", "rtspServerCert": str(self.certificate),
            "rtspServerKey": str(key), "readTimeout": "90s", "writeTimeout": "90s",
            "authInternalUsers": [{"user": "any", "permissions": anyone}] + [
                {"user": user, "pass": password, "permissions": [{"action": "read"}]}
                for user, password in users],
            "paths": {"all_others": {}}}))
        super().__init__([mediamtx, config], cwd=folder)
        self.wait_for_output(r"\[RTSPS\] .*(listener opened|started)")

    def url(self, path, login=""):
        return f"rtsp://{login}127.0.0.1:{self.port}/{path}"

    def publish(self, path, clip):
        self.unpublish(path)
        seen = len(self.output)
        self._publishers[path] = Process([
            self._ffmpeg, *"-v error -re -stream_loop -1 -i".split(), clip.path,
            *"-c copy -f rtsp -rtsp_transport tcp".split(), self.url(path)])
        self.wait_for_output(rf"(?s)\A.{{{seen}}}.*is publishing to path '{path}'")

    def unpublish(self, path):
        if path in self._publishers:
            self._publishers.pop(path).stop()

    def close(self):
        for path in list(self._publishers):
            self.unpublish(path)
        self.stop()


class Relay(FakeCamera):
    """Stands before an RTSP server. `edit` may change the head of each reply, and every
    `drop_every`th packet of the video is lost."""

    def __init__(self, server, path, edit=lambda head: head, drop_every=0):
        self._server_port = server.port
        self._edit = edit
        self._drop_every = drop_every
        super().__init__()
        self.url = f"rtsp://127.0.0.1:{self.port}/{path}"

    def _stream(self, peer, request, era):
        with socket.create_connection(("127.0.0.1", self._server_port)) as server:
            server.sendall(request.encode())
            packets = 0
            while era == self._era and not self._silent:
                ready = select.select([peer, server], [], [], 0.05)[0]
                if peer in ready:
                    data = self._read(peer.recv(65536))
                    self.requests.append(data.decode())
                    server.sendall(data)
                if server in ready:
                    message = self._read_message(server)
                    packets += message.startswith(b"$\0")
                    if not (self._drop_every and message.startswith(b"$\0")
                            and packets % self._drop_every == 0):
                        peer.sendall(message)
        return self._silent

    @staticmethod
    def _read(data):
        if not data:
            raise ConnectionResetError
        return data

    def _read_message(self, server):
        head = self._read(server.recv(4, socket.MSG_WAITALL))
        if head.startswith(b"$"):
            return head + server.recv(struct.unpack(">H", head[2:])[0], socket.MSG_WAITALL)
        while not head.endswith(b"\r\n\r\n"):
            head += self._read(server.recv(1))
        size = re.search(rb"Content-Length: (\d+)", head)
        return self._edit(head) + (server.recv(int(size[1]), socket.MSG_WAITALL) if size else b"")
