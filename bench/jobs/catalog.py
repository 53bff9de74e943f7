"""The jobs. Every source, stage and sink has one, on a small input and on a large one."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench.jobs import cameras, clients, networks, protocols
from bench.jobs.commands import ffmpeg_run, fovea_run, script_run
from bench.jobs.gige import fovea_gige
from bench.jobs.inputs import H264, VIDEO_CODECS, Clip
from bench.jobs.job import Job, Program
from bench.jobs.opencv_stages import STAGES

SMALL = Clip(640, 480, 10_000)
LARGE = Clip(1920, 1080, 1500)
FEW_SPOTS = Clip(512, 512, 4000, "tif", spots=100)
MANY_SPOTS = Clip(2048, 2048, 480, "tif", spots=4000)

CSV = "results.csv"
FORMAT_NAMES = {"y4m": "Y4M", "png": "PNGs", "jpg": "JPEGs", "mp4": "H.264", "avi": "MJPEG",
                "mkv": "FFV1", "tif": "TIFF stack", "mcap": "recording"}
SINKS = {".csv": "table", ".jsonl": "table", ".mcap": "recording"}
DECODING_ONLY = "FFmpeg, decoding only"
BLUR = ("-vf", "gblur=sigma=1")
COLOR_STAGES = ("rgb", "gray", "yuv420")
CUPY_STAGES = ("threshold", "gaussian", "separable", "dilate", "erode", "expr", "sobel",
               "fft_filter", "spectrum")


def type_of(stage: str) -> str:
    return stage.split(":")[0]


def describe(clip: Clip) -> str:
    content = f" of {clip.spots} spots" if clip.spots else " in colour" if clip.is_color else ""
    return f"{clip.width}x{clip.height} {FORMAT_NAMES[clip.format]}{content}"


def batch(group: str, clip: Clip, stages: Sequence[str], output: str,
          more_peers: dict[str, Program] | None = None, script_output: str = "") -> Job:
    """`fovea run` beside the OpenCV script, where OpenCV has the stages and reads the input."""
    peers = dict(more_peers or {})
    if clip.format != "mcap" and all(stage in STAGES for stage in stages):
        peers["OpenCV"] = script_run("opencv", clip, stages, script_output or output)
    suffix = Path(output).suffix
    names = [stage if len(stage) < 20 else type_of(stage) for stage in stages]
    return Job(f"{group}: {', '.join([describe(clip), *names])}, to {suffix}",
               ["source file", f"sink {SINKS.get(suffix, 'video')}",
                *(f"stage {type_of(stage)}" for stage in stages)],
               fovea_run(clip, stages, output), peers)


def spots(group: str, clip: Clip) -> Job:
    return batch(group, clip, ["spots"], CSV, {"trackpy": script_run("trackpy", clip, [], CSV)})


def recording(group: str, clip: Clip) -> Job:
    """The peers keep the frames without loss too."""
    return batch(group, clip, ["pupil"], "frames.mcap",
                 {"FFmpeg, FFV1 only": ffmpeg_run(clip, VIDEO_CODECS["mkv"], "frames.mkv")},
                 script_output="%06d.png")


def with_ffmpeg(group: str, clip: Clip, stages: Sequence[str], output: str, *options: str) -> Job:
    return batch(group, clip, stages, output, {"FFmpeg": ffmpeg_run(clip, options, output)})


def reading(group: str, clip: Clip, *stages: str) -> Job:
    peers = {} if clip.format in ("mcap", "tif") else {DECODING_ONLY: ffmpeg_run(clip)}
    return batch(group, clip, stages, CSV, peers)


def headline_jobs() -> Iterator[Job]:
    video = replace(SMALL, format="mp4")
    yield reading("headline", video, "pupil")
    yield Job("headline: the same with decoder=auto, which takes NVDEC on CUDA", [],
              fovea_run(video, ["pupil"], CSV, query="?decoder=auto"), {})
    short = replace(video, frames=5000)
    yield batch("headline", short, ["pupil", "overlay"], "video.mp4",
                {"FFmpeg, transcoding only": ffmpeg_run(short, H264, "video.mp4")})
    yield reading("headline", replace(SMALL, format="png"), "pupil")
    yield reading("headline", replace(LARGE, format="jpg", frames=4000), "sobel", "stats")
    yield with_ffmpeg("headline", LARGE, ["gaussian"], "%06d.png", *BLUR)
    yield recording("headline", LARGE)
    yield spots("headline", MANY_SPOTS)
    yield Job("headline: start-up of the first job with a cold kernel cache", [],
              fovea_run(replace(video, frames=250), ["pupil"], CSV, is_cold=True), {})


def source_jobs(clip: Clip) -> Iterator[Job]:
    for container in FORMAT_NAMES.keys() - {"tif"}:
        yield reading("source", replace(clip, format=container), "stats")
    for container in ("png", "jpg"):
        yield reading("source", replace(clip, format=container, is_color=True), "stats")
    yield reading("source", FEW_SPOTS if clip == SMALL else MANY_SPOTS, "stats")
    for uri in ("synthetic:eye?", "synthetic:spots?", "synthetic:arena?", "synthetic:bars?",
                "nbody:plummer?"):
        yield Job(f"source: {clip.width}x{clip.height} {uri[:-1]}, stats, to .csv",
                  [f"source {type_of(uri)}"],
                  fovea_run(replace(clip, frames=clip.frames // 4), ["stats"], CSV, uri=uri), {})


def stage_jobs(clip: Clip) -> Iterator[Job]:
    """`stats` reads each stage's image, so that all of it is computed and can be compared."""
    for stage in STAGES:
        if type_of(stage) in (*COLOR_STAGES, "stats", "pupil", "overlay", "background", "blobs"):
            continue
        stages = [stage, "stats"]
        has_cupy = type_of(stage) in CUPY_STAGES
        yield batch("stage", clip, stages, CSV,
                    {"CuPy": script_run("cupy", clip, stages, CSV)} if has_cupy else {})
    # MOG2 is another method. tests/e2e/test_background.py compares the masks.
    yield replace(batch("stage", clip, ["background", "stats"], CSV), tolerance=math.inf)
    yield batch("stage", replace(clip, is_color=True), ["rgb", "gray", "stats"], CSV)
    yield batch("stage", replace(clip, is_color=True), ["rgb", "yuv420"], "frames.y4m")
    yield batch("stage", replace(clip, frames=clip.frames // 4), ["radial_symmetry"], CSV)
    yield batch("stage", clip, ["pupil"], CSV)
    yield batch("stage", clip, ["threshold", "blobs"], CSV)
    yield from trigger_jobs(clip)
    yield batch("stage", clip, ["pupil", gaze_stage(clip)], CSV)
    if clip == SMALL:
        yield spots("stage", FEW_SPOTS)
    else:
        yield detector(replace(clip, is_color=True, shows_picture=True))


def detector(clip: Clip) -> Job:
    return Job(f"stage: {describe(clip)}, onnx with YOLOX, to .csv", ["stage onnx"],
               partial(networks.fovea_detector, clip, CSV),
               {"OpenCV, ONNX Runtime": partial(networks.script_detector, clip, CSV)})


def gaze_stage(clip: Clip) -> str:
    """With four targets as the synthetic eye looks at them, scaled from a height of 480."""
    at_480 = {"-15,-8": (-49, -27, 31, -49, 15, -13, 15), "15,-8": (49, -27, 31, 13, 15, 49, 15),
              "-15,8": (-49, 27, 31, -49, 48, -13, 48), "15,8": (49, 27, 31, 13, 48, 49, 48)}
    targets = (f"fit {place} " + " ".join(str(number * clip.height / 480) for number in eye)
               for place, eye in at_480.items())
    return f'gaze:calibration="{";".join(targets)}"'


def trigger_jobs(clip: Clip) -> Iterator[Job]:
    yield batch("stage", clip, ["pupil", "calc:d=2 * pupil.a,speed=rate(smooth(pupil.x, 20))",
                                "trigger:when=calc.d > 60,until=calc.d < 58"], CSV)


def sink_jobs(clip: Clip) -> Iterator[Job]:
    short = replace(clip, frames=clip.frames // 3)
    yield batch("sink", clip, ["pupil"], "results.jsonl")
    yield with_ffmpeg("sink", replace(short, is_color=True), ["rgb"], "%06d.png")
    yield with_ffmpeg("sink", clip, [], "%06d.jpg", "-q:v", "2")
    yield with_ffmpeg("sink", clip, [], "%06d.tif", "-compression_algo", "raw")
    yield with_ffmpeg("sink", clip, [], "frames.y4m")
    yield with_ffmpeg("sink", short, [], "video.mp4", *H264)
    yield batch("sink", short, [], "video.mkv",
                {"FFmpeg": ffmpeg_run(short, VIDEO_CODECS["mkv"], "video.mkv")},
                script_output="%06d.png")
    yield batch("sink", short, ["sobel"], "frames.npy")
    if clip == SMALL:
        yield with_ffmpeg("sink", clip, ["gaussian"], "%06d.png", *BLUR)
        yield recording("sink", clip)
    yield from protocol_jobs(clip)


def protocol_jobs(clip: Clip) -> Iterator[Job]:
    for kind, program in protocols.SINKS.items():
        yield Job(f"sink: {describe(clip)}, stats, trigger, to {kind}", [f"sink {kind}"],
                  partial(program, clip), {})


def client_jobs(clip: Clip) -> Iterator[Job]:
    size = f"{clip.width}x{clip.height}"
    yield Job(f"client: {size} Y4M, pupil, served to Python", ["sink clients"],
              clients.subscribe(clip, "pupil"),
              {"OpenCV": script_run("opencv", clip, ["pupil"], CSV)})
    yield Job(f"client: {size} pushed, pupil, one by one", ["source push"],
              clients.push(clip, "pupil", False), {"OpenCV": clients.opencv_loop(clip, "pupil")})
    peers = {"OpenCV": clients.opencv_loop(clip, "sobel")}
    yield Job(f"client: {size} pushed, sobel, image back, one by one", ["source push"],
              clients.push(clip, "sobel", True), peers)
    yield Job(f"client: {size} in shared memory, sobel, image back, one by one",
              ["source shm", "sink shm"], clients.shared_memory(clip, "sobel"), peers)


def live_jobs(clip: Clip) -> Iterator[Job]:
    def name(source: str) -> str:
        return f"live: {clip.width}x{clip.height} {source}, stats, per processor second"

    # Short, so that a reader of H.264 soon meets a key frame.
    clip = replace(clip, frames=60)
    mjpeg, h264 = replace(clip, format="avi"), replace(clip, format="mp4")
    yield Job(name("MJPEG over HTTP"), ["source http"],
              cameras.fovea_camera(cameras.mjpeg_camera, mjpeg),
              {DECODING_ONLY: cameras.ffmpeg_camera(cameras.mjpeg_camera, mjpeg)})
    yield Job(name("H.264 over RTSP"), ["source rtsp"],
              cameras.fovea_camera(cameras.rtsp_camera, h264),
              {DECODING_ONLY: cameras.ffmpeg_camera(cameras.rtsp_camera, h264, "-rtsp_transport",
                                                    "tcp")})
    yield Job(name("GigE Vision"), ["source genicam"], fovea_gige(clip), {})
    yield Job(name("to NATS and back"), ["source nats", "sink nats", "sink nats_results"],
              cameras.over_nats(clip), {})
    if clip.width == SMALL.width:
        yield Job("live: a V4L2 camera of 640x480, stats, per processor second", ["source v4l2"],
                  cameras.fovea_camera(cameras.v4l2_camera, clip), {})


def all_jobs() -> list[Job]:
    jobs = list(headline_jobs())
    for group in (source_jobs, stage_jobs, sink_jobs, client_jobs, live_jobs):
        jobs += sorted((job for clip in (SMALL, LARGE) for job in group(clip)),
                       key=lambda job: job.name)
    return jobs
