"""From labelled recordings to a model."""

from collections.abc import Sequence

from gazestream.core.classify.model import Model
from gazestream.core.rules.plan import Rules
from gazestream.errors import GazestreamError
from gazestream.model.corpus import Corpus
from gazestream.model.fit.foreign import learn_foreign
from gazestream.model.fit.general import fit_general
from gazestream.model.fit.local import fit_local
from gazestream.model.fit.progress import Progress, between, unreported
from gazestream.model.splits import training_split
from gazestream.recordings import Recording

FOLDS = 3
GENERAL_FOLDS = 6


def train(
    recordings: Sequence[Recording],
    window: float | None = None,
    *,
    rules: Rules | None = None,
    position: bool | None = None,
    c: float | None = None,
    general: bool = False,
    foreign: Sequence[Recording] = (),
    progress: Progress = unreported,
) -> Model:
    """A model for decisions from `window` seconds of gaze. What is None is chosen from the data.

    A `general` model is for set-ups that it has not seen. Any other is for the set-up of its data,
    and learns to call gaze from elsewhere unfamiliar if it is given some as `foreign`.
    """
    corpus = Corpus.of(recordings, window, rules, general)
    if general and (foreign or position):
        raise GazestreamError("a general model uses no position, and no set-up is foreign to it")
    share = 0.8 if foreign else 1
    if general:
        split = training_split(corpus.recordings, GENERAL_FOLDS, "datasets")
        model = fit_general(corpus, split, c, progress)
    else:
        split = training_split(corpus.recordings, FOLDS)
        model = fit_local(corpus, split, position, c, between(0, share, progress))
    notes = {
        "people": len({recording.subject for recording in recordings}),
        "recordings": len(recordings),
        "seconds": round(corpus.seconds.sum()),
        "held_out": split.by,
    }
    model = model.with_card(training=notes | model.card.training)
    if foreign:
        return learn_foreign(model, recordings, foreign, rules, between(share, 1, progress))
    return model
