"""Frames that travel through NATS: a stream's `publish`, and the nats: source."""

import os
import re
import signal
import subprocess
import sys

import numpy as np
import pytest

import pictures
from changes import call, change, reload_by_signal, streams
from monitoring import Scrape, eventually, problems
from nats_client import NatsClient
from protocol import ROOT, pb

PAGE = (ROOT / "docs/operations/edge.md").read_text()
SUBJECT = "fovea.frames.door"
SENT = "fovea_nats_frames_sent_total"
DROPPED = "fovea_nats_frames_dropped_total"
BARS = "synthetic:bars?width=64&height=48&fps=50"
# Of a frame of 6x4.
BYTES_BY_FORMAT = {"GRAY8": 24, "GRAY16": 48, "FLOAT32": 96, "RGB8": 72, "BGR8": 72, "RGBA8": 96,
                   "BGRA8": 96, "YUYV": 48, "UYVY": 48, "NV12": 36, "I420": 36, "BAYER_RGGB8": 24,
                   "BAYER_BGGR8": 24, "BAYER_GRBG8": 24, "BAYER_GBRG8": 24, "RGB16": 144,
                   "RGB_FLOAT32": 288, "BAYER_RGGB16": 48, "BAYER_BGGR16": 48, "BAYER_GRBG16": 48,
                   "BAYER_GBRG16": 48}


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.S)


def table(name, source, publish=None):
    return (f'[streams.{name}]\nsource = "{source}"\n'
            + (f"publish = {publish}\n" if publish else ""))


def wait_for_reader(daemon, name="main"):
    """A source tells of its sender's silence only once it has subscribed."""
    eventually(lambda: "no frame has arrived on" in streams(daemon)[name].get("reason", ""))


@pytest.fixture
def peer():
    """peer(server) is a NatsClient, which is closed after the test."""
    clients = []

    def connect(server):
        clients.append(NatsClient(server.port))
        return clients[-1]

    yield connect
    for client in clients:
        client.close()


@pytest.fixture
def reader(nats, serve, peer):
    """reader(keys) gives a daemon that reads SUBJECT, and a function that publishes there."""

    def start(keys=""):
        server = nats()
        daemon = serve("--nats", server.url, "--source", f"nats:{SUBJECT}?timeout_s=0.1&{keys}")
        wait_for_reader(daemon)
        sender = peer(server)
        return daemon, lambda data: sender.publish(SUBJECT, data)

    return start


def next_frame(subscription):
    return pb.Image.FromString(subscription.next().data)


def test_the_example_on_the_page_works(nats, serve, peer):
    server = nats()
    edge_config, host_config, _ = blocks("toml")
    assert "    fovea serve edge.toml --nats nats://" in PAGE
    host = serve("--nats", server.url, config=host_config).connect()
    host.subscribe_results("pupils")
    listener = peer(server).subscribe(SUBJECT)
    edge = serve("--nats", server.url, config=edge_config)

    result = host.next("result", lambda result: result.HasField("pupil"))
    while (frame := next_frame(listener)).frame_id < result.frame_id:
        pass
    assert (frame.frame_id, frame.capture_time_ns) == (result.frame_id, result.capture_time_ns)
    assert (frame.stream, frame.stage, frame.encoding) == ("door", "source", pb.ENCODING_RAW)
    eventually(lambda: Scrape(edge).total(SENT, stream="door") > 0)


def test_the_table_on_the_page_sends_small_jpegs(nats, serve, peer):
    server = nats()
    listener = peer(server).subscribe("fovea.frames.yard")
    serve("--nats", server.url, config=blocks("toml")[2])
    assert pictures.decode_jpeg(next_frame(listener).data).shape[:2] == (720, 1280)


def test_the_program_on_the_page_makes_a_frame(reader):
    daemon, publish = reader()
    client = daemon.connect()
    client.subscribe_results()
    program = blocks("python")[0] + "import sys; sys.stdout.buffer.write(payload)"
    publish(subprocess.check_output(
        [sys.executable, "-c", program],
        env={**os.environ, "PYTHONPATH": str(ROOT / "clients/python")}))
    assert client.next("result").frame_id == 7


def test_every_format_and_size_arrives_unchanged(nats, serve):
    server = nats()
    host = serve("--nats", server.url, "--source", f"nats:{SUBJECT}?timeout_s=0.1")
    edge = serve("--nats", server.url, config=table("main", "push:", f'"{SUBJECT}"')).connect()
    wait_for_reader(host)
    receiver = host.connect()
    receiver.subscribe_images()
    assert len(BYTES_BY_FORMAT) == len(pb.PixelFormat.keys()) - 1
    frames = [pb.Image(format=f"PIXEL_FORMAT_{name}", width=6, height=4,
                       data=pictures.noise(size).tobytes())
              for name, size in BYTES_BY_FORMAT.items()]
    frames += [pictures.raw_frame(pictures.noise(*shape), 0) for shape in ((1, 1), (481, 849))]
    for index, frame in enumerate(frames):
        frame.stream, frame.frame_id, frame.capture_time_ns = "main", 2**40 - index, 1000 + index
        if frame.format == pb.PIXEL_FORMAT_NV12:
            frame.matrix, frame.range = pb.COLOR_MATRIX_BT709, pb.COLOR_RANGE_FULL
        edge.send(push=frame)
        image = receiver.next_image()
        for field in ("frame_id", "capture_time_ns", "format", "width", "height", "matrix", "range",
                      "data"):
            assert getattr(image, field) == getattr(frame, field), (index, field)


def test_bad_messages_are_losses_and_the_source_goes_on(reader):
    daemon, publish = reader("backlog_mib=1")
    client = daemon.connect()
    client.subscribe_images()

    def jpeg(data):
        return pb.Image(encoding=pb.ENCODING_JPEG, data=data, frame_id=9).SerializeToString()

    short = pb.Image(format=pb.PIXEL_FORMAT_GRAY8, width=4, height=4, data=b"abc")
    bad = [b"not a frame", b"", short.SerializeToString(), jpeg(b"no JPEG"),
           jpeg(pictures.encode(np.zeros((1100, 1100), np.uint8), "JPEG"))]
    for count, message in enumerate(bad, 1):
        publish(message)
        eventually(lambda: Scrape(daemon).total("fovea_frames_failed_total") == count)
    daemon.wait_for_output(f"a message on {SUBJECT}: its 11 bytes are not a fovea.v1.Image")

    disc = pictures.dark_disc(120, 90, x=70, y=41, radius=9)
    publish(jpeg(pictures.encode(disc, "JPEG")))
    image = client.next_image()
    assert image.frame_id == 9
    pictures.assert_near(pictures.pixels(image), disc, levels=30)


def test_a_burst_keeps_its_newest_frame_and_counts_the_rest(reader):
    daemon, publish = reader("backlog_frames=1")
    client = daemon.connect()
    client.subscribe_results()
    count = 300
    jpeg = pictures.encode(pictures.dark_disc(1000, 1000, x=70, y=41, radius=9), "JPEG")
    for frame_id in range(count):
        publish(pb.Image(encoding=pb.ENCODING_JPEG, data=jpeg, frame_id=frame_id)
                .SerializeToString())
    client.next("result", lambda result: result.frame_id == count - 1)
    eventually(lambda: Scrape(daemon).total("fovea_frames_in_flight") == 0)
    scrape = Scrape(daemon)
    assert scrape.total("fovea_frames_received_total") == count
    assert scrape.total("fovea_frames_failed_total") == 0


def test_a_frame_over_the_limit_names_the_setting(nats, serve):
    server = nats("max_payload: 20000")
    large = "synthetic:bars?width=320&height=240&format=gray8&fps=50"
    daemon = serve("--nats", server.url, config=table("large", large, '"any.subject"')
                   + table("small", BARS, '"another"'))
    eventually(lambda: Scrape(daemon).total(DROPPED, stream="large", reason="too_large") >= 5)
    (problem,) = eventually(lambda: len(listed := problems(daemon)) == 1 and listed)
    assert re.search(r"stream large .* frame of 76\d{3} bytes .* max_payload of 20000 bytes"
                     r'.*"jpeg".*max_width', problem)
    assert "max_payload" in streams(daemon)["large"]["reason"]
    daemon.wait_for_output("max_payload")
    assert daemon.output.count("is not being published") == 1
    eventually(lambda: Scrape(daemon).total(SENT, stream="small") > 0)

    change(daemon, "PATCH", "large", {"publish": {"subject": SUBJECT, "encoding": "jpeg"}})
    eventually(lambda: Scrape(daemon).total(SENT, stream="large") > 0)
    assert problems(daemon) == []
    change(daemon, "PATCH", "large", {"publish": None})
    change(daemon, "DELETE", "small")
    eventually(lambda: SENT not in Scrape(daemon).text)


def test_both_ends_recover_from_outages(nats, serve, tmp_path):
    server = nats()
    server.kill()
    host = serve("--nats", server.url, "--source", f"nats:{SUBJECT}?timeout_s=0.3")
    edge = serve("--nats", server.url, config=table("main", BARS, f'"{SUBJECT}"'))
    client = host.connect()

    def host_waits(words):
        client.stream_info(
            "main", lambda info: info.state == pb.STREAM_STATE_WAITING and words in info.reason)

    def frames_flow():
        goal = Scrape(host).total("fovea_frames_published_total") + 5
        eventually(lambda: Scrape(host).total("fovea_frames_published_total") >= goal)
        eventually(lambda: problems(host) == problems(edge) == [])

    for _ in range(2):
        host_waits("NATS at")
        eventually(lambda: any("NATS at" in problem for problem in problems(edge)))
        eventually(lambda: Scrape(edge).total(DROPPED, reason="disconnected") > 0)
        server.start()
        frames_flow()
        server.kill()
    server.start()
    frames_flow()

    (tmp_path / "config1.toml").write_text(table("main", BARS))
    assert "restarted main" in reload_by_signal(edge)
    host_waits(f"no frame has arrived on {SUBJECT}")
    (tmp_path / "config1.toml").write_text(table("main", BARS, f'"{SUBJECT}"'))
    assert "restarted main" in reload_by_signal(edge)
    frames_flow()


def test_a_frozen_server_does_not_hold_the_stream_up(nats, serve):
    server = nats()
    edge = serve("--nats", server.url, config=table("main", BARS, f'"{SUBJECT}"'))
    eventually(lambda: Scrape(edge).total(SENT) > 0)
    os.kill(server.process.pid, signal.SIGSTOP)
    goal = Scrape(edge).total(DROPPED) + 10
    eventually(lambda: Scrape(edge).total(DROPPED) >= goal)
    os.kill(server.process.pid, signal.SIGCONT)
    sent = Scrape(edge).total(SENT)
    eventually(lambda: Scrape(edge).total(SENT) > sent)


def test_frames_that_come_too_fast_to_compress_are_counted(nats, serve):
    source = "synthetic:bars?width=3840&height=2160&fps=1000&frames=60"
    publish = f'{{ subject = "{SUBJECT}", encoding = "jpeg", quality = 95 }}'
    edge = serve("--nats", nats().url, config=table("main", source, publish))
    eventually(lambda: streams(edge)["main"]["state"] == "STREAM_STATE_ENDED")
    published = Scrape(edge).total("fovea_frames_published_total")
    eventually(lambda: (now := Scrape(edge)).total(SENT) + now.total(DROPPED) == published)


def test_clients_keep_to_the_subjects_of_frames(nats, serve):
    daemon = serve("--nats", nats().url, config=table("own", "nats:plant.camera"))
    for subject, status in (("plant.camera", 403), ("fovea.results.own", 403),
                            ("fovea.frames", 403), ("fovea.frames.>", 400),
                            ("fovea.frames.*", 400), ("fovea.frames.a b", 400)):
        for body in ({"source": f"nats:{subject}"}, {"source": BARS, "publish": subject},
                     {"source": BARS, "publish": {"subject": subject}}):
            answer = call(daemon, "PUT", "/api/streams/new", body)
            assert answer[0] == status and "fovea.frames." in answer[1], (body, answer)
    change(daemon, "PATCH", "own", {"stages": [{"type": "gray"}]})
    change(daemon, "PUT", "in", {"source": f"nats:{SUBJECT}"})
    change(daemon, "PUT", "out", {"source": BARS, "publish": SUBJECT})
    eventually(lambda: Scrape(daemon).total("fovea_frames_published_total", stream="in") > 0)


def test_without_a_url_a_config_is_valid_but_does_not_start(fovea, serve, tmp_path):
    for config in blocks("toml")[:2]:
        (tmp_path / "a.toml").write_text(config)
        assert "is valid" in fovea("check", "a.toml")[0]
        assert "--nats URL" in fovea("serve", "a.toml", "--listen", "127.0.0.1:0", status=2)[1]
    assert "fovea serve" in fovea("run", f"nats:{SUBJECT}", status=2)[1]
    status, answer = call(serve("--source", "push:"), "PATCH", "/api/streams/main",
                          {"publish": SUBJECT})
    assert status == 400 and "--nats URL" in answer


@pytest.mark.parametrize("source, publish, words", [
    ("nats:", None, "the subject is missing"),
    ("nats:a.*", None, "not a valid subject"),
    ("nats://hunter2@127.0.0.1:1", None, "not an address"),
    ("push:", '"a..b"', "not a valid subject"),
    ("push:", "3", "must be a subject"),
    ("push:", '{ encoding = "jpeg" }', "the subject is missing"),
    ("push:", '{ subject = "a", quality = 50 }', 'add encoding = "jpeg"'),
    ("push:", '{ subject = "a", stage = "sorce" }', "did you mean 'source'"),
    ("nats:a", '"a"', "its own frames"),
])
def test_mistakes_in_a_config_are_named(fovea, tmp_path, source, publish, words):
    (tmp_path / "a.toml").write_text(table("main", source, publish))
    error = fovea("check", "a.toml", status=2)[1]
    assert f"a.toml:{3 if publish else 2}: " in error and words in error
    assert "hunter2" not in error
