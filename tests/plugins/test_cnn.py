import shutil
from dataclasses import replace

import av
import cv2
import numpy as np
import pytest
import torch

import fusion_core as fc
from footage import Baseline, block, footage, marked, tiny_backbone
from fusion_plugins.cnn import FrameClassifier
from fusion_plugins.cnn.detector import CNNDetector
from fusion_plugins.cnn.network import shrink
from fusion_plugins.cnn.sightings import Sightings
from fusion_plugins.cnn.usual_view import UsualView
from sorties import write_recorder

HOLE, RUST, SLIME = 0.2, (1, 0.92, 0.84), (0.6, 1.1, 0.6)
HEALTHY = [block(footage(seed)) for seed in range(3)]
NEW = footage(9, 20)
QUIET = 1.5  # log odds that healthy footage stays under


def fitted(faults=(), healthy=HEALTHY, **options):
    detector = CNNDetector(**options)
    detector.fit(Baseline(healthy, faults))
    return detector


def odds(detector, images):
    return detector.score(block(images)).total[-1]


def names(detector, images):
    support = detector.score(block(images)).diagnoses
    return sorted(support, key=lambda label: -support[label].sum())


def write_pictures(folder, **labelled):
    for label, images in labelled.items():
        (folder / label).mkdir(parents=True)
        for number, image in enumerate(images):
            cv2.imwrite(str(folder / label / f"{number}.PNG"), image[..., ::-1])
    return folder


def over(scenery, images):
    images = images.copy()
    images[:, :44] = scenery
    return images


@pytest.fixture(scope="module")
def detector():
    return fitted()


@pytest.fixture(scope="module")
def taught():
    faults = {
        "rust": marked(footage(4), RUST, 20),
        "engine+rust": marked(footage(5), RUST, 40),
        "engine": footage(6, gain=0.7),
        "dive": over((20, 90, 10), footage(7)),
    }
    return fitted([block(images, label) for label, images in faults.items()])


def test_a_hole_in_the_wing_outscores_any_light_or_scenery(detector):
    glare = 0.7 * np.exp(-((np.hypot(*np.ogrid[-45:27, -30:98]) / 35) ** 2))[..., None]
    harmless = [
        *(footage(9, 20, gain) for gain in (0.5, 1, 1.4)),
        (NEW + (255 - NEW) * glare).astype(np.uint8),
        over(250, NEW[:10]),
        over((0, 20, 70), NEW[:10]),
    ]
    highest = np.max([odds(detector, images) for images in harmless])
    assert highest < QUIET and odds(detector, marked(NEW, HOLE)) > highest + 5


def with_pale_fuselage(seed, frames=100, smoke=0.0):
    images = footage(seed, frames)
    images[:, 44:, 58:70] = 205
    plume = np.exp(-(((np.arange(128) - 64) / 10) ** 2))[:, None]
    return (images * (1 - smoke * plume)).astype(np.uint8)


def test_the_network_is_shown_thin_smoke_that_could_pass_for_light_but_not_exposure():
    view = UsualView.of(shrink(with_pale_fuselage(0)))
    dim, smoking = with_pale_fuselage(1, 1) // 2, with_pale_fuselage(1, 1, smoke=0.25)
    fuselage = view.shown(shrink([dim[0], smoking[0]]))[:, 50:, 31:33].mean(axis=(1, 2))
    assert np.abs(fuselage[0]).max() < 0.3 and fuselage[1].min() < -2


def test_labelled_smoke_is_cut_out_at_its_full_depth():
    healthy, smoking = shrink(with_pale_fuselage(0)), shrink(with_pale_fuselage(1, smoke=0.25))
    cutout, *_ = Sightings(UsualView.of(healthy), [healthy], 8).cut_out(smoking)
    assert cutout.change[50:, 31:33].mean() == pytest.approx(np.log(0.75), rel=0.25)


@pytest.mark.parametrize("left", [10, 90])
def test_it_looks_at_the_hole(detector, left):
    heat = detector.locate(block(marked(NEW, HOLE, left)))["tail"]
    row, column = (np.array(divmod(heat.argmax(), heat.shape[1])) + 0.5) / heat.shape * (72, 128)
    assert 52 <= row <= 64 and left - 2 <= column <= left + 16


@pytest.mark.parametrize("picture", [0, footage(9)[49]], ids=["black", "frozen"])
def test_it_abstains_on_a_dead_camera(detector, picture):
    images = footage(9)
    images[50:] = picture
    assert np.isnan(detector.score(block(images)).total).tolist() == [False] * 50 + [True] * 50


def spoiled(images, how, since):
    """The camera fails at that frame. A recorder further on may add noise and a running clock."""
    images, random = images.copy(), np.random.default_rng(0)
    images[since:] = 0 if "black" in how else images[since]
    for number, image in enumerate(images[since:]):
        if "noise" in how:
            image[:] = (image + random.normal(0, 6, image.shape)).clip(0, 255)
        if "clock" in how:
            cv2.putText(image, f"12:00:{number / 5:04.1f}", (2, 10), 0, 0.3, (255, 255, 255))
    return images


def test_a_still_picture_vouches_only_on_the_ground_and_can_always_show_a_fault(detector):
    still = block(spoiled(footage(9, 30), "noise", 0))
    parked = replace(still, grounded=np.ones(30, bool))
    assert np.isnan(detector.score(still).total[-1]) and detector.score(parked).total[-1] < QUIET
    assert odds(detector, marked(still.cameras["tail"].images, HOLE)) > 5


def test_a_camera_that_never_sees_scenery_is_still_judged():
    bay = spoiled(footage(9, 60), "noise", 0)
    assert np.isfinite(
        fitted(healthy=[block(bay[:30])], steps=1).score(block(bay[30:])).total
    ).all()


def test_a_slow_camera_that_repeats_its_picture_is_not_judged(detector):
    time = np.arange(4) * 5.0
    camera = fc.Camera(time, NEW[[0, 1, 1, 1]], np.arange(4))
    scores = detector.score(fc.Block(time, 5.0, cameras={"tail": camera})).total
    assert np.isnan(scores).tolist() == [False, False, True, True]


def test_a_frames_score_does_not_depend_on_its_company(detector):
    (judge,) = detector._judges
    np.testing.assert_array_equal(judge.cells(NEW[3:4]), judge.cells(NEW)[3:4])


def test_a_saved_network_of_other_shapes_is_refused(detector):
    forged = CNNDetector()
    forged.views_, forged.weights_ = detector.views_, detector.weights_ | {"first": np.zeros(9)}
    with pytest.raises(fc.InputError, match="damaged"):
        odds(forged, NEW)


def test_every_tensor_goes_to_the_chosen_device(monkeypatch, tmp_path):
    """torch's meta device holds no numbers, and like a GPU it refuses to mix with the CPU."""
    folder, as_array = tiny_backbone(tmp_path), torch.Tensor.numpy

    def fetched(tensor, force=False):
        if tensor.is_meta and force:
            return np.zeros(tensor.shape, np.float32)
        return as_array(tensor, force=force)

    monkeypatch.setattr(fc, "device", lambda: "meta")
    monkeypatch.setattr(torch.Tensor, "numpy", fetched)
    monkeypatch.setattr(torch.optim.AdamW, "step", lambda self: None)
    monkeypatch.setattr("fusion_plugins.cnn.probe._STEPS", 1)
    monkeypatch.setattr("fusion_plugins.cnn.probe._LESSONS", 1)
    detector = fitted(healthy=[block(NEW[:6])], steps=1, backbone=folder)
    assert not any(weights.any() for weights in detector.weights_.values())
    assert not detector._judges[0].cells(NEW[:2]).any()
    assert (
        not FrameClassifier(method="paper", epochs=1).fit(NEW[:2], [0, 1]).weights_["first"].any()
    )


def test_a_labelled_fault_stands_out_further_and_is_named_wherever_it_is(detector, taught):
    rusty = marked(NEW, RUST)
    assert odds(taught, rusty) > max(odds(detector, rusty), 0) + 1
    assert names(taught, rusty) == ["rust", "engine+rust"]


def test_faults_that_do_not_show_on_the_airframe_teach_nothing(taught):
    assert taught.specimens_["tail"].keys() == {"rust", "engine+rust"}
    assert odds(taught, over((20, 90, 10), NEW[:10])) < QUIET


def test_a_new_kind_of_fault_is_still_caught_and_gets_no_name(taught):
    assert odds(taught, marked(NEW, SLIME)) > 3
    assert names(taught, marked(NEW, SLIME)) == []


def test_pictures_teach_whether_this_camera_took_them_or_another(tmp_path):
    flames = np.random.default_rng(0).normal((250, 90, 10), 3, (3, 40, 30, 3)).clip(0, 255)
    write_pictures(
        tmp_path,
        slime=marked(footage(4, 3), SLIME, 20),
        fire=flames.astype(np.uint8),
        nominal=[*footage(5, 2), footage(6, 1)[0, :40]],
    )
    detector, burning = fitted(pictures=tmp_path), NEW.copy()
    down, across = np.ogrid[-58:14, -60:68]
    burning[:, np.hypot(down / 7, across / 12) < 1] = (250, 90, 10)
    assert names(detector, marked(NEW, SLIME)) == ["slime"]
    assert names(detector, burning) == ["fire"]
    assert odds(detector, NEW) < QUIET


def test_bad_pictures_are_named(tmp_path):
    with pytest.raises(fc.InputError, match="one subfolder for each label"):
        fitted(pictures=tmp_path / "nowhere")
    (tmp_path / "dent").mkdir()
    (tmp_path / "dent/cut.jpg").write_bytes(b"")
    with pytest.raises(fc.InputError, match=r"cut\.jpg"):
        fitted(pictures=tmp_path)


def test_the_papers_network_finds_a_hole_too():
    detector = fitted(network="paper", steps=100)
    assert detector.weights_["hidden"].ndim == 2
    assert odds(detector, marked(NEW, HOLE)) > odds(detector, NEW) + 2


def test_black_bars_do_not_pass_for_the_airframe():
    def barred(images):
        return np.pad(images, [(0, 0), (16, 16), (0, 0), (0, 0)])

    lights = [block(barred(footage(seed, 40, gain))) for seed, gain in enumerate((0.6, 1, 1.3))]
    detector = fitted(healthy=lights, steps=100)
    assert odds(detector, barred(marked(NEW, HOLE))) > 3 > QUIET > odds(detector, barred(NEW))


def write_flight(folder, seed, **cameras):
    write_recorder(folder / "log.csv", seed, seconds=12)
    for name, images in cameras.items():
        with av.open(str(folder / f"{name}.mp4"), "w") as container:
            stream = container.add_stream("mpeg4", rate=5, bit_rate=1_000_000)
            stream.cctx.height, stream.cctx.width = images.shape[1:3]
            for image in np.ascontiguousarray(images):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="rgb24")))
            container.mux(stream.encode())
    tables = (f'[sources.{name}]\npath = "{name}.mp4"\nstart = 0.0\n' for name in cameras)
    (folder / "flight.toml").write_text("".join(tables))
    return fc.open_flight(folder)


def cnn_alone(**options):
    others = {name: {"enabled": False} for name in fc.Registry().detectors}
    return {"detectors": others | {"cnn": options}}


@pytest.fixture(scope="module")
def filmed_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("filmed")
    flights = [write_flight(folder / f"{n}", n, tail=footage(n, 60)) for n in range(6)]
    return fc.fit(flights, config=cnn_alone(steps=10))


def test_the_flight_whose_camera_is_spoiled_below_is_nominal(filmed_model, tmp_path):
    result = fc.run(write_flight(tmp_path, 8, tail=footage(7, 60)), filmed_model)
    assert result.verdict == "nominal", result.not_judged


@pytest.mark.parametrize("since", [0, 25])
@pytest.mark.parametrize("how", ["black", "black noise clock", "frozen", "noise", "clock"])
def test_a_dead_camera_never_gives_nominal(filmed_model, tmp_path, how, since):
    flight = write_flight(tmp_path, 8, tail=spoiled(footage(7, 60), how, since))
    result = fc.run(flight, filmed_model)
    doubts = [omission.what for omission in result.not_judged if omission.decisive]
    blamed = [suspect.name for event in result.events for suspect in event.channels]
    assert result.verdict != "nominal" and "tail" in str(doubts + blamed)


def test_of_two_cameras_the_right_one_is_blamed_and_either_may_be_missing(tmp_path):
    def upright(images):  # another size, with the wing down its right side
        return images.swapaxes(1, 2)[:, 32:]

    healthy = [
        write_flight(tmp_path / f"h{n}", n, tail=footage(n, 60), side=upright(footage(n + 5, 60)))
        for n in range(3)
    ]
    model = fc.fit(healthy, config=cnn_alone(steps=80))
    holed = upright(np.concatenate([footage(8, 30), marked(footage(9, 30), HOLE)]))
    for number, cameras in enumerate([{"tail": footage(7, 60)}, {}]):
        result = fc.run(write_flight(tmp_path / f"f{number}", 7, side=holed, **cameras), model)
        suspect = max(result.events, key=lambda event: event.score).channels[0]
        box = suspect.region
        assert (result.verdict, suspect.name) == ("anomalous", "side")
        assert 0.6 < box.left < 58 / 72 < box.right and 0.5 < box.top < 65 / 96 < box.bottom < 0.85
    assert "tail" in str(result.not_judged)


def test_a_saved_model_needs_neither_its_pictures_nor_its_backbone(tmp_path):
    given = tmp_path / "given"
    write_pictures(given / "pictures", hole=marked(footage(4, 2), HOLE))
    tiny_backbone(given)
    (given / "fusion.toml").write_text(
        '[detectors.cnn]\nsteps = 40\npictures = "pictures"\nbackbone = "./dinov2"\n'
    )
    flights = [write_flight(tmp_path / f"f{n}", n, tail=footage(n, 60)) for n in range(2)]
    model = fc.fit(flights, config=given / "fusion.toml")
    model.save(tmp_path / "model")
    shutil.rmtree(given)
    before, after = (
        next(d for d in m.chain.detectors if d.name == "cnn")
        for m in (model, fc.load_model(tmp_path / "model"))
    )
    holed = block(marked(NEW, HOLE))
    np.testing.assert_array_equal(after.score(holed).total, before.score(holed).total)
    assert after.probe_ and names(after, marked(NEW, HOLE)) == ["hole"]
