"""The public recordings of many set-ups, as the new-lab protocol labels them."""

from gazestream import read_dataset, relabel
from gazestream.model.corpus import labelled

LOOK = {"look": ["watch", "view", "play", "drive", "waldo_neon/search"]}
MIXED = ["browse", "code", "debug", "interpret", "search", "write"]
"""These hold both reading and looking, so they are not scored."""


def every_setup(data):
    folders = [*sorted(data.glob("labs/*/manifest.csv")), data / "sedentary", data / "desktop"]
    return labelled(relabel(read_dataset(*folders), local_ids=True))


def read_or_look(recordings):
    return relabel(recordings, LOOK, MIXED)
