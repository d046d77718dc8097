import json
import pickle
import sys

import numpy as np
import pytest
from sklearn.base import clone

import fusion_core as fc
from footage import tiny_backbone
from fusion_plugins.cnn import FrameClassifier
from fusion_plugins.cnn.backbone import Backbone
from fusion_plugins.cnn.pictures import picture_files, read_picture


def stripes(count, seed):
    """Noisy 48×80 images with lines across or down them."""
    random = np.random.default_rng(seed)
    images = random.integers(80, 160, (count, 48, 80, 3))
    labels = random.permutation(np.resize(["across", "down"], count))
    for image, label in zip(images, labels, strict=True):
        (image if label == "across" else image.swapaxes(0, 1))[random.integers(8) :: 8] = 0
    return images.astype(np.uint8), labels


@pytest.mark.parametrize(("method", "count"), [("kernel", 12), ("paper", 64)])
def test_it_learns_named_classes_and_repeats_itself(method, count):
    model = FrameClassifier(method=method, epochs=10)
    (images, labels), (unseen, truth) = stripes(count, 0), stripes(12, 1)
    chances = model.fit(images, labels).predict_proba(unseen)
    assert model.score(unseen, truth) > 0.9
    np.testing.assert_allclose(chances.sum(axis=1), 1, rtol=1e-5)
    np.testing.assert_array_equal(clone(model).fit(images, labels).predict_proba(unseen), chances)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(unseen), chances)


def test_the_papers_network_has_the_papers_kernels():
    weights = FrameClassifier(method="paper", epochs=1).fit(*stripes(4, 0)).weights_
    assert (weights["first"].shape, weights["second"].shape) == ((64, 3, 3, 3), (16, 64, 3, 3))


def test_it_tells_plain_colours_apart_at_any_size():
    colours = {"fire": (250, 120, 0), "sky": (90, 140, 250), "soot": (20, 20, 20)}
    images = [np.full((side, 9, 3), c, np.uint8) for side in (1, 300) for c in colours.values()]
    model = FrameClassifier().fit(images, [*colours] * 2)
    assert model.predict(images[:3]).tolist() == [*colours]


def test_it_says_what_it_wants():
    images, labels = stripes(8, 0)
    with pytest.raises(ValueError, match="uint8 RGB"):
        FrameClassifier().fit(images / 255, labels)
    with pytest.raises(ValueError, match="two classes"):
        FrameClassifier().fit(images, ["same"] * 8)
    with pytest.raises(ValueError, match="takes no backbone"):
        FrameClassifier(method="paper", backbone="any").fit(images, labels)


@pytest.mark.parametrize("family", ["dinov2", "resnet", "vit"])
def test_a_backbone_is_taken_from_a_folder(tmp_path, family):
    model = FrameClassifier(backbone=tiny_backbone(tmp_path, family)).fit(*stripes(16, 0))
    assert model.score(*stripes(12, 1)) > 0.9


def test_pickled_weights_are_refused(tmp_path):
    folder = tiny_backbone(tmp_path)
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(fc.InputError, match=r"model\.safetensors"):
        FrameClassifier(backbone=folder).fit(*stripes(4, 0))


def test_a_models_own_code_is_not_run(tmp_path):
    (tiny_backbone(tmp_path) / "model.safetensors").rename(tmp_path / "model.safetensors")
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (tmp_path / "config.json").write_text(
        '{"model_type": "own", "auto_map": {"AutoConfig": "own.A", "AutoModel": "own.B"}}'
    )
    with pytest.raises(fc.InputError, match="custom code"):
        FrameClassifier(backbone=tmp_path).fit(*stripes(4, 0))
    assert not (tmp_path / "ran").exists()


def test_a_config_cannot_name_kernels_or_pickled_weights(tmp_path):
    packed = Backbone.named(folder := tiny_backbone(tmp_path)).packed()
    named = {
        "quantization_config": {"quant_method": "mxfp4"},
        "transformers_weights": "adapter_model.bin",
        **dict.fromkeys(["attn_implementation", "_attn_implementation_internal"], "some/kernel"),
    }
    config = json.dumps(json.loads(packed["config"]) | named)
    (folder / "config.json").write_text(config)
    for backbone in (Backbone.named(folder), Backbone.unpacked(packed | {"config": config})):
        assert backbone.packed()["config"] == packed["config"]
        assert backbone.model.config._attn_implementation == "eager"


@pytest.mark.parametrize("family", ["timm_wrapper", "detr", "bert"])
def test_a_saved_model_may_hold_only_a_plain_image_model(family):
    pytest.importorskip("transformers")
    with pytest.raises(fc.InputError, match=r"custom code|images alone"):
        Backbone.unpacked({"config": json.dumps({"model_type": family}), "weights": {}})


def test_without_transformers_the_extra_is_named(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(fc.InputError, match=r"flightfuse\[backbone\]"):
        FrameClassifier(backbone=tmp_path).fit(*stripes(4, 0))


def test_dents_are_told_from_cracks_with_no_download(shared_data):
    def pictures(part):
        files = picture_files(shared_data / "aircraft_damage" / part)
        return zip(*((read_picture(f), k) for k in files for f in files[k]), strict=True)

    assert FrameClassifier().fit(*pictures("train")).score(*pictures("test")) >= 0.74
