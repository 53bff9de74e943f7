"""Where a daemon is, and how to get in."""

from __future__ import annotations

import os
import re
import socket
import ssl
from urllib.parse import urlsplit

from fovea._errors import AccessError, ConnectError

DEFAULT_PORT = 8750
# As in the browser whose address bar such a URL comes from.
WEB_PORTS = {"http": 80, "https": 443}
USES_TLS = {"ws": False, "http": False, "wss": True, "https": True}


class Endpoint:
    """Never changes, so all threads share it. It goes through no proxy."""

    def __init__(self, address: str, token: str | None,
                 ca_file: str | os.PathLike[str] | None) -> None:
        try:
            url = urlsplit(address if "://" in address else f"ws://{address}")
            self._port = WEB_PORTS.get(url.scheme, DEFAULT_PORT) if url.port is None else url.port
            uses_tls = USES_TLS[url.scheme]
            if not url.hostname or "@" in url.netloc or not re.fullmatch(r"[!-~]*", url.path):
                raise ValueError
        except (KeyError, ValueError):
            # It is not quoted, since it may hold a secret.
            raise ValueError(
                "that is not a daemon's address. Allowed: HOST:PORT, http://HOST:PORT or "
                "ws://HOST:PORT/ws, and https:// or wss:// for TLS") from None
        self._host = url.hostname
        host = f"[{self._host}]" if ":" in self._host else self._host.encode("idna").decode()
        self.authority = f"{host}:{self._port}"
        self.path = url.path if url.path.strip("/") else "/ws"

        self.token = (os.environ.get("FOVEA_TOKEN", "") if token is None else token).strip()
        if not re.fullmatch(r"[!-~]*", self.token):
            raise ValueError("a token is one word of printable ASCII, without its role")
        if ca_file is not None and not uses_tls:
            raise ValueError("ca_file needs an address with https:// or wss://")
        try:
            self._tls = ssl.create_default_context(cafile=ca_file) if uses_tls else None
        except OSError as error:
            raise ValueError(f"ca_file '{ca_file}' gives no PEM certificate: {error}") from None

    def open_socket(self, timeout: float) -> socket.socket:
        try:
            plain = socket.create_connection((self._host, self._port), timeout)
        except OSError as error:
            raise ConnectError(f"cannot connect to {self.authority}: {error}; is `fovea serve` "
                               "running there?") from None
        try:
            plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return self._tls.wrap_socket(plain, server_hostname=self._host) if self._tls else plain
        except ssl.SSLCertVerificationError as error:
            raise AccessError(
                f"the certificate of {self.authority} is not trusted: {error.verify_message}; use "
                "a name that it is for, and give it or its issuer's as ca_file") from None
        except OSError as error:
            plain.close()
            raise ConnectError(f"cannot begin TLS with {self.authority}: {error}; if the daemon "
                               "has no certificate, use http:// or ws://") from None
