"""DINOv2-small, the vision transformer of Oquab et al. (2023), from its publisher's weights.

One forward pass serves both NumPy, with the functions in `layers`, and a GPU, with torch's own.
"""

import hashlib
import os
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from .._runtime.extras import best_device
from .._runtime.files import data_folder
from .._runtime.threads import run_all, serial_blas, spans
from . import sources
from .downloads import fetch
from .images import resized

PATCH = 14
IMAGENET = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))  # the colours' means and deviations
_HEAD_WIDTH, _EMBEDDING = 64, "patch_embeddings.projection"
_TOKENS_A_TASK = 512
_FEWEST_FOR_A_GPU = 16  # fewer pictures take less time than importing torch

Weights = dict[str, Any]


def weights_file() -> Path:
    """Return the file of weights, which is downloaded if it is not there."""
    folder = data_folder() / "dinov2-small"
    is_offline = os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "true", "yes", "on")
    fetch([sources.dinov2()], folder, download=not is_offline)
    return folder / sources.dinov2().name


def class_tokens(images: np.ndarray) -> np.ndarray:
    """Describe RGB images of shape (n, size, size, 3), from 0 to 255, as float32 rows."""
    from . import layers  # cached descriptors do without Numba

    side = images.shape[1] // PATCH
    if len(images) >= _FEWEST_FOR_A_GPU and (device := best_device()) != "cpu":
        return on_device(images, device)
    weights = _load(weights_file(), side)
    parts = [images[part] for part in spans(len(images), max(_TOKENS_A_TASK // side**2, 1))]
    with serial_blas:  # a thread to a few pictures keeps all cores busy between the products too
        return np.vstack(run_all(lambda part: _forward(layers, weights, _patches(part)), parts))


def on_device(images: np.ndarray, device: str) -> np.ndarray:
    """Return what `class_tokens` does, from one of torch's devices."""
    import torch

    weights = _load(weights_file(), images.shape[1] // PATCH, device)
    patches = torch.tensor(_patches(images), device=device)
    return _forward(torch.nn.functional, weights, patches).cpu().numpy()


@lru_cache(maxsize=2)
def _load(path: Path, side: int, device: str = "") -> Weights:
    """Read the weights, for pictures that are `side` patches wide."""
    from safetensors.numpy import load

    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != sources.dinov2().sha256:
        raise ValueError(f"{path} is damaged, or of another model; delete it and try again.")
    weights = {name.removeprefix("embeddings."): array for name, array in load(content).items()}
    table = weights["position_embeddings"][0]
    grid = table[1:].reshape(round(len(table) ** 0.5), -1, table.shape[1])
    # The class token enters as a patch of zeros, and gets its values with its position.
    first = weights["cls_token"][0] + table[0] - weights[f"{_EMBEDDING}.bias"]
    weights["positions"] = np.vstack([first, resized(grid, side).reshape(side**2, -1)])
    weights[f"{_EMBEDDING}.weight"] = weights[f"{_EMBEDDING}.weight"].reshape(table.shape[1], -1)
    if not device:
        return weights
    import torch

    return {name: torch.tensor(array, device=device) for name, array in weights.items()}


def _patches(images: np.ndarray) -> np.ndarray:
    mean, deviation = 255 * np.array(IMAGENET, np.float32)
    n, side = len(images), images.shape[1] // PATCH
    cut = ((images - mean) / deviation).reshape(n, side, PATCH, side, PATCH, 3)
    patches = cut.transpose(0, 1, 3, 5, 2, 4).reshape(n, side**2, -1)
    return np.pad(patches, [(0, 0), (1, 0), (0, 0)])


def _forward(F: Any, weights: Weights, patches: Any) -> Any:
    def dense(name: str, x: Any) -> Any:
        return F.linear(x, weights[f"{name}.weight"], weights[f"{name}.bias"])

    def normalized(name: str, x: Any) -> Any:
        scale, shift = weights[f"{name}.weight"], weights[f"{name}.bias"]
        return F.layer_norm(x, scale.shape, scale, shift, 1e-6)

    def heads(name: str, x: Any) -> Any:
        return dense(name, x).reshape(*x.shape[:2], -1, _HEAD_WIDTH).swapaxes(1, 2)

    x = dense(_EMBEDDING, patches) + weights["positions"]
    n_blocks = sum(name.endswith("norm1.bias") for name in weights)
    for block in range(n_blocks):
        at = f"encoder.layer.{block}"
        seen = normalized(f"{at}.norm1", x)
        if block == n_blocks - 1:
            x = x[:, :1]  # only the class token is read at the end
        queries = heads(f"{at}.attention.attention.query", seen[:, : x.shape[1]])
        keys, values = (heads(f"{at}.attention.attention.{k}", seen) for k in ("key", "value"))
        mixed = F.scaled_dot_product_attention(queries, keys, values).swapaxes(1, 2)
        mixed = dense(f"{at}.attention.output.dense", mixed.reshape(x.shape))
        x += weights[f"{at}.layer_scale1.lambda1"] * mixed
        hidden = F.gelu(dense(f"{at}.mlp.fc1", normalized(f"{at}.norm2", x)))
        x += weights[f"{at}.layer_scale2.lambda1"] * dense(f"{at}.mlp.fc2", hidden)
    return normalized("layernorm", x[:, 0])
