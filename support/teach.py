"""What users add to the Teach folder: models, without the wait for training, and a picture."""

import io

import numpy as np

from gazestream import load_model
from gazestream.live.teach.notes import changing_notes
from gazestream.model.file import save_model


def taught(folder, *names):
    """As if Teach had trained the shipped head-mounted model, once for each name."""
    folder.mkdir(exist_ok=True)
    model = load_model("head-mounted")
    with changing_notes(folder) as notes:
        for name in names or ["taught-1.model"]:
            save_model(model, folder / name)
            notes.models[name] = None


def is_taught(web, stream=""):
    return web.hub.engine.station(stream).model.card.setup == "head-mounted"


def white_png():
    from matplotlib.image import imsave

    imsave(file := io.BytesIO(), np.ones((8, 8, 3)), format="png", metadata={"Software": None})
    return file.getvalue()
