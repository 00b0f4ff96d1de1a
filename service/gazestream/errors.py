"""The one exception that users are meant to read."""


class GazestreamError(ValueError):
    """Bad input or set-up. The message names the place, the cause and, where known, the fix."""
