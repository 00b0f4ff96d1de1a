"""Files and data sets."""

from gazestream.recordings.dataset import read_dataset
from gazestream.recordings.files import read_recordings
from gazestream.recordings.options import ReadOptions
from gazestream.recordings.profiles import Profile
from gazestream.recordings.recording import Recording

__all__ = ["Profile", "ReadOptions", "Recording", "read_dataset", "read_recordings"]
