"""Programs that write and read frames in shared memory, for the tests of that."""

import re

import numpy as np
import pytest

from monitoring import Scrape
from process import TIMEOUT_S
from protocol import ROOT
from test_python_package import fovea, start_python

PAGE = (ROOT / "docs/reference/shared-memory.md").read_text()

# `same` is a computed image with the source's own values.
CONFIG = """
[streams.main]
source = "shm:in"
when_full = "wait"
share = { path = "out", stall_s = 3600 }
stages = [{ name = "same", type = "threshold", mode = "truncate", value = 255 }]
"""
IMPATIENT = CONFIG.replace("3600", "0.01")

# Each frame is of one value, which follows from its id.
ENDLESS_WRITER = """
import fovea, itertools, sys
writer = fovea.SharedWriter(sys.argv[1])
for frame_id in itertools.count():
    writer.acquire(320, 240, "gray8")[:] = frame_id % 251
    writer.commit()
"""


def examples(language, folder):
    """The page's blocks, with their sockets in that folder."""
    blocks = re.findall(rf"```{language}\n(.*?)```", PAGE, re.S)
    return [block.replace("/run/fovea", str(folder)) for block in blocks]


def flat(frame_id, shape=(24, 40)):
    return np.full(shape, frame_id % 251, np.uint8)


def is_whole(image):
    return bool(np.all(image.array == image.frame_id % 251))


def metric(daemon, name, **labels):
    return Scrape(daemon).total(f"fovea_{name}", **labels)


class Programs:
    """Opens the sockets `in` and `out` of a folder, and ends all that it has started."""

    def __init__(self, folder):
        self.folder = folder
        self.endings = []

    def writer(self, name="in", **options):
        writer = fovea.SharedWriter(self.folder / name, timeout=TIMEOUT_S, **options)
        self.endings.append(writer.close)
        return writer

    def reader(self, stage="", name="out", **options):
        reader = fovea.SharedReader(self.folder / name, stage, timeout=TIMEOUT_S, **options)
        self.endings.append(reader.close)
        return reader

    def start(self, code, name="in"):
        process = start_python("-c", code, self.folder / name)
        self.endings.append(process.stop)
        return process


@pytest.fixture(name="programs")
def programs_fixture(tmp_path):
    programs = Programs(tmp_path)
    yield programs
    for end in programs.endings:
        end()


def round_trip(writer, reader, frame_id, shape=(24, 40)):
    writer.write(flat(frame_id, shape), frame_id=frame_id)
    image = reader.read(TIMEOUT_S)
    assert (image.frame_id, image.array.shape) == (frame_id, shape) and is_whole(image)
    return image
