"""The viewer's list of a fleet: of real nodes, and of a made-up one with 10,000 streams."""

import json
import re

from monitoring import eventually
from protocol import ROOT
from viewer_page import viewer

TOKEN = "view-0123456789abcdef"
SOURCE = "synthetic:bars?width=64&height=48&fps=10"

# While `fleet` is set, it takes the place of the daemon's answer. `polls` counts the requests.
STAND_IN = """
window.fleet = %s;
window.polls = 0;
const realFetch = fetch;
window.fetch = async (url, options) => {
  if (!String(url).endsWith("/api/fleet")) return realFetch(url, options);
  polls++;
  const response = await realFetch(url, options);
  return response.ok && fleet ? Response.json(fleet, { status: fleet.status }) : response;
};
// Time runs ten times as fast for the pause between requests.
const realTimeout = setTimeout;
window.setTimeout = (call, ms) => realTimeout(call, ms >= 2000 ? ms / 10 : ms);
"""


def node(name, url="", **fields):
    return {"name": name, "url": url, "labels": [], "capacity": 50, "load": 40, "drained": False,
            "online": True, **fields}


def stream(name, owner="", epoch=0, **fields):
    return {"name": name, "node": owner, "epoch": epoch, "state": "STREAM_STATE_RUNNING",
            "reason": "", "unplaceable": False, "frames_per_second": 30, **fields}


def large_fleet(url):
    """Its links all lead below `url`."""
    nodes = [node(f"gpu{index:03}", f"{url}/gpu{index:03}/") for index in range(250)]
    nodes[1].update(url=url.replace("//", "//me:secret@") + "/gpu001/?token=secret#token=secret")
    nodes[2].update(url="javascript:document.title='ran'", labels=["usb", "<b>attic</b>"])
    nodes[3].update(drained=True)
    nodes.append(node("spare", url, drained=True, online=False, load=0))
    streams = [stream(f"cam{index:04}", f"gpu{index % 250:03}", 7 + index) for index in range(9996)]
    streams[4].update(state="STREAM_STATE_WAITING", reason="the camera does not answer")
    streams += [stream("cam0001", "gpu000"), stream("main", "gpu000"), stream("yard"),
                stream("zoo", unplaceable=True, reason="no node has the label 'zoo'")]
    streams.sort(key=lambda each: each["name"])
    return {"node": "gpu000", "problem": "", "nodes": nodes, "streams": streams}


def visit_with(browser, url, fleet):
    browser.run_on_load(STAND_IN % json.dumps(fleet))
    browser.visit(url)


def rows(table):
    """An expression for the text of each row."""
    return (f"[...document.querySelectorAll('.{table} tbody tr')]"
            r".map((row) => row.innerText.trim().replace(/\s+/g, ' '))")


def link_to(name, owner):
    return f"a[aria-label='{name} on {owner}']"


def address(browser, selector):
    return browser.evaluate(f"{browser.find(selector)}.getAttribute('href')")


def by_name(name):
    return f"fleet.streams.find((each) => each.name === '{name}' && each.epoch)"


def check_that_polls_stop(browser):
    """Waits out several pauses."""
    polls = browser.evaluate("polls")
    assert browser.evaluate("new Promise((go) => setTimeout(() => go(polls), 900))") == polls


def check_the_lists(browser, url):
    browser.text(".fleet-summary", "251 nodes, 10,000 streams.*1 cannot run.*1 unowned.*1 waiting")
    streams, nodes = browser.evaluate(rows("streams")), browser.evaluate(rows("nodes"))
    assert (len(streams), len(nodes)) == (100, 20)
    assert streams[:5] == [
        "zoo cannot run no node has the label 'zoo'", "yard unowned",
        "cam0000 gpu000 running 30 fps 7", "cam0001 gpu001 running 30 fps 8",
        "cam0001 gpu000 running 30 fps own config"]
    assert "cam0004 gpu004 waiting 11 the camera does not answer" in streams
    assert nodes[:4] == ["gpu000 this node online 40 of 50", "gpu001 online 40 of 50",
                         "gpu002 usb, <b>attic</b> online 40 of 50", "gpu003 drained 40 of 50"]
    assert address(browser, link_to("cam0000", "gpu000")) == "#stream=cam0000"
    assert address(browser, link_to("cam0001", "gpu001")) == f"{url}/gpu001/#stream=cam0001"
    assert address(browser, link_to("cam0002", "gpu002")) is None


def check_focus_and_selection(browser):
    browser.evaluate(f"{browser.find(link_to('cam0005', 'gpu005'))}.focus()")
    selected = browser.find(link_to("cam0007", "gpu007"))
    browser.evaluate(f"getSelection().selectAllChildren({selected}.closest('tr').cells[0])")
    browser.evaluate(f"{by_name('cam0009')}.node = ''; {by_name('cam0007')}.frames_per_second = 12")
    browser.text(".streams", r"cam0009\s+unowned.*yard.*cam0007\s+gpu007\s+running\s+12 fps")
    assert browser.evaluate("String(getSelection())") == "cam0007"
    assert browser.evaluate("document.activeElement.ariaLabel") == "cam0005 on gpu005"
    # The focus follows a stream to the top and back, although its link goes for a while.
    browser.evaluate(f"{by_name('cam0005')}.node = ''")
    browser.wait_for(r"/^cam0005\s+unowned/.test(document.activeElement.innerText)")
    browser.evaluate(f"{by_name('cam0005')}.node = 'gpu006'")
    browser.wait_for("document.activeElement.ariaLabel === 'cam0005 on gpu006'")


def check_pages_and_the_filter(browser):
    browser.click("[aria-label='Next streams']")
    browser.text(".streams", r"101–200 of 10,000.*cam0150")
    browser.press("f")
    browser.insert_text("USB cam97")
    browser.wait_for(f"{rows('streams')}.join() === 'cam9752 gpu002 running 30 fps 9759'")
    browser.enter(".grid-bar input", "offline")
    assert browser.evaluate(rows("nodes")) == ["spare drained, offline"]
    browser.wait_for("location.hash === '#filter=offline'")
    browser.click(".fleet-summary [data-state='cannot run']")
    browser.wait_for(f"{rows('streams')}.length === 1 && {rows('streams')}[0].startsWith('zoo')")


def check_a_stale_list(browser):
    browser.evaluate("fleet.problem = 'NATS is down'")
    browser.text(".fleet .problem", "may be out of date: NATS is down")
    # Only its own streams are known to a node that is cut off.
    browser.enter(".grid-bar input", "cam0001")
    browser.text(".streams", r"gpu001\s+unknown\s+8\s+cam0001\s+gpu000\s+running")
    browser.evaluate("fleet.problem = ''; fleet.nodes[200].online = false")
    browser.click(".fleet-summary [data-state=offline]:not([hidden])")
    browser.text(".nodes", r"gpu200\s+offline")
    browser.evaluate("fleet.status = 502")
    browser.text(".fleet .problem", "HTTP status 502")
    browser.text(".fleet-summary", "10,000 streams.*out of date")
    browser.evaluate("fleet.status = 200")
    browser.find(".fleet .problem:empty")


def check_a_phone(browser):
    browser.click(".brand")
    browser.resize(360, 700, mobile=True)
    browser.text(".streams", "1–100 of")
    assert browser.evaluate("document.documentElement.scrollWidth") == 360


def test_a_large_fleet_stays_usable_and_a_lone_daemon_is_asked_once(serve, tmp_path):
    (tmp_path / "tokens").write_text(f"view {TOKEN}\n")
    daemon = serve(config=f'server.tokens_file = "tokens"\nstreams.main.source = "{SOURCE}"')
    with viewer(f"{daemon.url}/#token={TOKEN}", tmp_path) as browser:
        visit_with(browser, daemon.url, large_fleet(daemon.url))
        check_the_lists(browser, daemon.url)
        check_focus_and_selection(browser)
        check_pages_and_the_filter(browser)
        check_a_stale_list(browser)
        check_a_phone(browser)

        browser.click(link_to("cam0000", "gpu000"))
        browser.text(".banner:not(.failover)", '"cam0000" is not running here')
        browser.evaluate("location.hash = 'stream=main'")
        browser.find(".close-up")

        browser.evaluate("fleet = null; polls = 0; location.hash = ''")
        browser.wait_for("document.title === 'Fovea'")
        check_that_polls_stop(browser)
        assert browser.evaluate("polls") == 1
        assert not re.search("fleet|node", browser.evaluate("document.body.innerText"), re.I)


def test_links_lead_to_the_owners_of_real_streams(serve, nats, fovea, tmp_path):
    url = nats().url
    page = (ROOT / "docs/reference/viewer.md").read_text()
    (tmp_path / "fleet.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.S)[1])
    west = serve("--nats", url, "--node", "west")
    with viewer(west.url, tmp_path) as browser:
        visit_with(browser, west.url, fleet=None)
        browser.text("main", r"No stream runs on this node.*west\s+this node")
        fovea("fleet", "apply", "fleet.toml", "--nats", url)
        browser.text(".streams", r"door\s+cannot run.*yard\s+west\s+running\s+[\d.]+ fps\s+[1-9]")
        east = serve("--nats", url, "--node", "east")
        assert browser.follow(link_to("door", "east")) == f"{east.url}/#stream=door"
        browser.text(".close-up .status", r"door\s+running")

        browser.visit(f"{west.url}/#stream=yard&span=30")
        browser.find(".close-up")
        fovea("fleet", "drain", "west", "--nats", url)
        browser.text("main .banner", '"yard" was handed over to node east')
        browser.text(".nodes", r"west\s+this node\s+drained")
        assert browser.follow("main .banner a") == f"{east.url}/#stream=yard&span=30"
        browser.find(".close-up")

        browser.wait_for("document.title === 'yard · east · Fovea'")
        # The page learns of a node that joins while it shows a stream.
        north = serve("--nats", url, "--node", "north")
        eventually(lambda: "north" in str(east.get_json("/api/fleet")["nodes"]))
        browser.evaluate("polls = 0")
        browser.wait_for("polls >= 2")
        assert east.stop() == 0
        browser.text(".failover", "Node east does not answer")
        assert [address(browser, f".failover a:nth-of-type({place})") for place in (1, 2)] == [
            f"{node.url}/#stream=yard&span=30" for node in (north, west)]
