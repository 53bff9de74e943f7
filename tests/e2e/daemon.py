"""The real daemon, as its users reach it."""

import json
import urllib.error
import urllib.request

from client import Client
from process import TIMEOUT_S, Process

# Loopback must not go through a proxy that the environment names.
_HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Daemon(Process):
    """`fovea serve` on a loopback port. `url` and `port` are set by wait_until_listening()."""

    def __init__(self, binary, arguments, port, env):
        super().__init__([binary, "serve", *arguments, "--listen", f"127.0.0.1:{port}"], env)
        self.url = None
        self.port = None
        self._clients = []

    def wait_until_listening(self):
        match = self.wait_for_output(r"http://127\.0\.0\.1:(\d+)")
        self.url, self.port = match[0], int(match[1])

    def get(self, path):
        """Returns the response, whatever its status."""
        try:
            return _HTTP.open(self.url + path, timeout=TIMEOUT_S)
        except urllib.error.HTTPError as response:
            return response

    def get_json(self, path):
        with self.get(path) as response:
            assert response.status == 200
            assert response.headers.get_content_type() == "application/json"
            return json.load(response)

    def connect(self, **options):
        """Returns a Client that has read the daemon's greeting."""
        client = Client(self.port, **options)
        self._clients.append(client)
        return client

    def close_clients(self):
        for client in self._clients:
            client.close()
