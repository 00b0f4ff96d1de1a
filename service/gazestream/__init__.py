"""Real-time activity and attention from live gaze.

engine = gazestream.Engine(gazestream.load_model())
stream = engine.stream("desk-1")
for message in stream.push(gazestream.Samples(t, x, y)): ...
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gazestream.errors import GazestreamError as GazestreamError

if TYPE_CHECKING:
    from gazestream.analysis.groups import compare as compare
    from gazestream.analysis.similarities import nearest as nearest
    from gazestream.analysis.similarities import similarity as similarity
    from gazestream.analysis.study.measures import fixations as fixations
    from gazestream.analysis.study.measures import measures as measures
    from gazestream.analysis.study.quality import quality as quality
    from gazestream.core.classify.model import Model as Model
    from gazestream.core.engine import Engine as Engine
    from gazestream.core.messages import Attention as Attention
    from gazestream.core.messages import Event as Event
    from gazestream.core.messages import Fixation as Fixation
    from gazestream.core.messages import Message as Message
    from gazestream.core.messages import Prediction as Prediction
    from gazestream.core.messages import Trial as Trial
    from gazestream.core.samples import Fov as Fov
    from gazestream.core.samples import Samples as Samples
    from gazestream.core.scanpath import find_fixations as find_fixations
    from gazestream.core.stream import Stream as Stream
    from gazestream.model.estimator import ScanpathClassifier as ScanpathClassifier
    from gazestream.model.evaluation import evaluate as evaluate
    from gazestream.model.file import load_model as load_model
    from gazestream.model.file import save_model as save_model
    from gazestream.model.labels import relabel as relabel
    from gazestream.model.training import train as train
    from gazestream.recordings import ReadOptions as ReadOptions
    from gazestream.recordings import Recording as Recording
    from gazestream.recordings import read_dataset as read_dataset
    from gazestream.recordings import read_recordings as read_recordings
    from gazestream.recordings.trials import by_trial as by_trial
    from gazestream.settings import load_settings as load_settings

# Each name is imported when it is first used, so that `--help` waits for no library.
_NAMES = {
    "errors": "GazestreamError",
    "analysis.groups": "compare",
    "analysis.similarities": "nearest similarity",
    "analysis.study.measures": "fixations measures",
    "analysis.study.quality": "quality",
    "core.messages": "Attention Event Fixation Message Prediction Trial",
    "core.classify.model": "Model",
    "core.samples": "Fov Samples",
    "core.scanpath": "find_fixations",
    "core.engine": "Engine",
    "core.stream": "Stream",
    "model.estimator": "ScanpathClassifier",
    "model.evaluation": "evaluate",
    "model.file": "load_model save_model",
    "model.labels": "relabel",
    "model.training": "train",
    "recordings": "ReadOptions Recording read_dataset read_recordings",
    "recordings.trials": "by_trial",
    "settings": "load_settings",
}
_HOMES = {name: home for home, names in _NAMES.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gazestream' has no attribute {name!r}")
    return getattr(import_module(f"gazestream.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
