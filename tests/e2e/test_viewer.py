"""The viewer in a real browser, against the real daemon."""

import json

import pytest

import pictures
from browser import Browser, find_browser
from fake_camera import FakeCamera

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

# Of a canvas: a checksum, how many pixels are lit and how many coloured, and the middles of those
# that have the grey of a disc, the blue of a minimum's mark and the green of a pupil's.
MEASURE = """window.measure = (label) => {
  const canvas = document.querySelector(`canvas[aria-label="${label}"]`);
  if (!canvas) return { checksum: 0, lit: 0 };
  const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const disc = [], mark = [], pupil = [];
  let checksum = 0, lit = 0, colored = 0;
  for (let i = 0; i < data.length / 4; i++) {
    const red = data[4 * i], blue = data[4 * i + 2];
    checksum = (31 * checksum + red + blue) | 0;
    lit += blue > 50;
    colored += Math.abs(red - blue) > 50;
    if (red === blue && Math.abs(red - 40) < 5) disc.push(i);
    if (blue - red > 100) mark.push(i);
    if (data[4 * i + 1] - Math.max(red, blue) > 100) pupil.push(i);
  }
  const middle = (pixels) => [(i) => i % width, (i) => i / width].map(
    (along) => pixels.reduce((sum, i) => sum + along(i), 0) / pixels.length);
  return { checksum, lit, colored, disc: middle(disc), mark: middle(mark), pupil: middle(pupil) };
}"""


@pytest.fixture
def browser(tmp_path):
    program = find_browser()
    if not program:
        pytest.skip("no chromium or google-chrome on PATH")
    with Browser(program, tmp_path / "profile") as started:
        yield started
        assert not started.errors


def next_picture(browser, label, previous=None):
    checksum = previous["checksum"] if previous else 0
    is_new = f"(found) => found.lit > 100 && found.checksum !== {checksum} && found"
    return browser.wait_for(f"({is_new})(measure('{label}'))")


def moving_pictures(browser, label):
    """Returns more pictures than the window allows, so the viewer must be acknowledging them."""
    seen = [next_picture(browser, label)]
    while len(seen) < 5:
        seen.append(next_picture(browser, label, seen[-1]))
    return seen


def open_stream(browser, name):
    browser.click(".brand")
    browser.click(f".card[aria-label={name}]")


def check_grid(browser):
    moving_pictures(browser, "bars: source")
    moving_pictures(browser, "stars: bodies")
    card = browser.find(".card[aria-label=bars]")
    browser.wait_for(rf"/running.*cpu.*\d fps.*\d ms/s.test({card}.innerText)")


def check_choice_of_stage(browser):
    open_stream(browser, "bars")
    browser.find(".tabs")
    assert next_picture(browser, "bars: source")["colored"] > 1000
    browser.click(".tabs a[data-output=sobel]")
    assert not any(picture["colored"] for picture in moving_pictures(browser, "bars: sobel"))


def check_controls(browser, client):
    def wait_for_sigma(wanted):
        client.stream_info("bars", lambda info: wanted(info.stages[0].params["sigma"].number))

    field = "[aria-label=gaussian] [aria-label=sigma][type=number]"
    browser.enter(field, "2.5")
    wait_for_sigma(lambda sigma: sigma == 2.5)

    browser.enter(field, "-3")
    assert "sigma" in browser.wait_for(f"{browser.find('.refusal')}.textContent")
    browser.wait_for(f"{browser.find(field)}.value === '2.5'")

    browser.drag("[aria-label=sigma][type=range]", dx=20)
    wait_for_sigma(lambda sigma: sigma > 2.5)

    assert not client.set_params("sobel", stream="bars", output={"text": "y"}).error
    browser.wait_for(f"{browser.find('select[aria-label=output]')}.value === 'y'")


def check_marks_lie_on_their_own_frames(browser):
    open_stream(browser, "discs")
    browser.click(".tabs a[data-output=crop]")
    for picture in moving_pictures(browser, "discs: crop"):
        # The mark's label pulls its middle down. The discs are over 100 canvas pixels apart.
        assert picture["mark"] == pytest.approx(picture["disc"], abs=25)


def check_trackers(browser):
    open_stream(browser, "pupils")
    browser.click(".tabs a[data-output=crop]")
    for picture in moving_pictures(browser, "pupils: crop"):
        assert picture["pupil"] == pytest.approx(picture["disc"], abs=3)
    browser.wait_for(rf"/pupil \d.*confidence/.test({browser.find('figcaption')}.innerText)")

    open_stream(browser, "beads")
    browser.find(".tabs")
    assert next_picture(browser, "beads: source")["colored"] > 100
    browser.wait_for(f"{browser.find('figcaption')}.innerText.includes('5 spots')")


def check_bodies_rotate(browser, daemon):
    """With the daemon gone, only the drag can change the picture."""
    open_stream(browser, "stars")
    browser.wait_for(rf"/300 bodies.*energy -\d/.test({browser.find('figcaption')}.innerText)")
    assert daemon.stop() == 0
    browser.find("body.offline")
    browser.evaluate("new Promise(requestAnimationFrame)")
    still = next_picture(browser, "stars: bodies")
    browser.drag("canvas", dx=80)
    next_picture(browser, "stars: bodies", still)


def test_the_viewer(serve, browser, tmp_path):
    (tmp_path / "discs").mkdir()
    for index, (x, y) in enumerate([(100, 50), (160, 90), (220, 60)]):
        disc = pictures.dark_disc(260, 120, x, y, radius=12)
        (tmp_path / f"discs/{index}.png").write_bytes(pictures.encode(disc, "PNG"))
    daemon = serve(config=CONFIG)
    browser.open(daemon.url)
    browser.evaluate(MEASURE)

    check_grid(browser)
    check_choice_of_stage(browser)
    check_controls(browser, daemon.connect())
    check_marks_lie_on_their_own_frames(browser)
    check_trackers(browser)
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
    browser.enter("[aria-label=sigma][type=number]", "2.5")
    assert "control role" in browser.wait_for(f"{browser.find('.refusal')}.textContent")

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
    browser.wait_for(f"{browser.find('.tabs')}.innerText.includes('80×60')")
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
    outage = browser.find(".screen [role=status]")
    browser.wait_for(f"/Waiting for the camera.*refused/is.test({outage}.innerText)")
    assert browser.evaluate("measure('door: source').lit") > 100
    camera.come_back()
    browser.wait_for(f"!{outage}")


def test_the_viewer_asks_for_a_token_and_follows_changes(serve, browser, tmp_path):
    (tmp_path / "tokens").write_text(f"view {VIEW}\ncontrol {CONTROL}\n")
    with FakeCamera(fps=10) as camera:
        daemon = serve(config=GUARDED_CONFIG % camera.url)
        browser.open(daemon.url)
        browser.find("[aria-label=Token]")
        browser.evaluate(MEASURE)

        check_tokens(browser)
        check_changes(browser, daemon)
        check_outage(browser, camera)

    (tmp_path / "tokens").write_text(f"view {VIEW}\n")
    assert daemon.get("/api/reload", CONTROL, method="POST").status == 200
    browser.find("[aria-label=Token]")
