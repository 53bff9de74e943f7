"""The grid's filter, list and counts of trouble, keeping one's place, and the page of events."""

import pictures
from changes import change
from fake_camera import FakeCamera
from protocol import pb
from viewer_page import also_in_firefox, viewer

SHOWN = "[...document.querySelectorAll('.card:not([hidden])')].map((card) => card.ariaLabel).join()"
EVENTS = (r"[...document.querySelectorAll('.events tbody tr')]"
          r".map((row) => row.innerText.replace(/\s+/g, ' '))")


def config(camera):
    idle = "".join(f'streams.idle{index:02}.source = "push:"\n' for index in range(30))
    return f"""{idle}
        streams.door.source = "{camera.url}"
        streams.lost.source = "<b>missing.y4m"
        streams.main = {{ source = "push:?backlog_frames=1", stages = ["radial_symmetry"] }}
        [streams.bars]
        source = "synthetic:bars?width=32&height=32&fps=5"
        stages = ["sobel"]
        sinks = [{{ type = "video", path = "a.npy", input = "sobel" }}]"""


def check_the_counts(browser, daemon):
    browser.text(".counts", r"34 streams.*2 in trouble.*1 failed.*1 offline")
    client = daemon.connect()
    assert not client.request(set_stages=pb.SetStages(stream="bars")).error
    browser.text(".counts", "3 in trouble.*1 sink failing")
    browser.click(".counts [data-trouble=trouble]")
    browser.wait_for(f"location.hash === '#filter=trouble' && {SHOWN} === 'door,lost,bars'")
    while not client.inbox["frame_lost"]:
        for _ in range(20):
            client.send(push=pictures.raw_frame(pictures.noise(240, 320), 0))
        client.request(ping=pb.Ping())
    browser.text(".card[aria-label=main]:not([hidden])", "dropping")


def check_the_filter_and_the_list(browser):
    browser.press("f")
    browser.insert_text(" SYNTHETIC  ba ")
    browser.wait_for(f"{SHOWN} === 'bars' && location.hash.includes('SYNTHETIC')")
    browser.find(".card canvas")
    browser.click(".grid-bar [aria-label=List]")
    browser.reload()
    browser.wait_for(f"{SHOWN} === 'bars' && location.hash.includes('view=list')")
    assert not browser.evaluate("document.querySelector('canvas')")
    browser.enter(".grid-bar input", "nonesuch")
    browser.text(".grid", "No stream matches")
    browser.enter(".grid-bar input", "lost")
    browser.text(".card:not([hidden]) .trouble", "<b>missing.y4m")


def check_that_the_place_is_kept(browser):
    browser.enter(".grid-bar input", "idle")
    browser.wait_for("location.hash.includes('filter=idle')")
    for view in ("list", "pictures"):
        link = ".card[aria-label=idle28] > a"
        browser.middle(link)
        place = browser.evaluate("[scrollY, location.hash]")
        assert place[0] > 0 and ("view=list" in place[1]) == (view == "list")
        browser.evaluate(f"{browser.find(link)}.click()")
        browser.find(".close-up")
        browser.press("Escape")
        browser.wait_for("document.activeElement.ariaLabel === 'Open idle28'")
        assert browser.evaluate("[scrollY, location.hash]") == place
        browser.press("l")


def check_the_events(browser, daemon, camera):
    browser.press("e")
    browser.text(".extent", r"complete back to \w+,? \d+ \w+ \d\d:\d\d:\d\d.*lost when")
    browser.text(".events", r"now\s+lost\s+failure\s+Failed.*<b>missing")
    browser.text(".events", r"stages = \[\].*was \[sobel\], by WebSocket")
    browser.choose("select[aria-label=Kind]", "outage")
    browser.wait_for(f"/^[^,]*,?[^,]* now door outage .* so far$/.test({EVENTS}.join())")
    camera.come_back()
    browser.wait_for(rf"/:\d\d door outage .* s$/.test({EVENTS}.join())")
    browser.choose("select[aria-label=Kind]", "all")
    browser.choose("select[aria-label=Stream]", "idle03")
    change(daemon, "DELETE", "idle03")
    browser.reload()
    browser.wait_for(f"{EVENTS}.length === 3")
    browser.enter(".events-page input", "delete")
    browser.wait_for(f"{EVENTS}.length === 1 && {EVENTS}[0].endsWith('Removed by DELETE')")


@also_in_firefox
def test_trouble_is_found_in_the_grid_and_in_the_events(serve, tmp_path):
    with FakeCamera(fps=5, up=False) as camera:
        daemon = serve(config=config(camera))
        with viewer(daemon.url, tmp_path) as browser:
            check_the_counts(browser, daemon)
            check_the_filter_and_the_list(browser)
            check_that_the_place_is_kept(browser)
            check_the_events(browser, daemon, camera)

            browser.resize(360, 600, mobile=True)
            for fragment, part in (("page=events", ".events td"), ("view=list", ".compact")):
                browser.evaluate(f"location.hash = '{fragment}'")
                browser.find(part)
                assert browser.evaluate("document.documentElement.scrollWidth") <= 360

            browser.middle(".card[aria-label=bars]")
            assert daemon.stop() == 0
            browser.text(".link", "No connection")
            x, y = browser.evaluate("(({ x, y }) => [x + 5, y + 5])"
                                    "(document.querySelector('.link').getBoundingClientRect())")
            assert browser.evaluate("scrollY") > 200
            assert browser.evaluate(f"document.elementFromPoint({x}, {y})?.className") == "link"
