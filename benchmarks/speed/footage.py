"""Video to time things on, and what a plain script would do with it."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from io import BytesIO
from itertools import count
from pathlib import Path
from typing import Any

FPS, EVERY = 30, 6  # so five frames a second are kept
_WIDTH, _HEIGHT = 1280, 720
_STRETCH = 250  # frames: x264's default from one key frame to the next


def write_video(path: Path, seconds: int, seed: int = 0, b_frames: bool = True) -> Path:
    """720p H.264 at 4 Mbit/s: a wing over passing scenery. Each seed is a flight.

    Without `b_frames` it has a key frame every half second, as many action cameras write.
    One stretch is encoded, and then written again and again with later stamps.
    """
    import av

    stretch = BytesIO()
    options = {"preset": "veryfast"} | ({} if b_frames else {"bf": "0", "g": "15"})
    with av.open(stretch, "w", "mp4") as container:
        stream = container.add_stream(
            "libx264", FPS, options, width=_WIDTH, height=_HEIGHT, bit_rate=4_000_000
        )
        for picture in _pictures(seed):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "yuv420p")))
        container.mux(stream.encode())
    with av.open(str(path), "w") as container:
        for first in count(0, _STRETCH):
            stretch.seek(0)
            with av.open(stretch, "r") as source:
                if not first:
                    stream = container.add_stream_from_template(source.streams.video[0])
                shift = int(Fraction(first, FPS) / source.streams.video[0].time_base)
                for packet in filter(lambda packet: packet.size, source.demux()):
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    if packet.pts * packet.time_base >= seconds:
                        return path
                    packet.stream = stream
                    container.mux(packet)


def _pictures(seed: int) -> Iterator[Any]:
    """Scenery that sways and comes round again by the end of the stretch, with sensor noise."""
    import cv2
    import numpy as np

    random = np.random.default_rng([3, seed])
    land = np.full((_HEIGHT + 200, _WIDTH, 3), (110, 125, 105), np.float32)
    for cell, depth in ((160, 30), (40, 16), (10, 8), (3, 4)):
        cells = (len(land) // cell, _WIDTH // cell)
        grain = random.normal(size=(*cells, 1)) + random.normal(0, 0.3, (*cells, 3))
        land += depth * cv2.resize(grain, land.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    land = np.hstack([land, land[:, ::-1], land]).clip(0, 255).astype(np.uint8)
    wing = np.full((280, _WIDTH, 3), np.linspace(190, 150, 280)[:, None, None], np.uint8)
    wing[:, np.arange(_WIDTH) % 160 < 8] = 115
    noise = random.integers(0, 5, (2 * _HEIGHT, _WIDTH, 3), np.uint8)
    phases = random.uniform(0, 7, 2)
    for turn in np.arange(_STRETCH) / _STRETCH:
        roll, pitch = np.sin(2 * np.pi * turn * np.array([2, 3]) + phases)
        left, top = int(2 * _WIDTH * turn), int(100 + 40 * pitch)
        view = land[top : top + _HEIGHT, left : left + _WIDTH]
        warp = cv2.getRotationMatrix2D((_WIDTH / 2, _HEIGHT / 2), 3 * roll, 1.1)
        picture = cv2.warpAffine(view, warp, (_WIDTH, _HEIGHT))
        picture[-len(wing) :] = wing
        picture = cv2.add(picture, noise[random.integers(_HEIGHT) :][:_HEIGHT])
        yield cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420)


def opencv_frames(path: Path, grab: bool = False) -> Any:
    """Five small RGB frames a second. With `grab`, the others are not converted from YUV."""
    import cv2
    import numpy as np

    capture, frames = cv2.VideoCapture(str(path)), []
    for index in count():
        wanted = index % EVERY == 0
        found, picture = capture.read() if wanted or not grab else (capture.grab(), None)
        if not found:
            return np.array(frames)
        if wanted:
            frames.append(cv2.resize(picture, (128, 72), interpolation=cv2.INTER_AREA)[..., ::-1])


def decode_needed(path: Path) -> int:
    """The floor: five frames a second and those they are predicted from. Gives their count."""
    import av

    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        stream.cctx.thread_type, stream.cctx.thread_count = "AUTO", 16  # fewer leave cores idle
        step, found = int(Fraction(EVERY, FPS) / stream.time_base), 0
        for packet in container.demux(stream):
            stream.cctx.skip_frame = "NONREF" if (packet.pts or 0) % step else "DEFAULT"
            found += sum(frame.pts % step == 0 for frame in packet.decode())
    return found


def eager_network(weights: Mapping[str, Any]) -> Any:
    """The `cnn` detector's network, from its `weights_`, as ordinary torch modules."""
    import torch
    from torch import nn

    def layer(name: str, **options: Any) -> nn.Conv2d:
        outputs, inputs, side, _ = weights[name].shape
        made = nn.Conv2d(inputs, outputs, side, **options)
        state = {"weight": weights[name], "bias": weights[f"{name}_bias"]}
        made.load_state_dict({key: torch.tensor(array) for key, array in state.items()})
        return made

    return nn.Sequential(
        *(layer("first", stride=2, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(layer("second", padding=1), nn.ReLU()),
        *(layer("hidden", padding=2, dilation=2), nn.ReLU(), layer("output")),
    ).eval()


def eager_odds(detector: Any, frames: Any) -> Any:
    """Each small frame's log odds of a fault, by a fitted `cnn` detector's network in eager torch.

    The frames are prepared by the detector's own code.
    """
    import torch

    from fusion_plugins.cnn.network import shrink
    from fusion_plugins.cnn.usual_view import UsualView

    (view,) = (UsualView(**packed) for packed in detector.views_.values())
    network, odds = eager_network(detector.weights_), []
    with torch.no_grad():
        for first in range(0, len(frames), 64):
            shown = torch.from_numpy(view.shown(shrink(frames[first : first + 64])))
            logits = network(shown.permute(0, 3, 1, 2).contiguous())
            odds.append((logits[:, 1] - logits[:, 0]).logsumexp((1, 2)))
    return torch.cat(odds).numpy()
