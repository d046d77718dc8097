"""Video to a store, and the image detector and classifier."""

import pickle
from functools import partial
from pathlib import Path
from typing import Any

from .footage import decode_needed, eager_network, eager_odds, opencv_frames, write_video
from .harness import apart, command, compare, cost, growth

_RATE = 5  # frames kept a second
_FAULT = 300, 350  # frames


def store(scratch: Path) -> None:
    """Ours also hashes the file, measures the image motion and writes the store."""
    out = scratch / "clip.zarr"
    for b_frames, seconds in ((True, 10), (True, 100), (False, 30)):
        clip = apart(partial(write_video, scratch / "clip.mp4", seconds, 0, b_frames))
        title = f"{seconds} s of 720p {'with' if b_frames else 'without'} B-frames to a store"
        runs = 2 if seconds > 10 else 3
        ours = cost(partial(_ingest, clip, out), runs)
        frames = apart(partial(_stored, out))
        theirs = cost(partial(opencv_frames, clip), 1 if seconds > 30 else runs)
        same = _are_alike(frames, theirs.result)
        compare(title, ours, "an OpenCV read-and-resize loop", theirs, same=same, target=2.5)
        if seconds > 30:
            grabbing = cost(partial(opencv_frames, clip, grab=True), 1)
            same = _are_alike(frames, grabbing.result)
            compare("The same", ours, "the loop with `grab`", grabbing, same=same)
            floor = cost(partial(decode_needed, clip), 1)
            same = floor.result == len(frames)
            compare("The same", ours, "only decoding the frames needed", floor, same=same)
            ours = cost(command("ingest", clip, "-o", out), 1)
            same = _are_alike(apart(partial(_stored, out)), theirs.result)
            compare("The same, command line", ours, "the loop", theirs, same=same, target=2.5)


def cnn(scratch: Path) -> None:
    saved = scratch / "detector.pickle"
    fits = [cost(partial(_fit, saved, frames), 2) for frames in (1500, 15_000)]
    growth("One fit of the `cnn` detector, on five minutes of footage", *fits)
    for minutes in (2, 10):
        frames = scratch / f"{minutes}.npy"
        apart(partial(_save_footage, frames, minutes * 60 * _RATE))
        shown = apart(partial(_save_shown, saved, frames))
        for what, given, *both in (
            ("the network", shown, _network, _eager_network),
            ("with preparing the frames", frames, _scores, _eager_scores),
        ):
            ours, theirs = (cost(partial(work, saved, given), 2) for work in both)
            title, same = f"CNN scoring, {minutes} minutes, {what}", _agree(ours, theirs)
            compare(title, ours, "default eager torch", theirs, same=same, target=2)


def classifier(scratch: Path) -> None:
    saved, fits, predictions = scratch / "classifier.pickle", [], []
    for count in (100, 1000):
        fits.append(cost(partial(_fit_classifier, saved, count), 2 if count < 1000 else 1))
        predictions.append(cost(partial(_predict, saved, count), 2 if count < 1000 else 1))
        assert predictions[-1].result > 0.9
    growth("`FrameClassifier.fit`, 100 pictures of 224 × 224", *fits)
    growth("`FrameClassifier.predict`, the same", *predictions)


def _ingest(clip: Path, out: Path) -> None:
    import fusion_core as fc

    fc.ingest(clip, out)


def _stored(out: Path) -> Any:
    import fusion_core as fc

    flight = fc.open_flight(out)
    return flight.reader.frames(flight.sources["video"], 0, flight.duration + 1)[1]


def _are_alike(ours: Any, theirs: Any) -> bool:
    """To within the rounding of two ways to shrink a picture. The next frame differs by more."""
    return ours.shape == theirs.shape and abs(ours.astype("i2") - theirs).mean() < 2


def _footage(count: int, seed: int) -> Any:
    """Small frames of a ribbed wing under changing scenery."""
    import numpy as np

    random = np.random.default_rng(seed)
    frames = random.integers(40, 200, (count, 6, 8, 3), np.uint8).repeat(12, 1).repeat(16, 2)
    frames[:, 44:] = random.integers(167, 174, (count, 28, 128, 3), np.uint8)
    frames[:, 44:, 8::16] = 120
    return frames


def _block(frames: Any) -> Any:
    import numpy as np

    import fusion_core as fc

    steps = np.arange(len(frames))
    camera = fc.Camera(steps / _RATE, frames, steps)
    return fc.Block(camera.time, 1 / _RATE, cameras={"tail": camera})


class _Healthy(list):
    faults = ()


def _fit(saved: Path, count: int) -> None:
    from fusion_plugins.cnn.detector import CNNDetector

    detector = CNNDetector(window=1 / _RATE)  # so that a score is that of one frame
    detector.fit(_Healthy(_block(_footage(500, seed)) for seed in range(count // 500)))
    saved.write_bytes(pickle.dumps(detector))


def _save_footage(path: Path, count: int) -> None:
    import numpy as np

    frames = _footage(count, 99)
    frames[slice(*_FAULT), 54:62, 90:104] //= 4
    np.save(path, frames)


def _save_shown(saved: Path, path: Path) -> Path:
    import numpy as np

    from fusion_plugins.cnn.network import shrink
    from fusion_plugins.cnn.usual_view import UsualView

    detector, frames = _loaded(saved, path)
    shown = UsualView(**detector.views_["tail"]).shown(shrink(frames))
    np.save(path := path.with_suffix(".shown.npy"), np.moveaxis(shown, -1, 1))
    return path


def _loaded(saved: Path, path: Path) -> tuple[Any, Any]:
    import numpy as np

    return pickle.loads(saved.read_bytes()), np.load(path, "c")


def _network(saved: Path, path: Path) -> Any:
    from fusion_plugins.cnn import network

    detector, shown = _loaded(saved, path)
    logits = network.logits(detector.weights_, network.in_batches(shown.transpose(0, 2, 3, 1)))
    return (logits[:, 1] - logits[:, 0]).max(axis=(1, 2))


def _eager_network(saved: Path, path: Path) -> Any:
    import torch

    detector, shown = _loaded(saved, path)
    network = eager_network(detector.weights_)
    with torch.no_grad():
        logits = torch.cat([network(batch) for batch in torch.from_numpy(shown).split(32)])
    return (logits[:, 1] - logits[:, 0]).amax((1, 2)).numpy()


def _scores(saved: Path, path: Path) -> Any:
    detector, frames = _loaded(saved, path)
    return detector.score(_block(frames)).total


def _eager_scores(saved: Path, path: Path) -> Any:
    return eager_odds(*_loaded(saved, path))


def _agree(*both: Any) -> bool:
    """The planted fault is the one event of each, and they score the other frames alike."""
    import numpy as np

    ours, theirs = (each.result for each in both)
    events = [np.flatnonzero(odds > 5).tolist() for odds in (ours, theirs)]
    return events == [[*range(*_FAULT)]] * 2 and np.allclose(
        ours.clip(max=5), theirs.clip(max=5), atol=1e-4
    )


def _stripes(count: int, seed: int) -> tuple[Any, Any]:
    import numpy as np

    pictures = np.random.default_rng(seed).integers(80, 160, (count, 224, 224, 3), np.uint8)
    pictures[::2, ::16] = pictures[1::2, :, ::16] = 0
    return pictures, np.arange(count) % 2


def _fit_classifier(saved: Path, count: int) -> None:
    from fusion_plugins.cnn import FrameClassifier

    saved.write_bytes(pickle.dumps(FrameClassifier().fit(*_stripes(count, 0))))


def _predict(saved: Path, count: int) -> float:
    return pickle.loads(saved.read_bytes()).score(*_stripes(count, 1))


GROUPS = store, cnn, classifier
