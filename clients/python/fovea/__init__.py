"""A client for Fovea, the real-time image processing daemon.

    with fovea.Client("127.0.0.1:8750") as client:
        for result in client.results("main"):
            print(result.frame_id, result.pupil.x)

The manual is docs/reference/python.md in Fovea's repository.
"""

from fovea._client import Client
from fovea._errors import (AccessError, CalibrationError, ConnectError, Error, FrameLostError,
                           RecordingError, RecordingWarning, RefusedError, StreamError,
                           TimedOutError)
from fovea._gaps import Gap
from fovea._gaze import GazeCalibrator, GazeReport, GazeTarget
from fovea._image import Image
from fovea._recording import iter_results, load_results
from fovea._shm_image import DeviceImage, SharedImage
from fovea._shm_reader import SharedReader
from fovea._shm_writer import SharedWriter
from fovea._subscription import Subscription
from fovea._table import table, value
from fovea._trackpy import trackpy_table
from fovea.v1.catalog_pb2 import StreamInfo
from fovea.v1.result_pb2 import Result
from fovea.v1.session_pb2 import MarkerReceipt

__all__ = [
    "AccessError", "CalibrationError", "Client", "ConnectError", "DeviceImage", "Error",
    "FrameLostError", "Gap", "GazeCalibrator", "GazeReport", "GazeTarget", "Image",
    "MarkerReceipt", "RecordingError", "RecordingWarning", "RefusedError", "Result",
    "SharedImage", "SharedReader", "SharedWriter", "StreamError", "StreamInfo", "Subscription",
    "TimedOutError", "iter_results", "load_results", "table", "trackpy_table", "value",
]
