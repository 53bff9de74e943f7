"""The viewer's marks, and the tools that work on its picture."""

import re

import numpy as np
import pytest
from PIL import Image

from test_network_lifecycle import save_detector
from viewer_page import moving_pictures, viewer

WIDTH, HEIGHT = 160, 120
CONFIG = """
[streams.moving]
source = "moving"
loop = true
fps = 10
stages = ["threshold:value=100", "blobs"]

[streams.tiny]
source = "synthetic:spots?width=1024&height=768&count=1&fps=2"
stages = ["spots"]

[streams.dim]
source = "dim"
loop = true
fps = 3
stages = ["yuv420"]

[streams.stars]
source = "nbody:?bodies=64&fps=5"
"""
EDITED = """
[streams.arena]
source = "colors"
loop = true
fps = 3
stages = [
  "crop:x=40,y=20", "resize:scale=0.5", "warp:rotate=90", "regions",
  { type = "in_range", input = "source", green_min = 250 },
]

[streams.eye]
source = "synthetic:eye?width=160&height=120&fps=3"
stages = ["crop:name=region,x=20,y=10,width=120,height=100", "pupil:roi_x=10,roi_width=90"]
"""
# The count of the coloured pixels of a stream's picture, their extent, and its brightest grey.
COLORED = """window.colored = () => {
  const canvas = document.querySelector(".panes canvas");
  if (!canvas?.width) return { count: 0 };
  const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const xs = [], ys = [];
  let white = 0;
  for (let i = 0; i < data.length; i += 4) {
    const levels = [data[i], data[i + 1], data[i + 2]];
    if (Math.max(...levels) - Math.min(...levels) < 30) white = Math.max(white, data[i]);
    else xs.push(i / 4 % width), ys.push(Math.floor(i / 4 / width));
  }
  const extent = (all) => all.reduce((a, b) => Math.max(a, b), 0) -
    all.reduce((a, b) => Math.min(a, b), Infinity);
  const scale = Math.min(width / 160, canvas.height / 120);
  return { count: xs.length, width: extent(xs) / scale, height: extent(ys) / scale, white,
    pixels: [extent(xs), extent(ys)],
    still: document.querySelector(".panes figcaption").innerText };
}"""


def save_stills(folder, images):
    folder.mkdir()
    for index, image in enumerate(images):
        Image.fromarray(image.astype("u1")).save(folder / f"{index:02}.png")


def press_button(browser, label):
    browser.click(f"button[aria-label='{label}']")


def show(browser, fields):
    browser.evaluate(f"location.hash = 'quality=full&{fields}'")
    browser.text(".place", re.search(r"stream=(\w+)", fields)[1])


def picture_where(browser, condition):
    return browser.wait_for(f"((it) => {condition} && it)(colored())")


def check_ids_and_trails(browser):
    """The disc is 12 pixels across, and goes 40 to the right and back, keeping its id."""
    show(browser, "stream=moving")
    assert picture_where(browser, "it.width > 35")["height"] > 14
    # The caption changes just before the picture does.
    picture_where(browser, r"it.count && it.width < 30 && /0[0-3]\.png/.test(it.still)")
    press_button(browser, "Trails")
    press_button(browser, "Ids")
    browser.wait_for("location.hash.includes('ids=off&trails=off')")
    picture_where(browser, r"/0\d\.png/.test(it.still)")
    late = picture_where(browser, r"/1\d\.png/.test(it.still)")
    assert [late["width"], late["height"]] == pytest.approx([12, 12], abs=1.5)


def check_a_mark_surrounds_a_small_spot(browser):
    show(browser, "stream=tiny&ids=off&trails=off")
    assert min(picture_where(browser, "it.count && it.white > 100")["pixels"]) >= 9


def check_monochrome_video_is_stretched(browser):
    for output in "source", "yuv420":
        show(browser, f"stream=dim&output={output}")
        moving = browser.wait_for(f"measure('dim: {output}').checksum && colored()")
        assert moving["white"] < 70
        browser.middle("[aria-label=Contrast]")
        browser.choose("[aria-label=Contrast]", "stretch")
        picture_where(browser, "it.white > 250 && !it.count")
        browser.text(".legend", r"^(19|20|21)\s+(59|60|61)$")
        browser.choose("[aria-label=Colours]", "heat")
        picture_where(browser, "it.count > 1000")


def check_the_orbit_is_in_the_url(browser):
    show(browser, "stream=stars&orbit=10_90_2")
    moving_pictures(browser, "stars: bodies")
    browser.drag(".panes canvas", -50, 50)
    orbit = browser.wait_for("location.hash.match(/orbit=(?!10_)(.*)/)")[1]
    assert [float(part) for part in orbit.split("_")] == pytest.approx([32.9, 67.1, 2], abs=0.6)


def test_how_pictures_and_marks_are_shown(serve, tmp_path):
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    discs = [200 * (np.hypot(x - 70 + 4 * abs(step - 10), y - 60) < 6) for step in range(20)]
    save_stills(tmp_path / "moving", discs)
    save_stills(tmp_path / "dim", [np.dstack(3 * [20 + 10 * (x // 32)])])
    with viewer(f"{serve(config=CONFIG).url}/#stream=dim", tmp_path) as browser:
        browser.evaluate(COLORED)
        check_monochrome_video_is_stretched(browser)
        check_ids_and_trails(browser)
        check_a_mark_surrounds_a_small_spot(browser)
        check_the_orbit_is_in_the_url(browser)


@pytest.mark.usefixtures("onnx_runtime")
def test_boxes_have_labels_that_can_be_turned_off(serve, tmp_path):
    save_detector(tmp_path / "m.onnx")
    daemon = serve(config="""[streams.main]
source = "synthetic:spots?width=64&height=48&count=0&fps=3"
stages = ["onnx:model=m.onnx,decode=yolo"]""")
    with viewer(f"{daemon.url}/#stream=main&quality=full&ids=off", tmp_path) as browser:
        browser.evaluate(COLORED)
        labelled = picture_where(browser, "it.count")
        press_button(browser, "Labels")
        bare = picture_where(browser, f"it.count && it.height < {labelled['height']} - 2")
        # Together the two boxes span 37 by 21 pixels, of a picture 2.5 times smaller than WIDTH.
        assert [bare["width"], bare["height"]] == pytest.approx([92.5, 52.5], abs=1.5)
        assert "labels=off" in browser.evaluate("location.hash")


def on_page(browser, point):
    """From a point of the source in the first picture."""
    browser.text(".panes figcaption", r"frame \d")
    x, y = browser.middle(".panes canvas")
    box = browser.evaluate(f"{browser.find('.panes canvas')}.getBoundingClientRect().toJSON()")
    scale = min(box["width"] / WIDTH, box["height"] / HEIGHT)
    return x + scale * (point[0] + 0.5 - WIDTH / 2), y + scale * (point[1] + 0.5 - HEIGHT / 2)


def stroke(browser, *points):
    """Clicks on a point of the source, or drags from one to another."""
    start, end = on_page(browser, points[0]), on_page(browser, points[-1])
    for event, at in ("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end):
        browser.mouse(event, *at, button="left", buttons=1, clickCount=1)


def on_source(x, y):
    """From the pixels of the `regions` stage, which are cropped, halved and turned clockwise."""
    return 40.5 + 2 * y, 20.5 + 2 * (49 - x)


class Changes:
    """Follows a stream from one revision to the next, in the daemon and on the page."""

    def __init__(self, browser, client, stream):
        self.browser, self.client, self.stream, self.revision = browser, client, stream, 1

    def params(self, stage):
        info = self.client.stream_info(self.stream, lambda info: info.revision > self.revision)
        self.revision = info.revision
        found = [each.params for each in info.stages if each.name == stage]
        return found[0] if found else None

    def regions(self):
        texts = {name: value.text for name, value in self.params("regions").items() if value.text}
        for name, text in texts.items():
            field = f"document.querySelector('.param [aria-label={name}]')"
            self.browser.wait_for(f"{field}?.value === '{text}'")
        return {name: [text.split("(")[0], *map(float, re.findall(r"-?[\d.]+", text))]
                for name, text in texts.items()}


def near(*values):
    return pytest.approx(list(values), abs=0.25)


def check_drawing_regions(browser, changes):
    press_button(browser, "Rectangle")
    stroke(browser, on_source(4.5, 9.5), on_source(24.5, 39.5))
    assert changes.regions() == {"roi": ["rect", 5, 10, 20, 30]}
    stroke(browser, on_source(24.5, 39.5), on_source(29.5, 44.5))
    assert changes.regions() == {"roi": ["rect", 5, 10, 25, 35]}
    browser.enter("[aria-label='Name of the region']", "open_arm")
    assert list(changes.regions()) == ["open_arm"]

    press_button(browser, "Circle")
    stroke(browser, on_source(15, 20), on_source(15, 25))
    assert changes.regions()["roi"] == near("circle", 15, 20, 5)
    stroke(browser, on_source(15, 20), on_source(18, 27))
    assert changes.regions()["roi"] == near("circle", 18, 27, 5)
    browser.press("ArrowRight")
    assert changes.regions()["roi"] == near("circle", 18, 28, 5)
    press_button(browser, "Delete region")
    assert list(changes.regions()) == ["open_arm"]

    press_button(browser, "Ellipse")
    stroke(browser, on_source(30, 10), on_source(46, 20))
    assert changes.regions()["roi"] == near("ellipse", 38, 15, 8, 5, 0)
    press_button(browser, "Polygon")
    for corner in (35, 30), (45, 30), (40, 50), (35, 30):
        stroke(browser, on_source(*corner))
    assert changes.regions()["roi_2"] == near("polygon", 35, 30, 45, 30, 40, 50)
    stroke(browser, on_source(40, 30), on_source(40, 25))
    assert changes.regions()["roi_2"] == near("polygon", 35, 30, 40, 25, 45, 30, 40, 50)
    browser.enter("[aria-label='Name of the region']", "2nd")
    browser.text(".region-tools .refusal", "cannot name a region")


def check_regions_by_keyboard_and_touch(browser, changes):
    press_button(browser, "Circle")
    browser.press("Enter")
    _, x, y, radius = changes.regions()["roi_3"]
    assert list(on_source(x, y)) == near(79.5, 59.5)
    browser.press(" ")
    browser.press("ArrowUp")
    assert changes.regions()["roi_3"] == near("circle", x, y, radius + 1)
    browser.press("Delete")
    assert "roi_3" not in changes.regions()

    press_button(browser, "Rectangle")
    for event, corner in ("touchStart", (1.5, 1.5)), ("touchMove", (9.5, 19.5)):
        x, y = on_page(browser, on_source(*corner))
        browser.call("Input.dispatchTouchEvent", type=event, touchPoints=[{"x": x, "y": y}])
    browser.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
    assert changes.regions()["roi_3"] == ["rect", 2, 2, 8, 18]
    browser.press("Escape")
    browser.find("[aria-label='Edit regions'][aria-pressed=false]")


def check_picking_colors(browser, changes):
    def picked():
        params = changes.params("in_range")
        assert params["green_min"].number == 0
        return [params[f"{name}_{end}"].number
                for name in ("hue", "saturation", "value") for end in ("min", "max")]

    press_button(browser, "Pick colour")
    # A JPEG would blur this single pixel into its surroundings.
    browser.mouse("mouseMoved", *browser.middle(".panes canvas"))
    browser.text(".readout", "= RGB")
    stroke(browser, (10, 100))
    assert picked() == [230, 250, 0.65, 0.95, 149, 251]
    stroke(browser, (62, 42), (97, 77))
    assert picked() == [344, 16, 0.6, 0.9, 109, 251]
    browser.text("section[aria-label=in_range] [role=status]", r"hue 344 to 16.*251\.\s*$")


def check_a_region_can_be_changed_and_cleared_ahead_of_a_pupil(browser, changes):
    show(browser, "stream=eye")
    press_button(browser, "Region")
    stroke(browser, (9.5, 4.5), (149.5, 114.5))
    pupil = changes.params("pupil")
    assert [pupil[f"roi_{side}"].integer for side in ("x", "y", "width")] == [20, 5, 90]
    browser.wait_for(f"{browser.find('[type=number][aria-label=roi_x]')}.value === '20'")
    press_button(browser, "Clear region")
    assert changes.params("pupil")["roi_width"].integer == 0
    browser.wait_for(f"{browser.find('[type=number][aria-label=roi_x]')}.value === '0'")
    press_button(browser, "Clear region")
    assert changes.params("region") is None


def test_the_tools_that_work_on_the_picture(serve, tmp_path):
    colors = np.full((HEIGHT, WIDTH, 3), 90)
    colors[40:80, 60:80] = 200, 50, 65
    colors[40:80, 80:100] = 160, 52, 40
    colors[100, 10] = 40, 40, 200
    save_stills(tmp_path / "colors", [colors])
    daemon = serve(config=EDITED)
    client = daemon.connect()
    with viewer(f"{daemon.url}/#stream=arena&quality=full", tmp_path) as browser:
        changes = Changes(browser, client, "arena")
        check_drawing_regions(browser, changes)
        check_regions_by_keyboard_and_touch(browser, changes)
        check_picking_colors(browser, changes)
        check_a_region_can_be_changed_and_cleared_ahead_of_a_pupil(
            browser, Changes(browser, client, "eye"))
