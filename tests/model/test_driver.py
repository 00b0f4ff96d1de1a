"""The shipped driver model on long streams, and how `train` does on glances."""

import numpy as np
import pytest

from gazestream import load_settings
from support import driving
from support.scripted import named, positions, without_loss


@pytest.fixture(scope="module")
def car():
    return load_settings("car").engine()


def labels(engine, samples, start, end):
    said = engine.stream().push(samples)
    return {m.label or m.reason for m in said if m.type == "prediction" and start <= m.t <= end}


def test_it_has_only_the_labels_that_glances_support(car):
    assert car.model.classes == ("attentive", "distracted")


@pytest.mark.parametrize("by_name", [True, False])
def test_it_follows_a_long_drive(car, by_name):
    calm = [("forward", 4.3), ("rearview_mirror", 0.7), ("forward", 4.2), ("left_mirror", 0.8)] * 30
    script = [*calm, *[("center_stack", 1.5), ("forward", 1)] * 8, *calm]
    samples = named(script, 10) if by_name else positions(car.rules, script, 60)
    assert labels(car, samples, 4, 300) == {"attentive"}
    assert labels(car, samples, 301, 321) == {"distracted"}
    assert labels(car, samples, 327, 620) == {"attentive"}


@pytest.mark.parametrize(
    "zone", [*(z.name for z in load_settings("car").rules.zones[1:]), "tablet"]
)
def test_no_long_stare_off_the_road_is_attentive(car, zone):
    said = labels(car, named([("forward", 10), (zone, 30)], 10), 14, 40)
    assert said <= {"distracted", "unfamiliar", "unsure"}
    if zone in ("cell_phone", "center_stack", "interior_object"):
        assert said == {"distracted"}


@pytest.mark.parametrize("shape", [lambda samples: samples, without_loss])
def test_the_dive_at_a_blink_is_no_glance_at_the_lap(car, shape):
    blink = [("interior_object", 0.05), ("", 0.15), ("interior_object", 0.05), ("forward", 2.93)]
    samples = shape(positions(car.rules, [("forward", 2), *blink * 20]))
    assert labels(car, samples, 4, 60) == {"attentive"}


def test_on_vehicles_that_were_held_out(data):
    epochs = [r for r in driving.epochs(data) if r.label != "drowsy"]
    said = driving.held_out(epochs)
    truth = np.array([r.label == "distracted" for r in epochs])
    auc, found = driving.detection(truth, [said[r.name]["distracted"] for r in epochs])
    assert auc >= 0.86
    assert found >= 0.72
