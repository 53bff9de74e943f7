"""What the client raises. A bad argument is a ValueError or a TypeError instead."""

# Debian has no types for Protobuf.
# mypy: disable-error-code="import"
from google.protobuf.message import DecodeError as DecodeError  # noqa: F401


class Error(Exception):
    """The base of the client's errors."""


class ConnectError(Error, ConnectionError):
    """The daemon cannot be reached, or the connection broke before its answer came."""


class AccessError(Error):
    """The daemon refuses this client, or its certificate is not trusted. Retrying cannot help."""


class RefusedError(Error):
    """The daemon refused a request, for the reason given."""


class StreamError(Error):
    """A stream has failed or was removed, or cannot give the images that were subscribed to."""


class FrameLostError(Error):
    """A pushed frame has no result, or no image. The next may be pushed."""


class TimedOutError(Error, TimeoutError):
    """Nothing came in time."""


class RecordingError(Error):
    """A file or folder holds no recording that this release can read."""


class RecordingWarning(UserWarning):
    """A recording is cut off or damaged. The rest of it is loaded."""


class CalibrationError(Error):
    """A gaze target was not collected. The earlier ones remain, and it may be tried again."""
