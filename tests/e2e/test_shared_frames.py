"""Frames in shared memory: what comes out, and what slow, dead and faulty programs can do."""

import os
import select
import signal
import subprocess

import numpy as np
import pytest

from changes import change
from monitoring import eventually, problems
from process import TIMEOUT_S
from protocol import ROOT
from sharing import (CONFIG, ENDLESS_WRITER, IMPATIENT, examples, flat, is_whole,  # noqa: F401
                     metric, programs_fixture, round_trip)
from test_python_calls import FORMATS, planes_of
from test_python_package import connect_fixture, fovea, run, run_python  # noqa: F401

HOLDING_READER = """
import fovea, signal, sys
reader = fovea.SharedReader(sys.argv[1])
print("open")
image = reader.read()
print("holding")
signal.pause()
"""


def test_the_examples_of_the_manual_run(serve, tmp_path):
    serve(config=examples("toml", tmp_path)[0])
    assert run_python("-c", examples("python", tmp_path)[0]) == "0 nv12 81 [ 90 240]\n"
    run("c++", "-std=c++17", "-Wall", "-Wextra", "-Werror", "-I", ROOT / "clients/cpp", "-xc++",
        "-", "-o", tmp_path / "example", input=examples("cpp", tmp_path)[0])
    assert run(tmp_path / "example") == "640x480, luma 235\n"


def test_every_format_and_size_comes_back_as_over_websocket(serve, backend, programs, connect):
    stages = 'stages = [{ type = "yuv420", layout = "nv12" }]\n'
    daemon = serve(config=f'[streams.main]\nsource = "shm:in"\nshare = "out"\n{stages}'
                          f'[streams.pushed]\nsource = "push:"\n{stages}',
                   env={"FOVEA_BACKEND": backend})
    client, writer = connect(daemon), programs.writer()
    sources, outputs = programs.reader("source"), programs.reader()
    cases = [("rgb8", 1, 1), ("rgb8", 640, 360), ("rgb8", 67, 35)]
    cases += [(name, 66, 34) for name in FORMATS if backend == "cpu"]
    for frame_id, (name, width, height) in enumerate(cases):
        planes = planes_of(name, width, height)
        writer.write(planes, format=name, capture_time_ns=7)
        source, output = sources.read(TIMEOUT_S), outputs.read(TIMEOUT_S)
        expected = client.process("pushed", planes, format=name)
        assert (source.format, source.frame_id, source.capture_time_ns) == (name, frame_id, 7)
        assert (output.stream, output.stage, output.missed) == ("main", "yuv420", 0)
        assert output.ready_time_ns <= output.publish_time_ns
        for got, wanted in zip(source.planes + output.planes, planes + expected.planes,
                               strict=True):
            np.testing.assert_array_equal(got, wanted)
        if width % 2 == 0:
            np.testing.assert_array_equal(output.array, expected.array)


def test_an_undistorted_image_is_mapped_only_with_its_lens(serve, programs):
    daemon = serve(config='[streams.eye]\nsource = "synthetic:eye"\nshare = "out"\nstages = ['
                          '"warp:camera_matrix=[500,0,0,0,500,0,0,0,1],distortion=-0.2"]')
    image = programs.reader().read(TIMEOUT_S)
    with pytest.raises(fovea.StreamError, match="lens"):
        image.to_source([250, 0])
    info = daemon.connect().stream_info("eye", lambda info: info.outputs)
    image.lens = info.outputs[-1].lens
    assert image.to_source([250, 0]) == pytest.approx([237.5, 0])


def test_an_image_comes_with_its_result_and_transform(serve, programs):
    serve(config='[streams.eye]\nsource = "synthetic:eye?blink_interval=0"\nshare = "out"\n'
                 'stages = ["pupil", { type = "resize", width = 320, height = 240 }]')
    image = programs.reader(with_result=True).read(TIMEOUT_S)
    result = image.result
    assert result.frame_id == image.frame_id
    assert result.pupil.x == pytest.approx(result.truth.pupil.x, abs=1)
    assert image.transform[0].tolist() == [2, 0, 0.5]
    assert image.array.shape == (240, 320)
    with pytest.raises(AttributeError, match="with_result"):
        programs.reader().read(TIMEOUT_S).result


def test_held_frames_stay_whole_while_a_writer_races_ahead(serve, backend, programs):
    daemon = serve(config=CONFIG, env={"FOVEA_BACKEND": backend})
    slow, quick = programs.reader(hold=3), programs.reader(backlog=1)
    programs.start(ENDLESS_WRITER)
    held = [slow.read(TIMEOUT_S) for _ in range(3)]
    views = [(image.frame_id, image.array[5:]) for image in held]
    del held
    with pytest.raises(fovea.Error, match="holds 3 frames"):
        slow.read(TIMEOUT_S)

    first = quick.read(TIMEOUT_S)
    for count in range(1, 200):
        image = quick.read(TIMEOUT_S)
        assert is_whole(image)
        assert image.frame_id - first.frame_id == count + image.missed - first.missed
    assert is_whole(first) and all(np.all(view == frame_id % 251) for frame_id, view in views)
    views.clear()
    assert slow.read(TIMEOUT_S).missed > 190
    assert metric(daemon, "shm_slots") == 3 + 2 + (3 + 4)


def test_a_stalled_reader_loses_its_slots_and_keeps_its_frame(serve, backend, programs):
    daemon = serve(config=IMPATIENT, env={"FOVEA_BACKEND": backend})
    writer, stalled, other = programs.writer(), programs.reader(), programs.reader()
    kept = round_trip(writer, stalled, 0)
    other.read(TIMEOUT_S)
    ids = iter(range(1, 10**6))
    eventually(lambda: round_trip(writer, other, next(ids))
               and metric(daemon, "shm_readers", state="stalled") == 1)
    for _ in range(20):
        last = round_trip(writer, other, next(ids)).frame_id
    eventually(lambda: metric(daemon, "shm_slots_used") == 0)
    assert is_whole(kept) and other.missed == 0

    with pytest.raises(fovea.TimedOutError):
        stalled.read(0)
    eventually(lambda: metric(daemon, "shm_readers", state="reading") == 2)
    writer.write(flat(last + 1))
    assert select.select([stalled], [], [], TIMEOUT_S)[0]
    assert stalled.read(0).missed == last == metric(daemon, "shm_frames_missed_total")
    assert metric(daemon, "shm_stalls_total") == 1


def test_nothing_is_computed_without_a_reader_or_for_a_stalled_one(serve, programs):
    daemon = serve(config=IMPATIENT)
    writer = programs.writer()
    written = 0

    def computed_of(frames):
        nonlocal written
        before = metric(daemon, "stage_latency_seconds_count")
        for _ in range(frames):
            written = writer.write(flat(0)) + 1
        eventually(lambda: metric(daemon, "frames_published_total") == written)
        return metric(daemon, "stage_latency_seconds_count") - before

    assert computed_of(5) == 0 and metric(daemon, "shm_slots") == 0
    programs.reader()
    assert computed_of(2) == 2
    eventually(lambda: computed_of(2) == 0)
    assert metric(daemon, "shm_frames_missed_total") == written - 5


def test_a_killed_reader_gives_all_back(serve, programs):
    daemon = serve(config=CONFIG)
    writer, reader = programs.writer(), programs.reader()
    round_trip(writer, reader, 0)
    slots, memory = metric(daemon, "shm_slots"), metric(daemon, "memory_used_bytes")
    victim = programs.start(HOLDING_READER, "out")
    victim.wait_for_output("open")
    round_trip(writer, reader, 1)
    victim.wait_for_output("holding")
    os.kill(victim.pid, signal.SIGSTOP)
    for frame_id in range(2, 30):
        round_trip(writer, reader, frame_id)
    assert metric(daemon, "shm_slots") > slots
    os.kill(victim.pid, signal.SIGKILL)
    eventually(lambda: (metric(daemon, "shm_slots"), metric(daemon, "shm_slots_used"),
                        metric(daemon, "memory_used_bytes")) == (slots, 0, memory))
    assert round_trip(writer, reader, 30).missed == 0


def test_a_frame_outlives_its_reader_and_a_change_of_size(serve, programs):
    serve(config=CONFIG)
    writer, leaver, reader = programs.writer(), programs.reader(), programs.reader()
    kept = [round_trip(writer, leaver, 0)]
    leaver.close()
    reader.read(TIMEOUT_S)
    for frame_id in range(1, 20):
        image = round_trip(writer, reader, frame_id)
    kept += [image, round_trip(writer, reader, 20, (1, 1))]
    for frame_id in range(21, 30):
        round_trip(writer, reader, frame_id, (300, 65))
    assert all(map(is_whole, kept))


def test_a_writer_that_dies_leaves_no_half_frame_and_makes_way(serve, programs):
    daemon = serve(config=CONFIG)
    reader = programs.reader()
    victim = programs.start("import fovea, signal, sys\nwriter = fovea.SharedWriter(sys.argv[1])\n"
                            "writer.acquire(40, 24, 'gray8')[:12] = 99\nprint('half')\n"
                            "signal.pause()")
    victim.wait_for_output("half")
    with pytest.raises(fovea.RefusedError, match="has a writer"):
        programs.writer()
    assert metric(daemon, "shm_writers") == 1
    os.kill(victim.pid, signal.SIGKILL)
    victim.wait()
    assert problems(daemon) == []
    writer = programs.writer()
    assert not writer.acquire(40, 24, "gray8").any()
    round_trip(writer, reader, 5)


def test_a_writer_that_scribbles_over_running_frames_harms_nobody(serve, programs):
    serve(config='[streams.main]\nsource = "shm:in"\nshare = "out"\nalways = true\nstages = ['
                 '"gaussian", { type = "spots", input = "source" }, "pupil"]')
    reader = programs.reader()
    scribbler = programs.start("""
import fovea, numpy, sys
writer, noise = fovea.SharedWriter(sys.argv[1]), numpy.random.default_rng(1)
while True:
    whole = writer.acquire(96, 64, "float32").base
    writer.commit()
    for _ in range(20):
        whole[:] = noise.integers(0, 256, len(whole), numpy.uint8)
""")
    for _ in range(20):
        assert reader.read(TIMEOUT_S).array.shape == (64, 96)
    assert scribbler.stop() == -signal.SIGTERM


def test_a_restart_of_the_daemon_is_noticed_and_its_sockets_are_replaced(serve, start, programs,
                                                                         tmp_path):
    (tmp_path / "first.toml").write_text(CONFIG)
    first = start("serve", "first.toml", "--listen", "127.0.0.1:0", stderr=subprocess.DEVNULL)
    writer, reader = programs.writer(wait=TIMEOUT_S), programs.reader(wait=TIMEOUT_S)
    kept = round_trip(writer, reader, 3)
    first.kill()
    first.wait()
    assert (tmp_path / "in").is_socket()
    second = serve(config=CONFIG)
    with pytest.raises(fovea.ConnectError, match="has stopped"):
        reader.read(TIMEOUT_S)
    with pytest.raises(fovea.ConnectError, match="has stopped"):
        writer.write(flat(0))
    round_trip(programs.writer(), programs.reader(), 4)
    assert is_whole(kept)
    assert second.stop() == 0
    assert not (tmp_path / "in").exists() and not (tmp_path / "out").exists()


def test_new_stages_flow_on_and_a_restart_of_the_stream_is_noticed(serve, programs):
    daemon = serve(config=CONFIG)
    writer, same, source = programs.writer(), programs.reader(), programs.reader("source")
    round_trip(writer, same, 0)
    change(daemon, "PATCH", "main", {"stages": [{"name": "same", "type": "resize", "width": 8,
                                                 "height": 4}]})
    writer.write(flat(1))
    image = same.read(TIMEOUT_S)
    assert (image.array.shape, image.revision, is_whole(image)) == ((4, 8), 2, True)

    change(daemon, "PATCH", "main", {"stages": []})
    assert [source.read(TIMEOUT_S).frame_id for _ in range(2)] == [0, 1]
    round_trip(writer, source, 2)
    with pytest.raises(fovea.RefusedError, match="no longer has a stage 'same'"):
        same.read(TIMEOUT_S)

    assert change(daemon, "PATCH", "main", {"queue_frames": 5}) == {"restarted": ["main"]}
    with pytest.raises(fovea.ConnectError, match="restarted"):
        source.read(TIMEOUT_S)
    with pytest.raises(fovea.ConnectError, match="restarted"):
        writer.write(flat(0))
    round_trip(programs.writer(), programs.reader(), 3)


def test_a_reader_gets_all_of_a_file_and_then_its_end(serve, programs, tmp_path):
    frames = b"".join(b"FRAME\n" + flat(frame_id).tobytes() for frame_id in range(5))
    (tmp_path / "clip.y4m").write_bytes(b"YUV4MPEG2 W40 H24 F500:1 Cmono\n" + frames)
    serve(config='[streams.clip]\nsource = "clip.y4m?loop=false&wait_for_client"\nshare = "out"')
    reader = programs.reader(backlog=5)
    assert [image.frame_id for image in reader if is_whole(image)] == list(range(5))
    with pytest.raises(fovea.StreamError, match="has ended"):
        reader.read()
