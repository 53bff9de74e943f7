"""The viewer in a real browser, against the real daemon."""

import json

import pytest

import pictures
from fake_camera import FakeCamera
from firefox import Firefox
from viewer_page import also_in_firefox, moving_pictures, next_picture, open_stream, viewer

CONFIG = """
[streams.bars]
source = "synthetic:bars?width=160&height=120&fps=10"
stages = [{ type = "gaussian" }, { type = "sobel" }]

[streams.stars]
source = "nbody:?bodies=300&fps=10"

[streams.discs]
source = "discs"
loop = true
fps = 10
stages = [{ type = "crop", x = 60, y = 20 }, { type = "radial_symmetry", radii = [12] }]

[streams.pupils]
source = "discs"
loop = true
fps = 10
stages = [{ type = "pupil" }, { type = "crop", x = 60, y = 20 }]

[streams.eye]
source = "synthetic:eye?width=320&height=240&fps=10&blink_interval=0&reflections=0"
stages = [{ type = "pupil" }]

[streams.beads]
source = "synthetic:spots?width=160&height=120&count=5&fps=10"
stages = [{ type = "spots" }]
"""

VIEW, CONTROL = "view-0123456789abcdef", "(control)+/=0123456789"
GUARDED_CONFIG = """
[server]
tokens_file = "tokens"

[streams.bars]
source = "synthetic:bars?width=160&height=120&fps=10"
stages = [{ type = "gaussian" }]

[streams.door]
source = "%s"
"""

HAS_WEBGL = "!!document.createElement('canvas').getContext('webgl2')"
DARK_SHARE = """(() => {
  const canvas = document.querySelector("canvas"), context = canvas.getContext("2d");
  const { data, width } = context.getImageData(0, 0, canvas.width, canvas.height);
  const xs = [], ys = [];
  for (let i = 0; i < data.length / 4; i++) {
    if (data[4 * i + 1] - data[4 * i] > 100) xs.push(i % width), ys.push(Math.floor(i / width));
  }
  if (!xs.length) return 0;
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  const box = context.getImageData(x, y, Math.max(...xs) - x, Math.max(...ys) - y).data;
  return box.filter((level, i) => i % 4 === 1 && level < 50).length / (box.length / 4);
})()"""


def check_grid(browser):
    moving_pictures(browser, "bars: source")
    moving_pictures(browser, "stars: bodies")
    card = browser.find(".card[aria-label=bars]")
    browser.wait_for(rf"/running.*cpu.*\d fps.*\d ms/s.test({card}.innerText)")


def check_choice_of_stage(browser):
    open_stream(browser, "bars")
    assert next_picture(browser, "bars: source")["colored"] > 1000
    moving_pictures(browser, "bars: gaussian, small")
    browser.click(".strip a[data-output=sobel]")
    browser.choose("[aria-label=Colours]", "gray")
    browser.wait_for("measure('bars: sobel').lit && !measure('bars: sobel').colored")
    assert not any(picture["colored"] for picture in moving_pictures(browser, "bars: sobel"))


def check_controls(browser, client):
    def wait_for_sigma(wanted):
        client.stream_info("bars", lambda info: wanted(info.stages[0].params["sigma"].number))

    field = "[aria-label=gaussian] [aria-label=sigma][type=number]"
    browser.enter(field, "2.50")
    wait_for_sigma(lambda sigma: sigma == 2.5)
    browser.wait_for(f"{browser.find(field)}.value === '2.5'")

    browser.enter(field, "-3")
    browser.text(".param .refusal:not(:empty)", "sigma")
    browser.wait_for(f"{browser.find(field)}.value === '2.5'")

    browser.drag("[aria-label=sigma][type=range]", dx=20)
    wait_for_sigma(lambda sigma: sigma > 2.5)

    assert not client.set_params("sobel", stream="bars", output={"text": "y"}).error
    browser.wait_for(f"{browser.find('select[aria-label=output]')}.value === 'y'")


def check_marks_lie_on_their_own_frames(browser):
    open_stream(browser, "discs")
    browser.click(".strip a[data-output=crop]")
    for picture in moving_pictures(browser, "discs: crop"):
        # The mark's label pulls its middle down. The discs are over 100 canvas pixels apart.
        assert picture["mark"] == pytest.approx(picture["disc"], abs=25)


def check_trackers(browser):
    open_stream(browser, "pupils")
    browser.click(".strip a[data-output=crop]")
    for picture in moving_pictures(browser, "pupils: crop"):
        assert picture["pupil"] == pytest.approx(picture["disc"], abs=3)
    browser.text("figcaption", r"pupil \d.*confidence")

    open_stream(browser, "beads")
    assert next_picture(browser, "beads: source")["colored"] > 100
    browser.text("figcaption", "5 spots")


def check_marks_lie_on_the_synthetic_pupil(browser):
    open_stream(browser, "eye")
    for _ in range(5):
        # Where no lid hides it, the pupil's dark fills the green ellipse: near π/4 of its box.
        browser.wait_for(f"Math.abs({DARK_SHARE} - 0.73) < 0.1")
        next_picture(browser, "eye: source", next_picture(browser, "eye: source"))


def check_bodies_rotate(browser, daemon):
    """With the daemon gone, only the drag can change the picture."""
    open_stream(browser, "stars")
    browser.text("figcaption", r"300 bodies.*energy -\d")
    browser.text(".plots", r"Energy drift.*since opened -?0?\.?0*[1-9]")
    assert daemon.stop() == 0
    browser.find("body.offline")
    browser.text(".age", r"\d s old")
    still = next_picture(browser, "stars: bodies")
    # Chromium brings a software WebGL, whereas Firefox needs the system's OpenGL.
    if isinstance(browser, Firefox) and not browser.evaluate(HAS_WEBGL):
        browser.text("figcaption", "Flat, since this browser has no WebGL 2")
        return
    browser.drag("canvas", dx=80)
    next_picture(browser, "stars: bodies", still)


@also_in_firefox
def test_the_viewer(serve, tmp_path):
    (tmp_path / "discs").mkdir()
    for index, (x, y) in enumerate([(100, 50), (160, 90), (220, 60)]):
        disc = pictures.dark_disc(260, 120, x, y, radius=12)
        (tmp_path / f"discs/{index}.png").write_bytes(pictures.encode(disc, "PNG"))
    daemon = serve(config=CONFIG)
    # Full quality, so that a busy machine does not blur what is measured.
    with viewer(f"{daemon.url}/#quality=full", tmp_path) as browser:
        check_grid(browser)
        check_choice_of_stage(browser)
        check_controls(browser, daemon.connect())
        check_marks_lie_on_their_own_frames(browser)
        check_trackers(browser)
        check_marks_lie_on_the_synthetic_pupil(browser)
        check_bodies_rotate(browser, daemon)

        serve(config=CONFIG, port=daemon.port)
        browser.find("body:not(.offline)")
        moving_pictures(browser, "stars: bodies")


def check_tokens(browser):
    browser.enter("[aria-label=Token]", "wrong")
    browser.click("form button")
    browser.wait_for(f"{browser.find('.refusal')}.innerText.includes('does not accept')")
    browser.enter("[aria-label=Token]", VIEW)
    browser.click("form button")
    open_stream(browser, "bars")
    browser.wait_for(f"{browser.find('[role=note]:not([hidden])')}.innerText.includes('only view')")
    browser.find("[aria-label=sigma][type=number]:disabled")

    browser.evaluate(f"location.hash += '&token={CONTROL}'")
    browser.wait_for("document.querySelector('[role=note][hidden]') && document.querySelector("
                     "'.role').innerText === 'Change token'")
    assert browser.evaluate("location.hash") == "#stream=bars"


def check_changes(browser, daemon):
    def change(method, name, **body):
        data = json.dumps(body).encode()
        assert daemon.get(f"/api/streams/{name}", CONTROL, method=method, data=data).status == 200

    change("PATCH", "bars", stages=[{"type": "sobel"}])
    browser.find("[aria-label=sobel]")
    assert not browser.evaluate("!!document.querySelector('[aria-label=gaussian]')")
    change("PATCH", "bars", source="synthetic:bars?width=80&height=60&fps=10")
    browser.wait_for(f"{browser.find('.strip')}.innerText.includes('80×60')")
    moving_pictures(browser, "bars: source")

    change("DELETE", "bars")
    browser.wait_for("document.querySelectorAll('.card').length === 1")
    change("PUT", "late", source="synthetic:bars?width=80&height=60&fps=10")
    moving_pictures(browser, "late: source")
    change("DELETE", "late")
    browser.wait_for("document.querySelectorAll('.card').length === 1")


def check_outage(browser, camera):
    next_picture(browser, "door: source")
    camera.go_down()
    browser.text(".outage [role=status]", "Waiting for the camera.*refused")
    assert browser.evaluate("measure('door: source').lit") > 100
    camera.come_back()
    browser.find(".screen:not(.outage)")


def test_the_viewer_asks_for_a_token_and_follows_changes(serve, tmp_path):
    (tmp_path / "tokens").write_text(f"view {VIEW}\ncontrol {CONTROL}\n")
    with FakeCamera(fps=10) as camera:
        daemon = serve(config=GUARDED_CONFIG % camera.url)
        with viewer(daemon.url, tmp_path) as browser:
            check_tokens(browser)
            check_changes(browser, daemon)
            check_outage(browser, camera)

            (tmp_path / "tokens").write_text(f"view {VIEW}\n")
            assert daemon.get("/api/reload", CONTROL, method="POST").status == 200
            browser.find("[aria-label=Token]")
