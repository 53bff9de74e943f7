"""Measures how well ids follow objects, through `fovea run`.

docs/internals/accuracy.md gives the method.
"""

import os
import sys
from pathlib import Path

# Where scripts/setup puts trackpy. One that is installed comes first.
TRACKPY = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fovea/tools/trackpy"
sys.path.append(str(TRACKPY))
