"""Remakes docs/reference/viewer.jpg from the demo. Run it with /usr/bin/python3."""

import time

from protocol import ROOT
from viewer_link import browser_on_demo

STAGES = [{"type": "pupil"}, {"type": "gaussian"}, {"type": "sobel"}]
PLOTTED_S = 11

if __name__ == "__main__":
    with browser_on_demo(1440, 900) as (browser, daemon):
        assert not daemon.connect().request(set_stages={"stream": "eye", "stages": STAGES}).error
        daemon.close_clients()
        browser.visit(f"{daemon.url}/#stream=eye&beside=sobel&quality=full")
        time.sleep(PLOTTED_S)
        browser.text("figcaption", "confidence (1|0.9)")
        picture = browser.screenshot(format="jpeg", quality=92)
        (ROOT / "docs/reference/viewer.jpg").write_bytes(picture)
