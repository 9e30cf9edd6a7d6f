"""Descriptors from pretrained networks. They need the `cnn` extra."""

from collections.abc import Callable
from functools import lru_cache
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from .._runtime.extras import best_device

_IMAGENET = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))


class Network(NamedTuple):
    """The side of its input, and a function from RGB (n, size, size, 3) to float32 (n, d)."""

    size: int
    describe: Callable[[np.ndarray], np.ndarray]


@lru_cache(maxsize=2)
def load_network(name: str) -> Network:
    """Load "dinov2-small", "vgg16-fc7" or "timm:NAME", on a GPU when there is one."""
    library = "transformers" if name == "dinov2-small" else "timm"
    if not (find_spec("torch") and find_spec(library)):
        raise ImportError(
            f"The descriptor {name!r} needs torch and {library}. Install hashlab's cnn extra: "
            'pip install ".[cnn]" in its folder.'
        )
    import torch

    try:
        model, size, (mean, std) = _dinov2() if library == "transformers" else _timm(name)
    except Exception as error:  # the hub clients and timm share no error type
        raise OSError(f"Could not load the weights for {name!r}: {error}") from error
    device = best_device()
    model = model.eval().to(device)
    mean, std = (255 * torch.tensor(v, device=device).view(3, 1, 1) for v in (mean, std))

    def describe(images: np.ndarray) -> np.ndarray:
        with torch.inference_mode():
            output = model((torch.tensor(images, device=device).permute(0, 3, 1, 2) - mean) / std)
            return getattr(output, "pooler_output", output).float().cpu().numpy()

    return Network(size, describe)


def enlarge(image: np.ndarray, size: int) -> np.ndarray:
    """Enlarge a small square RGB image with torch's bicubic filter, as published features do.

    Pillow's bicubic filter is softer, and moves DINOv2's features of CIFAR-10 by 15 degrees.
    """
    import torch

    planes = torch.tensor(image, dtype=torch.float32).permute(2, 0, 1)[None]
    return torch.nn.functional.interpolate(planes, size, mode="bicubic")[0].permute(1, 2, 0).numpy()


def _dinov2() -> tuple[Any, int, Any]:
    from transformers import AutoModel

    return AutoModel.from_pretrained("facebook/dinov2-small", use_safetensors=True), 224, _IMAGENET


def _timm(name: str) -> tuple[Any, int, Any]:
    import timm

    # Without its classifier, VGG-16 ends at FC7 after the ReLU.
    architecture = "vgg16.tv_in1k" if name == "vgg16-fc7" else name.removeprefix("timm:")
    model = timm.create_model(architecture, pretrained=True, num_classes=0)
    config = timm.data.resolve_model_data_config(model)
    return model, config["input_size"][-1], (config["mean"], config["std"])
