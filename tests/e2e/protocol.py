"""`pb` holds every message and enum value of proto/, generated afresh for each test run."""

import importlib
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

ROOT = Path(__file__).resolve().parents[2]


def _generate():
    definitions = sorted((ROOT / "proto/fovea/v1").glob("*.proto"))
    names = {}
    with tempfile.TemporaryDirectory() as folder:
        command = ["protoc", f"-I{ROOT / 'proto'}", f"--python_out={folder}", *definitions]
        subprocess.run(command, check=True)
        sys.path.insert(0, folder)
        for definition in definitions:
            names.update(vars(importlib.import_module(f"fovea.v1.{definition.stem}_pb2")))
        sys.path.remove(folder)
    return SimpleNamespace(**names)


pb = _generate()
