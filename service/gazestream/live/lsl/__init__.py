"""Lab Streaming Layer. Importing this loads liblsl, so do that only when LSL is on."""

import os
import sys
from pathlib import Path

from gazestream.errors import GazestreamError

# liblsl would fall back to its defaults in silence, and announce streams to the whole network.
if (_config := os.environ.get("LSLAPICFG")) and not Path(_config).is_file():
    raise GazestreamError(f"LSLAPICFG names {_config}, but there is no such file")

if sys.platform != "win32":  # an inlet takes 15 file descriptors, and macOS starts with 256
    import resource

    _soft, _hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if _soft < (_wanted := min(10_240, _hard)):
        resource.setrlimit(resource.RLIMIT_NOFILE, (_wanted, _hard))

try:
    import pylsl  # noqa: F401
except RuntimeError:
    raise GazestreamError(
        "LSL needs liblsl, which pylsl does not bring for this system; "
        "install it, and set PYLSL_LIB to its path"
    ) from None
