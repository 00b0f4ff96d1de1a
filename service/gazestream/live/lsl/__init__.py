"""Lab Streaming Layer. Importing this loads liblsl, so do that only when LSL is on."""

import os
from pathlib import Path

from gazestream.errors import GazestreamError
from gazestream.live.limits import allow_many_files

# liblsl would fall back to its defaults in silence, and announce streams to the whole network.
if (_config := os.environ.get("LSLAPICFG")) and not Path(_config).is_file():
    raise GazestreamError(f"LSLAPICFG names {_config}, but there is no such file")

allow_many_files()

try:
    import pylsl  # noqa: F401
except RuntimeError:
    raise GazestreamError(
        "LSL needs liblsl, which pylsl does not bring for this system; "
        "install it, and set PYLSL_LIB to its path"
    ) from None
