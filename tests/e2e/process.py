"""Child processes whose output a test can wait for."""

import os
import re
import signal
import subprocess
import threading

# For any one wait. Only a failing test takes this long, so it allows for a very busy machine.
TIMEOUT_S = 90


class Process:
    """Runs in a process group of its own. `output` is its standard output and error so far."""

    def __init__(self, command, env=None, cwd=None):
        self.output = ""
        self._ended = False
        self._changed = threading.Condition()
        self._process = subprocess.Popen(
            [str(word) for word in command], env={**os.environ, **(env or {})}, cwd=cwd,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            text=True, errors="replace", start_new_session=True)
        self.pid = self._process.pid
        threading.Thread(target=self._collect, daemon=True).start()

    def wait_for_output(self, pattern, start=0):
        """Returns the first match of a regular expression in `output`, from an index on."""
        search = re.compile(pattern).search
        with self._changed:
            self._changed.wait_for(lambda: self._ended or search(self.output, start), TIMEOUT_S)
            match = search(self.output, start)
        assert match, f"no {pattern!r} in the output:\n{self.output}"
        return match

    def terminate(self):
        """Sends SIGTERM, if it still runs."""
        self._process.terminate()

    def stop(self):
        """Ends it with SIGTERM, and returns its exit status."""
        self.terminate()
        return self.wait()

    def wait(self):
        """Returns its exit status. If it hangs, it is killed along with its children."""
        try:
            return self._process.wait(TIMEOUT_S)
        except subprocess.TimeoutExpired:
            os.killpg(self.pid, signal.SIGKILL)
            return self._process.wait()

    def _collect(self):
        with self._process.stdout as lines:
            for line in lines:
                with self._changed:
                    self.output += line
                    self._changed.notify_all()
        with self._changed:
            self._ended = True
            self._changed.notify_all()
