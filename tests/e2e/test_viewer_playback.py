"""Pausing in the viewer, and its bar for files."""

from test_access import CONTROL, VIEW, write_tokens
from test_playback import ROUTE, write_stills
from viewer_page import moving_pictures, next_picture, viewer

CONFIG = """
[server]
tokens_file = "tokens"

[streams.main]
source = "stills?loop=false&speed=0"
stages = [{ type = "threshold", value = 100 }]

[streams.looping]
source = "stills?fps=10"

[streams.live]
source = "synthetic:spots?width=96&height=64&count=3&fps=10"
stages = [{ type = "spots" }, { type = "sobel", input = "source" }]
"""
CAPTIONS = "[...document.querySelectorAll('.panes figcaption')].map((each) => each.innerText)"
FRAME = ".playback input[aria-label=Frame]"


def show(browser, view):
    browser.evaluate(f"location.hash = '{view}'")


def both_show(browser, frame):
    browser.wait_for(f"{CAPTIONS}.filter((text) => /^frame {frame}\\b/.test(text)).length === 2")
    browser.wait_for(f"{browser.find(FRAME)}.value === '{frame}'")


def point_at_middle(browser):
    x, y = browser.middle(".panes canvas")
    browser.mouse("mouseMoved", x + 1, y + 1)


def check_file(browser, client):
    # It ended before the page was opened.
    next_picture(browser, "main: source")
    show(browser, "stream=main&output=threshold&beside=source")
    both_show(browser, 59)
    browser.text(".playback", "Play again.*of 59.*of 0:01.967")
    browser.enter(FRAME, "20")
    both_show(browser, 20)
    point_at_middle(browser)
    browser.text(".readout", "= 0$")
    assert not client.set_params("threshold", value={"number": 50}).error
    browser.text(".readout", "= 255$")
    both_show(browser, 20)

    browser.press(".")
    both_show(browser, 21)
    browser.click("button[aria-label='Previous frame']")
    both_show(browser, 20)
    browser.enter(".playback input[aria-label=Time]", "0:01,5")
    both_show(browser, 45)
    browser.enter(FRAME, "60")
    browser.text(".playback .refusal", "0 to 59")
    browser.drag(".playback [type=range]", dx=-2000)
    both_show(browser, 0)
    assert browser.evaluate(f"{browser.find('.playback .refusal')}.textContent") == ""
    browser.click(".playback button[aria-label=Play]")
    both_show(browser, 59)


def check_frozen(browser, client, stream):
    """Returns the frame on show, once the stream has gone on without it."""
    browser.text(".panes .age", "^Paused$")
    frames = f"new Set({CAPTIONS}.map((text) => text.match(/^frame (\\d+)/)?.[1]))"
    frame = int(browser.wait_for(f"{frames}.size === 1 && [...{frames}][0]"))
    client.stream_info(stream, lambda info: info.stats.frames > frame + 5)
    assert browser.evaluate(f"[...{frames}]") == [str(frame)]
    return frame


def check_live(browser, client):
    show(browser, "stream=live&output=spots&beside=sobel")
    moving_pictures(browser, "live: sobel")
    browser.click(".toolbar button[aria-label=Pause]")
    frame = check_frozen(browser, client, "live")
    point_at_middle(browser)
    browser.text(".readout", r"\) = \d+")
    show(browser, "stream=live&output=source&beside=sobel")
    next_picture(browser, "live: source")
    assert check_frozen(browser, client, "live") == frame
    browser.press("k")
    moving_pictures(browser, "live: sobel")


def test_pause_step_and_seek(serve, tmp_path):
    write_stills(tmp_path / "stills")
    write_tokens(tmp_path / "tokens", view=VIEW, control=CONTROL)
    daemon = serve(config=CONFIG)
    client = daemon.connect(token=CONTROL)
    client.stream_info("main", lambda info: info.stats.frames == 60)
    with viewer(f"{daemon.url}/#token={CONTROL}", tmp_path) as browser:
        check_file(browser, client)
        check_live(browser, client)

        # A view token freezes only its own picture.
        assert daemon.get(ROUTE, VIEW, method="POST", data=b'{"frame": 1}').status == 403
        browser.visit(f"{daemon.url}/#stream=looping&token={VIEW}")
        browser.wait_for(f"{browser.find(FRAME)}.disabled")
        browser.text(".panes figcaption", "^frame")
        browser.click(".playback button[aria-label=Pause]")
        check_frozen(browser, client, "looping")
        assert daemon.get_json("/api/streams/looping/playback", VIEW)["state"] == "playing"
