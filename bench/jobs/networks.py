"""Times a YOLOX detector: the onnx stage, and a script."""

from __future__ import annotations

import sys
from pathlib import Path

from bench.jobs.commands import fovea_run, script_run
from bench.jobs.inputs import Clip
from bench.jobs.job import Settings, Skipped, Timing, need_module
from bench.jobs.processes import run


def need_model(settings: Settings) -> Path:
    if not settings.model:
        raise Skipped("it needs --model")
    return settings.model


def fovea_detector(clip: Clip, output: str, settings: Settings, folder: Path) -> Timing:
    stage = f"onnx:model={need_model(settings)},decode=yolox,channels=bgr,scale=1"
    return fovea_run(clip, [stage], output)(settings, folder)


def script_detector(clip: Clip, output: str, settings: Settings, folder: Path) -> Timing:
    need_module("onnxruntime")
    provider = f"{'CUDA' if settings.backend.startswith('cuda') else 'CPU'}ExecutionProvider"
    listing = "import onnxruntime; print(onnxruntime.get_available_providers())"
    if provider not in run(sys.executable, "-c", listing).stdout:
        raise Skipped(f"Python's onnxruntime has no {provider}")
    arguments = [str(need_model(settings)), provider]
    return script_run("onnxruntime", clip, arguments, output)(settings, folder)
