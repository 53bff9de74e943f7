"""What Foxglove's own client library sees of the daemon."""

import base64
import json
import math
import queue
import subprocess
import threading
import time
from collections import defaultdict, deque

import numpy as np
import pytest

import pictures
from changes import change
from fake_camera import FakeCamera
from fake_camera_watch import PATIENT
from monitoring import Scrape, eventually
from process import TIMEOUT_S

SDK, WEBSOCKET = "foxglove.sdk.v1", "foxglove.websocket.v1"
BARS = "synthetic:bars?width=64&height=48&fps=20"
EYE = "synthetic:eye?width=320&height=240&fps=10&blink_interval=0"


class App:
    """foxglove/tool.js. Events wait in `inbox` by their name, and messages by their topic."""

    def __init__(self, script, url, subprotocols):
        self._process = subprocess.Popen(["node", script, url, *subprotocols], text=True,
                                         stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._lines = queue.Queue()
        threading.Thread(target=self._collect, daemon=True).start()
        self.inbox = defaultdict(deque)
        self.channels = {}

    def tell(self, **command):
        print(json.dumps(command), file=self._process.stdin, flush=True)

    def subscribe(self, *topics):
        """Returns once the daemon has dealt with them."""
        for topic in topics:
            self.tell(subscribe=topic)
        self.catch_up()

    def catch_up(self):
        self.tell(send='{"op": "mark"}')
        self.next("status", lambda status: "'mark'" in status["message"])

    def wait_until(self, condition):
        deadline = time.monotonic() + TIMEOUT_S
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            self._read()

    def next(self, kind, wanted=lambda event: True):
        """Returns the first wanted event of a kind, and leaves the others."""
        self.wait_until(lambda: any(map(wanted, self.inbox[kind])))
        event = next(filter(wanted, self.inbox[kind]))
        self.inbox[kind].remove(event)
        return event

    def of_frame(self, topic, message):
        return self.next(topic, lambda other: other["time_ns"] == message["time_ns"])

    def close(self):
        self._process.kill()
        self._process.wait()
        self._process.stdin.close()

    def _collect(self):
        with self._process.stdout as lines:
            for line in lines:
                self._lines.put(line)
        self._lines.put('{"event": "error", "message": "the script has ended"}')

    def _read(self):
        event = json.loads(self._lines.get(timeout=TIMEOUT_S))
        assert event["event"] != "error", event["message"]
        if event["event"] == "advertise":
            added = {channel["topic"]: channel for channel in event["channels"]}
            assert added.keys().isdisjoint(self.channels)
            self.channels.update(added)
        for gone in event["ids"] if event["event"] == "unadvertise" else []:
            [topic] = [topic for topic, channel in self.channels.items() if channel["id"] == gone]
            del self.channels[topic]
        self.inbox[event.get("topic", event["event"])].append(event)


@pytest.fixture
def connect(build_dir):
    folder = build_dir / "tests/e2e/foxglove"
    assert (folder / "node_modules").is_dir(), "run scripts/build --tests"
    apps = []

    def start(daemon, path="/", subprotocols=(WEBSOCKET,)):
        apps.append(App(folder / "tool.js", f"ws://127.0.0.1:{daemon.port}{path}", subprotocols))
        apps[-1].next("advertise")
        return apps[-1]

    yield start
    for app in apps:
        app.close()


def topics(stream, *stages):
    return {f"/{stream}/results"} | {f"/{stream}/{stage}/{kind}" for stage in ("source", *stages)
                                     for kind in ("jpeg", "raw", "annotations")}


def raw_pixels(image):
    sample = {"mono16": "<u2", "32FC1": "<f4"}.get(image["encoding"], "u1")
    data = base64.b64decode(image["data"])
    assert len(data) == image["step"] * image["height"]
    return np.frombuffer(data, sample).reshape(image["height"], image["width"], -1).squeeze()


def shapes(annotations, kind):
    return [np.array([(point["x"], point["y"]) for point in shape["points"]])
            for shape in annotations["points"] if shape["type"] == kind]


def test_channels_have_foxgloves_own_schemas(serve, connect):
    daemon = serve(config=f'[streams.main]\nsource = "{BARS}"\nstages = [{{ type = "gray" }}]\n'
                          '[streams.stars]\nsource = "nbody:?bodies=4"\n')
    app = connect(daemon, "/ws", [SDK])
    assert app.next("open")["subprotocol"] == SDK
    info = app.next("serverInfo")
    assert (info["sessionId"], info["capabilities"]) == (daemon.connect().hello.session_id, [])
    assert set(app.channels) == topics("main", "gray") | topics("stars") | {"/stars/bodies"}
    assert app.channels["/main/results"]["schemaName"] == "fovea.v1.Result"

    for topic, name in (("/main/gray/jpeg", "CompressedImage"), ("/main/gray/raw", "RawImage"),
                        ("/main/gray/annotations", "ImageAnnotations"),
                        ("/stars/bodies", "PointCloud")):
        channel = app.channels[topic]
        assert (channel["encoding"], channel["schemaName"]) == ("protobuf", f"foxglove.{name}")
        app.tell(compare=topic)
        comparison = app.next("comparison")
        assert f".foxglove.{name}.timestamp" in " ".join(comparison["ours"])
        assert set(comparison["ours"]) <= set(comparison["official"])


def test_every_format_arrives_in_a_form_that_lichtblick_shows(serve, connect):
    expected = {"nv12": "rgb8", "i420": "rgb8", "yuyv": "rgb8", "uyvy": "rgb8", "bgra8": "rgb8",
                "rgb8": "rgb8", "bgr8": "bgr8", "gray8": "mono8", "gray16": "mono16",
                "float32": "32FC1", "bayer_grbg8": "bayer_grbg8", "rgb16": "rgb8",
                "rgb_float32": "rgb8", "bayer_bggr16": "rgb8"}
    sources = {name: f"{BARS}&speed=0&format={name}" for name in expected}
    sources["odd"] = "synthetic:bars?width=65&height=48&speed=0&format=bayer_rggb8"
    expected["odd"] = "rgb8"
    app = connect(serve(config="".join(f'[streams.{name}]\nsource = "{source}"\n'
                                       for name, source in sources.items())))
    for name, encoding in expected.items():
        app.subscribe(f"/{name}/source/raw")
        image = app.next(f"/{name}/source/raw")
        app.tell(unsubscribe=f"/{name}/source/raw")
        assert (image["encoding"], image["height"], image["frame_id"]) == (encoding, 48, name)
        values = raw_pixels(image)
        if encoding == "rgb8":
            assert values[10, [12, 44]].ravel() == pytest.approx([255, 255, 0, 255, 0, 0], abs=4)
        else:
            assert np.all(values[10, 4] > values[10, 60]), name


def test_stages_images_hold_their_pixels(serve, connect):
    daemon = serve("--source", "push:", "--stage", "sobel")
    app = connect(daemon)
    app.subscribe("/main/source/raw", "/main/source/jpeg", "/main/sobel/raw")
    disc = pictures.dark_disc(65, 33, x=30, y=15, radius=9)
    daemon.connect().send(push=pictures.raw_frame(disc, 7, capture_time_ns=5_000_000_009))

    image = app.next("/main/source/raw")
    assert (image["time_ns"], image["timestamp"]) == ("5000000009", {"seconds": "5", "nanos": 9})
    assert np.array_equal(raw_pixels(image), disc)
    jpeg = app.of_frame("/main/source/jpeg", image)
    assert (jpeg["format"], jpeg["timestamp"]) == ("jpeg", image["timestamp"])
    decoded = pictures.decode_jpeg(base64.b64decode(jpeg["data"]))
    assert np.abs(decoded - disc).mean() < 2
    gradient = raw_pixels(app.of_frame("/main/sobel/raw", image))
    pictures.assert_near(gradient * 255, pictures.sobel_magnitude(disc), levels=0.01)


def test_annotations_lie_on_the_pupil_of_each_stages_image(serve, connect):
    app = connect(serve("--source", EYE, "--stage=pupil", "--stage=crop:x=20,y=10",
                        "--stage=resize:width=150,height=230"))
    app.subscribe("/main/results")
    # From the source's pixel centres to each image's pixel corners.
    for stage, shift, scale in (("source", (0, 0), (1, 1)), ("resize", (20, 10), (0.5, 1))):
        app.subscribe(f"/main/{stage}/annotations", f"/main/{stage}/jpeg")
        result = {"pupil": None}
        deadline = time.monotonic() + TIMEOUT_S
        while not (result["pupil"] and result["reflections"]):
            assert time.monotonic() < deadline, "never a pupil with reflections"
            image = app.next(f"/main/{stage}/jpeg")
            result = app.of_frame("/main/results", image)
        annotations = app.of_frame(f"/main/{stage}/annotations", image)
        stamps = [shape["timestamp"] for shape in annotations["points"] + annotations["circles"]]
        assert stamps and all(stamp == image["timestamp"] for stamp in stamps)

        pupil = result["pupil"]
        *reflections, outline = (points / scale + shift - 0.5
                                 for points in shapes(annotations, "LINE_LOOP"))
        offsets = ((outline - (pupil["x"], pupil["y"])) @ (1, 1j)
                   * np.exp(-1j * math.radians(pupil["angle_deg"])))
        assert len(outline) >= 32 and abs(offsets.mean()) < 0.01
        assert np.hypot(offsets.real / pupil["a"], offsets.imag / pupil["b"]) == pytest.approx(
            1, abs=0.001)

        drawn = [(*points.mean(axis=0), np.ptp(points[:, 0]) / 2) for points in reflections]
        drawn += [(circle["position"]["x"] - 0.5, circle["position"]["y"] - 0.5,
                   circle["diameter"] / 2) for circle in annotations["circles"]]
        assert bool(reflections) == (stage == "resize")
        found = [(spot["x"], spot["y"], spot["radius"]) for spot in result["reflections"]]
        assert np.array(drawn) == pytest.approx(np.array(found), abs=0.01)


def test_annotations_alone_cost_no_image_and_clear_when_nothing_is_found(serve, connect):
    daemon = serve("--source", "push:", "--stage=radial_symmetry:radii=[9],polarity=dark",
                   "--stage=spots:input=source,radius_min=4,radius_max=12,polarity=dark")
    app, sender = connect(daemon), daemon.connect()
    app.subscribe("/main/source/annotations")
    disc = pictures.dark_disc(120, 90, x=70, y=41, radius=9)
    sender.send(push=pictures.raw_frame(disc, 0))
    annotations = app.next("/main/source/annotations")
    [cross], [spot] = shapes(annotations, "LINE_LIST"), annotations["circles"]
    assert cross.mean(axis=0) == pytest.approx((70.5, 41.5), abs=0.01)
    assert spot["position"] == pytest.approx({"x": 70.5, "y": 41.5}, abs=0.1)

    sender.send(push=pictures.raw_frame(np.full_like(disc, 99), 1, capture_time_ns=3))
    annotations = app.next("/main/source/annotations")
    [nothing] = annotations["points"] + annotations["circles"]
    assert (nothing["points"], nothing["timestamp"]["nanos"]) == ([], 3)
    assert Scrape(daemon).total("fovea_images_encoded_total") == 0


def test_annotations_follow_a_lens_and_a_flip(serve, connect):
    daemon = serve("--source", "push:", "--stage=spots:radius_min=4,radius_max=12,polarity=dark",
                   "--stage=warp:camera_matrix=[100,0,0,0,100,0,0,0,1],distortion=-0.1",
                   "--stage=warp:name=flipped,flip=horizontal")
    app = connect(daemon)
    app.subscribe("/main/flipped/annotations")
    # The lens takes (80, 60), one focal length from its centre, a tenth of the way in.
    daemon.connect().send(push=pictures.raw_frame(pictures.dark_disc(120, 90, 72, 54, 6), 0))
    [outline] = shapes(app.next("/main/flipped/annotations"), "LINE_LOOP")
    assert outline.mean(axis=0) == pytest.approx((120 - 80.5, 60.5), abs=0.2)


def test_one_encode_serves_all_and_none_is_made_for_nobody(serve, connect):
    daemon = serve("--source", "push:")
    apps, client = [connect(daemon), connect(daemon)], daemon.connect()
    subscription = client.subscribe_images(encoding="ENCODING_JPEG")
    for app in apps:
        app.subscribe("/main/source/jpeg")
    client.send(push=pictures.raw_frame(pictures.noise(48, 64), 0))
    data = base64.b64encode(client.next_image().data).decode()
    assert [app.next("/main/source/jpeg")["data"] for app in apps] == [data, data]
    assert Scrape(daemon).total("fovea_images_encoded_total") == 1

    client.request(unsubscribe={"subscription": subscription})
    apps[0].tell(unsubscribe="/main/source/jpeg")
    apps[1].close()
    eventually(lambda: Scrape(daemon).total("fovea_subscriptions") == 0)


def test_bodies_are_a_point_cloud(serve, connect):
    app = connect(serve("--source", "nbody:?bodies=100&fps=20"))
    app.subscribe("/main/results", "/main/bodies")
    for _ in range(5):
        cloud = app.next("/main/bodies")
        positions = app.of_frame("/main/results", cloud)["bodies"]["positions"]
        assert len(positions) == 300
        assert np.frombuffer(base64.b64decode(cloud["data"]), "<f4").tolist() == positions
    assert cloud["fields"] == [{"name": name, "offset": 4 * index, "type": "FLOAT32"}
                               for index, name in enumerate("xyz")]
    assert (cloud["point_stride"], cloud["frame_id"]) == (12, "main")
    assert cloud["pose"] == {"position": dict(x=0, y=0, z=0),
                             "orientation": dict(x=0, y=0, z=0, w=1)}


def test_channels_come_and_go_with_streams_and_stages(serve, connect):
    daemon = serve(config=f'[api]\n[streams.main]\nsource = "{BARS}"\n')
    app = connect(daemon)
    change(daemon, "PUT", "new", {"source": BARS, "stages": ["gray"]})
    app.wait_until(lambda: set(app.channels) == topics("main") | topics("new", "gray"))
    app.subscribe("/new/gray/jpeg", "/new/source/raw")
    app.next("/new/gray/jpeg")

    change(daemon, "PATCH", "new", {"stages": ["sobel"]})
    app.wait_until(lambda: set(app.channels) == topics("main") | topics("new", "sobel"))
    eventually(lambda: Scrape(daemon).total("fovea_subscriptions") == 1)
    change(daemon, "PATCH", "new", {"source": BARS.replace("64", "32")})
    app.next("/new/source/raw", lambda image: image["width"] == 32)

    change(daemon, "DELETE", "new")
    app.wait_until(lambda: set(app.channels) == topics("main"))
    app.inbox["status"].clear()
    app.tell(unsubscribe="/new/source/raw")
    app.catch_up()
    assert not app.inbox["status"]


def test_an_outage_is_a_status_until_it_ends(serve, connect):
    with FakeCamera(up=False) as camera:
        daemon = serve("--source", camera.url + PATIENT)
        app = connect(daemon)
        status = app.next("status")
        reason = daemon.get_json("/api/streams/main")["reason"]
        assert (status["level"], status["message"]) == (1, f"stream main is waiting: {reason}")
        app.subscribe("/main/source/jpeg")
        camera.come_back()
        assert app.next("removeStatus")["statusIds"] == [status["id"]]
        assert app.next("/main/source/jpeg")["data"]
        daemon.terminate()
        assert app.next("close")["code"] == 1001
