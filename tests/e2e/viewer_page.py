"""What the viewer's tests share: a browser, and ways to look at the page."""

import contextlib
import os
import time

import pytest

from browser import Browser, find_browser
from firefox import Firefox, find_firefox
from process import TIMEOUT_S

# For a test that does not use Browser.call(). FOVEA_TEST_BROWSER=firefox tries any other test.
also_in_firefox = pytest.mark.usefixtures("each_browser")

# Of a canvas: a checksum, how many pixels are lit and how many coloured, and the middles of those
# that have the grey of a disc, the blue of a minimum's mark and the green of a pupil's.
MEASURE = """window.measure = (label) => {
  const canvas = document.querySelector(`canvas[aria-label="${label}"]`);
  if (!canvas?.width) return { checksum: 0, lit: 0 };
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


def start_browser(folder, flags):
    if os.environ.get("FOVEA_TEST_BROWSER") == "firefox":
        program = find_firefox() or pytest.skip("no firefox-esr or firefox; see scripts/setup")
        return Firefox(program, folder / "profile", *flags)
    program = find_browser() or pytest.skip("no chromium or google-chrome on PATH")
    return Browser(program, folder / "profile", *flags)


@contextlib.contextmanager
def viewer(url, folder, *flags):
    """Yields a Browser at `url`, which downloads into `folder`. The page must throw nothing."""
    with start_browser(folder, flags) as browser:
        browser.open(url)
        browser.download_into(folder)
        browser.find("main > *")
        browser.evaluate(MEASURE)
        yield browser
        assert not browser.errors, browser.errors


def downloaded(folder, pattern):
    deadline = time.monotonic() + TIMEOUT_S
    while not (files := [path for path in folder.glob(pattern) if path.stat().st_size]):
        assert time.monotonic() < deadline, f"no {pattern} was downloaded"
        time.sleep(0.05)
    return files[0]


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


def copied_toml(browser):
    browser.click("[aria-label='Copy as TOML']")
    return browser.evaluate(f"{browser.find('[aria-label=TOML]:not([hidden])')}.value")


def open_stream(browser, name):
    browser.click(".brand")
    browser.click(f".card[aria-label={name}] .status")
    browser.find(".close-up")
