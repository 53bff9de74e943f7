"""The process that a client or a subscription belongs to."""

import os


class Owner:
    """A forked process shares its parent's sockets, and has none of its threads.

    It would read answers that are meant for others, and its end would cut their connections.
    """

    def __init__(self) -> None:
        self._pid = os.getpid()

    def is_this_process(self) -> bool:
        return os.getpid() == self._pid

    def check(self) -> None:
        if not self.is_this_process():
            raise ValueError("this process was forked from the one that made the client; make a "
                             "fovea.Client in each process")
