"""A daemon's metrics and health, as a monitoring system reads them."""

import json
import re
import time

from process import TIMEOUT_S


def eventually(condition):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + TIMEOUT_S
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def problems(daemon):
    with daemon.get("/healthz") as response:
        listed = json.load(response)["problems"]
        assert response.status == (503 if listed else 200)
    return listed


class Scrape:
    def __init__(self, daemon):
        with daemon.get("/metrics") as response:
            self.text = response.read().decode()
        self._samples = [
            (name, dict(re.findall(r'(\w+)="([^"]*)"', labels)), float(value))
            for name, labels, value in re.findall(r"^(\w+)(\{.*\})? (\S+)$", self.text, re.M)]

    def _matching(self, name, wanted):
        return [(labels, value) for sample, labels, value in self._samples
                if sample == name and wanted.items() <= labels.items()]

    def total(self, name, **labels):
        """The sum of the series that have these labels."""
        return sum(value for _, value in self._matching(name, labels))

    def values_of(self, label, name, **labels):
        return {found[label] for found, _ in self._matching(name, labels)}


def wait_for_checks(daemon, count=1):
    """Until the device has passed this many more."""
    def passed():
        return Scrape(daemon).total("fovea_device_checks_total", result="passed")

    goal = passed() + count
    eventually(lambda: passed() >= goal)
