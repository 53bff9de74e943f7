"""Changing a running daemon's streams, as an operator and as a program do."""

import http.client
import json
import os
import signal

from process import TIMEOUT_S

RELOAD_LINE = r"(?:reloaded: |the config was not reloaded).*"


def reload_by_signal(daemon):
    """Sends SIGHUP, and returns the line that the daemon logs about it."""
    before = len(daemon.output)
    os.kill(daemon.pid, signal.SIGHUP)
    return daemon.wait_for_output(RELOAD_LINE, before)[0]


def call(daemon, method, path, body=None):
    """Returns the status, and the answer as JSON or else as text."""
    connection = http.client.HTTPConnection("127.0.0.1", daemon.port, timeout=TIMEOUT_S)
    try:
        connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body)
        response = connection.getresponse()
        text = response.read().decode()
        return response.status, json.loads(text) if response.status == 200 else text
    finally:
        connection.close()


def change(daemon, method, name, body=None):
    """Makes a change that must work, and returns those lists of its answer that are not empty."""
    status, answer = call(daemon, method, f"/api/streams/{name}", body)
    assert status == 200, answer
    return {verb: names for verb, names in answer.items() if names}


def streams(daemon):
    return {stream["name"]: stream for stream in daemon.get_json("/api/streams")["streams"]}
