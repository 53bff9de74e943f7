"""The iterator that users loop over."""

from __future__ import annotations

import weakref
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from fovea._backlog import Item
from fovea._errors import TimedOutError
from fovea._feed import Feed
from fovea._gaps import Gap, GapLog
from fovea._owner import Owner

KEPT_GAPS = 1000


def _end(feed: Feed[Any], gap_log: GapLog, owner: Owner) -> None:
    if owner.is_this_process():
        feed.stop()
        gap_log.flush()


class Subscription(Iterator[Item]):
    """A stream's results or images, from the moment that they were asked for.

    One thread iterates, and any may close it. It is also closed by `with`, by closing its client,
    and when nothing refers to it any more.
    """

    gaps: deque[Gap]
    """The last 1,000 gaps that the iteration has passed."""
    missed: int
    """The sum of all those gaps' counts, where known."""

    def __init__(self, feed: Feed[Item], timeout: float | None,
                 on_gap: Callable[[Gap], object] | None) -> None:
        """Not for users: subscriptions come from a Client."""
        self.gaps = deque(maxlen=KEPT_GAPS)
        self.missed = 0
        self._feed = feed
        self._timeout = timeout
        self._on_gap = on_gap
        self._log = GapLog()
        self._owner = Owner()
        self._end = weakref.finalize(self, _end, feed, self._log, self._owner)

    def __next__(self) -> Item:
        self._owner.check()
        entry = self._feed.backlog.take(self._timeout)
        if entry is None:
            raise TimedOutError(f"stream '{self._feed.stream}' gave nothing for {self._timeout} s")
        self._report(entry.gaps_before)
        if isinstance(entry.content, BaseException):
            self.close()
            raise entry.content
        return entry.content

    def close(self) -> None:
        """Ends the iteration, and discards what waits."""
        self._end()

    def __enter__(self) -> Subscription[Item]:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _report(self, gaps: list[Gap]) -> None:
        for gap in gaps:
            self.gaps.append(gap)
            self.missed += gap.count or 0
            if self._on_gap is not None:
                self._on_gap(gap)
        if self._on_gap is None:
            self._log.add(gaps)
