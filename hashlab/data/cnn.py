"""Descriptors from timm's pretrained networks. They need the `cnn` extra."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .._runtime.extras import best_device, require


class Network(NamedTuple):
    """The side of its input, and a function from RGB (n, size, size, 3) to float32 (n, d)."""

    size: int
    describe: Callable[[np.ndarray], np.ndarray]


@lru_cache(maxsize=2)
def load_network(name: str) -> Network:
    """Load "vgg16-fc7" or "timm:NAME", on a GPU when there is one."""
    require("cnn", f"The descriptor {name!r}")
    import timm
    import torch

    # Without its classifier, VGG-16 ends at FC7 after the ReLU.
    architecture = "vgg16.tv_in1k" if name == "vgg16-fc7" else name.removeprefix("timm:")
    try:
        model = timm.create_model(architecture, pretrained=True, num_classes=0)
    except Exception as error:  # the hub's client and timm share no error type
        raise OSError(f"Could not load the weights for {name!r}: {error}") from error
    config = timm.data.resolve_model_data_config(model)
    device = best_device()
    model = model.eval().to(device)
    mean, std = (
        255 * torch.tensor(config[k], device=device)[:, None, None] for k in ("mean", "std")
    )

    def describe(images: np.ndarray) -> np.ndarray:
        with torch.inference_mode():
            output = model((torch.tensor(images, device=device).permute(0, 3, 1, 2) - mean) / std)
            return output.float().cpu().numpy()

    return Network(config["input_size"][-1], describe)
