"""The real daemon, as its users reach it."""

import json
import re
import time
import urllib.error
import urllib.request

from client import BareSocket, Client, bearer
from process import TIMEOUT_S, Process


class Daemon(Process):
    """`fovea serve` on a loopback port. `url` and `port` are set by wait_until_listening().

    For a daemon with a certificate, set `tls` to an SSLContext that trusts it.
    """

    def __init__(self, binary, arguments, port, env):
        super().__init__([binary, "serve", *arguments, "--listen", f"127.0.0.1:{port}"], env)
        self.url = None
        self.port = None
        self.tls = None
        self._clients = []

    def wait_until_listening(self):
        match = self.wait_for_output(r"(?<=viewer is at )https?://127\.0\.0\.1:(\d+)(?=/)")
        self.url, self.port = match[0], int(match[1])

    def get(self, path, token=None, headers=None, **request):
        """Returns the response, whatever its status. `request` may give a method and data."""
        # Loopback must not go through a proxy that the environment names.
        handlers = [urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=self.tls)]
        request = urllib.request.Request(
            self.url + path, headers={**bearer(token), **(headers or {})}, **request)
        try:
            return urllib.request.build_opener(*handlers).open(request, timeout=TIMEOUT_S)
        except urllib.error.HTTPError as response:
            return response

    def get_json(self, path, token=None):
        with self.get(path, token) as response:
            assert response.status == 200
            assert response.headers.get_content_type() == "application/json"
            return json.load(response)

    def connect(self, **options):
        """Returns a Client that has read the daemon's greeting."""
        client = Client(self.port, ssl=self.tls, **options)
        self._clients.append(client)
        return client

    def connect_bare(self, **options):
        self._clients.append(BareSocket(self.port, **options))
        return self._clients[-1]

    def wait_for_clients(self, kind, count):
        deadline = time.monotonic() + TIMEOUT_S
        while f'clients{{kind="{kind}"}} {count}\n' not in self.get("/metrics").read().decode():
            assert time.monotonic() < deadline, f"never {count} {kind} clients"
            time.sleep(0.05)

    def resident_mib(self):
        with open(f"/proc/{self.pid}/status") as status:
            return int(re.search(r"VmRSS:\s+(\d+)", status.read())[1]) / 1024

    def close_clients(self):
        for client in self._clients:
            client.close()
