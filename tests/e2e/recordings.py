"""MCAP files through the MCAP project's own library, which shares no code with Fovea."""

import base64
import json
import subprocess
from collections import defaultdict
from types import SimpleNamespace

from protocol import pb

TYPES = {"setup": pb.Setup, "frames": pb.Image, "digests": pb.Digests, "results": pb.Result}


def encode(data):
    return base64.b64encode(data).decode()


class Mcap:
    def __init__(self, tool):
        self._tool = tool

    def read(self, path):
        """The whole file, as tool.js gives it. It fails unless the file is complete and sound."""
        return json.loads(subprocess.check_output(["node", self._tool, "read", path]))

    def write(self, path, file, compression="zstd", **options):
        """`options` are those of McapWriter."""
        text = json.dumps({**file, "compression": compression, "options": options})
        subprocess.run(["node", self._tool, "write", path], input=text, text=True, check=True)

    def load(self, path):
        """One of Fovea's recordings, as lists named setup, frames, digests and results."""
        lists = defaultdict(list, {name: [] for name in TYPES})
        for message in self.read(path)["messages"]:
            name = message["topic"].rsplit("/", 1)[1]
            lists[name].append(TYPES[name].FromString(base64.b64decode(message["data"])))
        return SimpleNamespace(**lists)

    def edit(self, path, edited_path, name, change):
        """Copies a recording, with change(message) applied to each message of one channel."""
        file = self.read(path)
        for entry in file["messages"]:
            if entry["topic"].endswith("/" + name):
                message = TYPES[name].FromString(base64.b64decode(entry["data"]))
                change(message)
                entry["data"] = encode(message.SerializeToString())
        self.write(edited_path, file)


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def frame_ids(text):
    return [result["frame_id"] for result in json_lines(text)]
