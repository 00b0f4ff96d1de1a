"""Files and data sets."""

from gazestream.recordings.dataset import read_dataset, read_parts, read_usable
from gazestream.recordings.files import read_recordings
from gazestream.recordings.recording import Recording
from gazestream.recordings.trackers.options import ReadOptions
from gazestream.recordings.trackers.profiles import Profile

__all__ = [
    "Profile",
    "ReadOptions",
    "Recording",
    "read_dataset",
    "read_parts",
    "read_recordings",
    "read_usable",
]
