import numpy as np
import pytest
from sklearn.base import clone

import fusion_core as fc
from fusion_plugins.cnn import FrameClassifier
from fusion_plugins.cnn.detector import CNNDetector


def stripes(count, seed):
    """Noisy 48×80 images with lines across or down them."""
    random = np.random.default_rng(seed)
    images, labels = (
        random.integers(80, 160, (count, 48, 80, 3)),
        random.choice(["across", "down"], count),
    )
    for image, label in zip(images, labels, strict=True):
        (image if label == "across" else image.swapaxes(0, 1))[random.integers(8) :: 8] = 0
    return images.astype(np.uint8), labels


def footage(seed, frames=100, gain=1.0):
    """A wing that stays put, under scenery that does not."""
    random = np.random.default_rng(seed)
    images = random.integers(40, 200, (frames, 6, 8, 3)).repeat(12, axis=1).repeat(16, axis=2)
    images[:, 44:] = 170 + random.normal(0, 2, (frames, 28, 128, 3))
    return (images * gain).clip(0, 255).astype(np.uint8)


def block(images):
    time = np.arange(len(images)) / 5
    return fc.Block(time, 0.2, cameras={"tail": fc.Camera(time, images, np.arange(len(time)))})


@pytest.fixture(scope="module")
def detector():
    made = CNNDetector()
    made.fit([block(footage(seed)) for seed in range(3)])
    return made


def test_the_classifier_learns_named_classes_and_repeats_itself():
    model = FrameClassifier(epochs=10)
    (images, labels), (unseen, truth) = stripes(64, 0), stripes(40, 1)
    chances = model.fit(images, labels).predict_proba(unseen)
    assert model.score(unseen, truth) > 0.9
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    np.testing.assert_array_equal(clone(model).fit(images, labels).predict_proba(unseen), chances)
    assert model.weights_["first"].shape == (64, 3, 3, 3)
    assert model.weights_["second"].shape == (16, 64, 3, 3)


def test_the_classifier_says_what_it_wants():
    images, labels = stripes(8, 0)
    with pytest.raises(ValueError, match="uint8 RGB"):
        FrameClassifier().fit(images / 255, labels)
    with pytest.raises(ValueError, match="two classes"):
        FrameClassifier().fit(images, ["same"] * 8)


def test_a_hole_in_the_wing_outscores_any_change_of_light(detector):
    holed = footage(9)
    holed[:, 54:62, 90:104] = 30
    healthy = max(detector.score(block(footage(9, gain=g))).total.max() for g in (0.6, 1, 1.3))
    assert detector.score(block(holed)).total.min() > healthy + 2


@pytest.mark.parametrize("picture", [0, footage(9)[49]], ids=["black", "frozen"])
def test_it_abstains_on_a_dead_camera(detector, picture):
    images = footage(9)
    images[50:] = picture
    assert np.isnan(detector.score(block(images)).total).tolist() == [False] * 50 + [True] * 50
