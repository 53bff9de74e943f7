"""An HTTP MJPEG camera on loopback, which can go down, go silent, and return at another size."""

import io
import select
import socket
import threading
import time

import PIL.Image

HEAD = b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n"
COLOR = (200, 30, 90)


def jpeg(size, color=COLOR, **options):
    data = io.BytesIO()
    PIL.Image.new("RGB", size, color).save(data, "JPEG", **options)
    return data.getvalue()


def part(picture):
    return b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (
        len(picture), picture)


class FakeCamera:
    """Serves `url` until close(), or the end of a `with` block. It keeps its port while it is down.

    `requests` holds the text of the latest requests, and `connections` counts them all. A subclass
    may override head() and frame().
    """

    def __init__(self, size=(160, 120), fps=30, up=True, tls=None, host="127.0.0.1"):
        self.host = host
        self.picture = jpeg(size)
        self.requests = []
        self.connections = 0
        self._period_s = 1 / fps
        self._tls = tls
        self._silent = False
        self._era = 0  # Connections of an earlier one are closed.
        self._acceptor = None
        self._holder = self._bind(0)
        self.port = self._holder.getsockname()[1]
        self.url = f"{'https' if tls else 'http'}://{host}:{self.port}/video"
        if up:
            self.come_back()

    def head(self, request):
        """The start of the reply. Frames follow if its status is 200."""
        return HEAD

    def frame(self, number):
        """The bytes of a connection's next frame, or None to hang up."""
        return part(self.picture)

    def go_down(self):
        """Closes every connection, and refuses new ones."""
        self._era += 1
        if self._acceptor:
            self._acceptor.join()
            self._acceptor = None

    def go_silent(self):
        """Connections, old and new, stay open and never carry another byte."""
        self._silent = True

    def come_back(self, size=None):
        """Serves new connections. On a camera that is up, it only changes the size."""
        if size:
            self.picture = jpeg(size)
        self._silent = False
        if not self._acceptor:
            listener = self._bind(self.port)
            listener.listen()
            self._acceptor = self._start(self._accept, listener, self._era)

    def close(self):
        self.go_down()
        self._holder.close()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def _bind(self, port):
        bound = socket.socket()
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bound.bind((self.host, port))
        return bound

    @staticmethod
    def _start(target, *arguments):
        thread = threading.Thread(target=target, args=arguments, daemon=True)
        thread.start()
        return thread

    def _accept(self, listener, era):
        with listener:
            while era == self._era:
                if select.select([listener], [], [], 0.05)[0]:
                    self.connections += 1
                    self._start(self._serve, listener.accept()[0], era)

    def _serve(self, peer, era):
        try:
            if self._tls:
                peer = self._tls.wrap_socket(peer, server_side=True)
            request = peer.recv(65536).decode(errors="replace")
            self.requests = [*self.requests[-99:], request]
            if self._silent or self._stream(peer, request, era):
                while era == self._era and not select.select([peer], [], [], 0.05)[0]:
                    pass
        except OSError:
            pass  # The daemon has hung up.
        finally:
            peer.close()

    def _stream(self, peer, request, era):
        """Returns whether the connection is to stay open."""
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        head = self.head(request)
        peer.sendall(head)
        number = 0
        while b" 200 " in head[:16] and era == self._era and not self._silent:
            data = self.frame(number)
            if data is None:
                break
            peer.sendall(data)
            number += 1
            time.sleep(self._period_s)
        return self._silent
