"""The tools of the viewer's close-up, its camera, and its pacing on a slow link."""

import csv
import io
import time

import pytest
from PIL import Image

from process import TIMEOUT_S
from viewer_link import SlowLink
from viewer_page import (also_in_firefox, copied_toml, downloaded, moving_pictures, open_stream,
                         viewer)

CONFIG = """
[streams."œil"]
source = "synthetic:eye?width=320&height=240&fps=10&blink_interval=1.5"
stages = [{ type = "resize", scale = 0.5 }, { type = "pupil" }]
record = { path = "recordings", start = false }

[streams.beads]
source = "synthetic:spots?width=160&height=120&count=5&fps=10"
stages = [{ type = "spots" }, { type = "sobel", input = "source", output = "x" }]

[streams.deep]
source = "synthetic:spots?width=160&height=120&fps=10&format=gray16&count=0&background=1234&noise=0"

[streams.bars]
source = "synthetic:bars?width=160&height=120&fps=10&speed=0"
stages = [{ type = "yuv420" }, { type = "yuv420", layout = "nv12", input = "source" }]
"""
PICTURE = ".panes canvas"


def press_button(browser, label):
    browser.click(f"button[aria-label='{label}']")


def stages_become(client, stream, wanted):
    """A stage that does not read the one before it is given as NAME<INPUT."""
    def listed(info):
        names = ["source"] + [stage.name for stage in info.stages]
        return [stage.name + f"<{stage.input}" * (stage.input != before)
                for stage, before in zip(info.stages, names)]

    return client.stream_info(stream, lambda info: listed(info) == wanted)


def check_values_and_zoom(browser):
    open_stream(browser, "deep")
    x, y = browser.middle(PICTURE)
    browser.mouse("mouseMoved", x + 1, y + 1)
    browser.text(".readout", r"^\(80, 60\) = 1234$")

    open_stream(browser, "bars")
    for output, red in (("source", "RGB 255 0 0"), ("yuv420", "YUV 81 90 240"),
                        ("yuv420_2", "YUV 81 90 240")):
        browser.click(f".strip a[data-output={output}]")
        browser.find(f"canvas[aria-label='bars: {output}']")
        x, y = browser.middle(PICTURE)
        width = browser.evaluate(f"{browser.find(PICTURE)}.clientHeight") * 4 / 3
        browser.mouse("mouseMoved", x + width * 3 / 16, y)
        pixel = browser.text(".readout", rf"(\(.*\)) = {red}")[1]
    # Zooming keeps the pixel under the cursor, and a reload keeps the zoom.
    browser.mouse("mouseWheel", x + width * 3 / 16, y, deltaX=0, deltaY=-2000)
    assert browser.text(".readout", r"× · (\(.*\))")[1] == pixel
    browser.wait_for("location.hash.includes('zoom=')")
    browser.reload()
    browser.text(".readout", r"\d×")
    color = f"[...{browser.find(PICTURE)}.getContext('2d').getImageData(300, 99, 1, 1).data]"
    assert browser.evaluate(color) == pytest.approx([255, 0, 0, 255], abs=3)
    browser.press("p")
    browser.press("0")
    browser.wait_for("!location.hash.includes('zoom=')")


def check_comparing(browser):
    open_stream(browser, "beads")
    browser.find(".strip a")
    browser.press("c")
    moving_pictures(browser, "beads: sobel")
    low, high = browser.text(".screen + .screen .legend", r"(\S+)\s+(\S+)")[1:]
    assert float(low) == -float(high) < -50
    browser.press("c")
    browser.press("]")
    browser.wait_for("location.hash === '#stream=beads&output=spots&quality=full'")


def check_a_slider_changes_the_result(browser):
    browser.text("figcaption", "5 spots")
    browser.drag("[aria-label=threshold][type=range]", dx=200)
    browser.text("figcaption", " 0 spots")
    assert "threshold = 1000" in copied_toml(browser)


def check_editing_stages(browser, client, fovea, folder):
    browser.choose("[aria-label='Type of stage']", "gaussian")
    press_button(browser, "Add")
    stages_become(client, "beads", ["spots", "sobel<source", "gaussian"])
    press_button(browser, "Move gaussian up")
    stages_become(client, "beads", ["spots", "gaussian", "sobel<source"])

    browser.find(".strip a:nth-child(3)[data-output=gaussian]")
    press_button(browser, "Region")
    browser.drag(PICTURE, 60, 40)
    stages_become(client, "beads", ["region", "spots", "gaussian", "sobel<region"])
    browser.find("section[aria-label=region]")
    press_button(browser, "Clear region")
    stages_become(client, "beads", ["spots", "gaussian", "sobel<source"])
    browser.wait_for("!document.querySelector('section[aria-label=region]')")
    press_button(browser, "Remove gaussian")
    browser.wait_for("!document.querySelector('section[aria-label=gaussian]')")

    toml = copied_toml(browser)
    assert 'input = "source", output = "x"' in toml
    assert toml.count("input") == 1
    (folder / "copied.toml").write_text(toml)
    fovea("check", "copied.toml")
    press_button(browser, "Record")
    browser.text(".message", "add record = ")


def check_plots_and_files(browser, folder):
    open_stream(browser, "œil")
    browser.text("figcaption", "no pupil")
    browser.text(".plots", r"x \d.*diameter \d.*Time per stage.*pupil \d.*dropped \d")
    assert browser.wait_for("measure('Pupil size').colored")
    press_button(browser, "Download CSV")
    rows = list(csv.DictReader(io.StringIO(downloaded(folder, "*.csv").read_text())))
    assert {bool(row["pupil_x"]) for row in rows} == {True, False}
    assert all(60 < float(row["pupil_x"] or 160) < 260 for row in rows)

    browser.press("s")
    with Image.open(downloaded(folder, "œil-*.png")) as snapshot:
        assert snapshot.width / snapshot.height == pytest.approx(4 / 3, abs=0.01)
        assert snapshot.convert("L").getextrema()[1] > 150
    press_button(browser, "Record")
    browser.find(".record[aria-pressed=true]")
    press_button(browser, "Record")
    browser.text(".message", r"Saved .*\.mcap")
    assert list(folder.glob("recordings/*.mcap"))


def check_the_region_counts_the_pixels_of_its_stage(browser, client):
    def region(info):
        params = info.stages[1].params
        return [params[f"roi_{side}"].integer for side in ("x", "y", "width", "height")]

    height = browser.evaluate(f"{browser.find(PICTURE)}.clientHeight")
    browser.press("r")
    browser.drag(PICTURE, -height / 4, height)
    info = client.stream_info("œil", lambda info: any(region(info)))
    assert region(info) == pytest.approx([50, 60, 30, 60], abs=1)


@also_in_firefox
def test_the_tools_of_a_close_up(serve, fovea, tmp_path):
    daemon = serve(config=CONFIG)
    with viewer(f"{daemon.url}/#quality=full", tmp_path) as browser:
        check_comparing(browser)
        check_a_slider_changes_the_result(browser)
        check_editing_stages(browser, daemon.connect(), fovea, tmp_path)
        check_plots_and_files(browser, tmp_path)
        check_the_region_counts_the_pixels_of_its_stage(browser, daemon.connect())
        check_values_and_zoom(browser)


def test_the_demo_tracks_an_eye_before_the_devices_camera(serve, fovea, tmp_path):
    # The viewer pushes the middle third, in which this eye is as large as one at 30 cm.
    fovea("run", "synthetic:eye?frames=10&width=160&height=120", "--output", "eye%02d.png")
    with open(tmp_path / "face.y4m", "wb") as video:
        video.write(b"YUV4MPEG2 W960 H720 F10:1 Ip A1:1 C420jpeg\n")
        for path in sorted(tmp_path.glob("eye*.png")):
            face = Image.new("L", (960, 720), 150)
            with Image.open(path) as eye:
                face.paste(eye, (400, 264))
            video.write(b"FRAME\n" + face.tobytes() + b"\x80" * (960 * 720 // 2))
    daemon = serve()
    flag = f"--use-file-for-fake-video-capture={tmp_path / 'face.y4m'}"
    with viewer(daemon.url, tmp_path, flag) as browser:
        browser.click(".card[aria-label=webcam] button")
        browser.text("figcaption", r"pupil \d.*confidence (1|0\.[89])")
        moving_pictures(browser, "webcam: source")
        browser.text(".plots", r"\(to gray\) \d")
        browser.text("[aria-label=pupil] .hint", "^0 is ")
        browser.click("[aria-label=pupil] .explained")
        browser.text("[aria-label=pupil] .hint", "^The smallest pupil")

        assert daemon.stop() == 0
        browser.find("body.offline")
        daemon = serve(port=daemon.port)
        daemon.connect().stream_info("webcam", lambda info: info.stats.frames > 3)
        press_button(browser, "Stop the camera")
        browser.wait_for("document.querySelector('video').srcObject === null")


# Counts the bytes of each picture, which is all that the daemon sends as field 3.
COUNT_PICTURES = """window.sizes = [];
const { set } = Object.getOwnPropertyDescriptor(WebSocket.prototype, "onmessage");
Object.defineProperty(WebSocket.prototype, "onmessage", { set(receive) {
  set.call(this, (event) => {
    if (new Uint8Array(event.data)[0] >> 3 === 3) sizes.push(event.data.byteLength);
    receive(event);
  });
} });"""
LINK_KBIT = 500
LINK_BYTES_PER_S = 125 * LINK_KBIT


def pictures_become(browser, condition, count=10):
    browser.evaluate("sizes.length = 0")
    recent = f"sizes.slice(-{count})"
    browser.wait_for(f"sizes.length >= {count} && {recent}.every((bytes) => {condition})")


def test_pictures_fit_the_link_and_stop_in_a_hidden_tab(serve, tmp_path):
    daemon = serve("--source", "synthetic:eye?noise=12&fps=15")
    with SlowLink(daemon.port, 100_000, 0.01) as link, viewer(link.url, tmp_path) as browser:
        browser.call("Page.addScriptToEvaluateOnNewDocument", source=COUNT_PICTURES)
        browser.reload()
        browser.wait_for(f"sizes.some((bytes) => bytes > {LINK_BYTES_PER_S // 4})")
        assert browser.evaluate("sizes[0]") < LINK_BYTES_PER_S / 4

        link.kbit = LINK_KBIT
        pictures_become(browser, f"bytes < {LINK_BYTES_PER_S // 8}")
        link.most_queued = 0
        pictures_become(browser, "true", count=20)
        assert link.most_queued < LINK_BYTES_PER_S / 2

        browser.call("Target.createTarget", url="about:blank")
        browser.wait_for("document.hidden")
        deadline = time.monotonic() + TIMEOUT_S
        while 'fovea_subscriptions{stream="main"} 0' not in daemon.get("/metrics").read().decode():
            assert time.monotonic() < deadline, "the hidden tab is still subscribed"
            time.sleep(0.05)
        browser.call("Page.bringToFront")
        pictures_become(browser, "true")
