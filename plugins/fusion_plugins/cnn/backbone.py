"""A pretrained image model, through transformers. No code that comes with a model is run."""

from __future__ import annotations

import inspect
import json
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

import fusion_core as fc

from ..tensors import exactly

_MEAN, _DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32) * 255
_SAFELY = {"attn_implementation": "eager", "use_kernels": False, "dtype": torch.float32}


@dataclass(frozen=True)
class Backbone:
    model: Any

    @staticmethod
    def named(name: str | Path) -> Backbone:
        """From a folder, or else by its name on the Hugging Face Hub."""
        with _loading(name) as transformers:
            from safetensors.torch import load_file

            config, weights = (
                transformers.utils.cached_file(str(name), file)
                for file in ("config.json", "model.safetensors")
            )
            return Backbone(_built(transformers, Path(config).read_text(), load_file(weights)))

    @staticmethod
    def unpacked(packed: dict[str, Any]) -> Backbone:
        with _loading("the model's backbone") as transformers:
            weights = {name: torch.tensor(array) for name, array in packed["weights"].items()}
            return Backbone(_built(transformers, packed["config"], weights))

    def packed(self) -> dict[str, Any]:
        """As text and arrays, so that a saved model needs neither the folder nor the network."""
        weights = {name: each.numpy(force=True) for name, each in self.model.state_dict().items()}
        return {"config": self.model.config.to_json_string(), "weights": weights}

    def cells(self, image: NDArray[np.uint8], side: int) -> NDArray[np.float32]:
        """The last layer's features, (row, column, feature), of the image at `side` pixels."""
        shrinks = min(image.shape[:2]) > side
        method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
        sized = cv2.resize(image, (side, side), interpolation=method)
        pixels = torch.from_numpy((sized - _MEAN) / _DEVIATION)[None].permute(0, 3, 1, 2)
        takes = inspect.signature(self.model.forward).parameters
        options = dict.fromkeys({"interpolate_pos_encoding"} & takes.keys(), True)
        with torch.inference_mode(), exactly():
            output = self.model(pixels.to(self.model.device), **options)
        found = output.last_hidden_state[0].numpy(force=True)
        if found.ndim == 3:  # a convolutional network's (feature, row, column)
            return np.asarray(found.transpose(1, 2, 0))
        across = math.isqrt(len(found))  # a transformer's patches follow its few other tokens
        return np.asarray(found[-(across**2) :].reshape(across, across, -1))

    def describe(self, images: Iterable[NDArray[np.uint8]]) -> NDArray[np.float32]:
        """Each feature's mean and deviation over a picture, averaged with its mirror image's."""
        rows = []
        for image in images:
            both = np.array([self.cells(view, 224) for view in (image, image[:, ::-1])])
            rows.append(np.hstack([both.mean(axis=(1, 2)), both.std(axis=(1, 2))]).mean(axis=0))
        return np.array(rows)


def _built(transformers: Any, text: str, weights: dict[str, torch.Tensor]) -> Any:
    """Of the config only the family's own settings are heeded: others can name code to fetch."""
    given = json.loads(text)
    family = str(given.get("model_type"))
    if family not in transformers.CONFIG_MAPPING or family.startswith("timm"):
        raise ValueError(f"the family {family!r} needs custom code")
    kind = transformers.CONFIG_MAPPING[family]
    if kind.sub_configs or transformers.MODEL_MAPPING[kind].main_input_name != "pixel_values":
        raise ValueError("it is not a model of images alone")
    own = kind().to_dict().keys() - transformers.PreTrainedConfig().to_dict().keys()
    config = kind(**{key: given[key] for key in own & given.keys() if not key.startswith("_")})
    model = transformers.MODEL_MAPPING[kind].from_pretrained(
        None, config=config, state_dict=weights, **_SAFELY
    )
    return model.eval().to(fc.device())


@contextmanager
def _loading(name: str | Path) -> Iterator[Any]:
    try:
        import transformers
    except ImportError as error:
        raise fc.InputError(
            name, 'a backbone needs transformers:  pip install "flightfuse[backbone]"'
        ) from error
    try:
        yield transformers
    except Exception as error:  # the hub, safetensors and transformers share no base class
        raise fc.InputError(
            name,
            "cannot be loaded as a backbone. Give the name or the folder of an image model that "
            f"has safetensors weights and no code of its own, as facebook/dinov2-small. ({error})",
        ) from error
