"""DINOv2-small, the vision transformer of Oquab et al. (2023), from its publisher's weights.

The forward pass uses only what NumPy and torch spell alike, so a GPU runs the same lines.
"""

import hashlib
import os
from functools import lru_cache, partial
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
_HEAD_WIDTH = 64
_TOKENS_A_TASK = 512
_FEWEST_FOR_A_GPU = 16  # fewer are done before torch is imported

Weights = dict[str, Any]


def weights_file() -> Path:
    """Return the file of weights, which is downloaded if it is not there."""
    folder = data_folder() / "dinov2-small"
    is_offline = os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "true", "yes", "on")
    fetch([sources.dinov2()], folder, download=not is_offline)
    return folder / sources.dinov2().name


def class_tokens(images: np.ndarray) -> np.ndarray:
    """Describe RGB images of shape (n, size, size, 3), from 0 to 255, as float32 rows."""
    side = images.shape[1] // PATCH
    if len(images) >= _FEWEST_FOR_A_GPU and (device := best_device()) != "cpu":
        return on_device(images, device)
    weights = _load(weights_file(), side)
    parts = [images[part] for part in spans(len(images), max(_TOKENS_A_TASK // side**2, 1))]
    with serial_blas:  # a thread to a few pictures keeps all cores busy between the products too
        return np.vstack(run_all(lambda part: _forward(np, weights, _patches(part)), parts))


def on_device(images: np.ndarray, device: str) -> np.ndarray:
    """Return what `class_tokens` does, from one of torch's devices."""
    import torch

    weights = _load(weights_file(), images.shape[1] // PATCH, device)
    return _forward(torch, weights, torch.tensor(_patches(images), device=device)).cpu().numpy()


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
    weights["positions"] = resized(grid, side).reshape(side**2, -1)
    weights["first"] = weights["cls_token"] + table[0]
    if not device:
        return weights
    import torch

    return {name: torch.tensor(array, device=device) for name, array in weights.items()}


def _patches(images: np.ndarray) -> np.ndarray:
    mean, deviation = 255 * np.array(IMAGENET, np.float32)
    n, side = len(images), images.shape[1] // PATCH
    cut = ((images - mean) / deviation).reshape(n, side, PATCH, side, PATCH, 3)
    return cut.transpose(0, 1, 3, 5, 2, 4).reshape(n, side**2, -1)


def _forward(xp: Any, weights: Weights, patches: Any) -> Any:
    """Run the network with the functions of `xp`, which is NumPy or torch."""
    dense, normalized = partial(_dense, weights), partial(_normalized, weights)
    x = dense("patch_embeddings.projection", patches) + weights["positions"]
    x = xp.concat([xp.tile(weights["first"], (len(x), 1, 1)), x], axis=1)
    n_blocks = sum(name.endswith("norm1.bias") for name in weights)
    for block in range(n_blocks):
        at = f"encoder.layer.{block}"
        seen = normalized(f"{at}.norm1", x)
        if block == n_blocks - 1:
            x = x[:, :1]  # only the class token is read at the end
        queries = dense(f"{at}.attention.attention.query", seen[:, : x.shape[1]])
        keys, values = (dense(f"{at}.attention.attention.{k}", seen) for k in ("key", "value"))
        mixed = dense(f"{at}.attention.output.dense", _attend(xp, queries, keys, values))
        x = x + weights[f"{at}.layer_scale1.lambda1"] * mixed
        hidden = _gelu(xp, dense(f"{at}.mlp.fc1", normalized(f"{at}.norm2", x)))
        x += weights[f"{at}.layer_scale2.lambda1"] * dense(f"{at}.mlp.fc2", hidden)
    return normalized("layernorm", x[:, 0])


def _dense(weights: Weights, name: str, x: Any) -> Any:
    matrix = weights[f"{name}.weight"]
    y = x.reshape(-1, x.shape[-1]) @ matrix.reshape(len(matrix), -1).T
    y += weights[f"{name}.bias"]
    return y.reshape(*x.shape[:-1], -1)


def _normalized(weights: Weights, name: str, x: Any) -> Any:
    x = x - x.mean(-1)[..., None]
    x *= ((x * x).mean(-1)[..., None] + 1e-6) ** -0.5
    x *= weights[f"{name}.weight"]
    x += weights[f"{name}.bias"]
    return x


def _attend(xp: Any, queries: Any, keys: Any, values: Any) -> Any:
    q, k, v = (
        x.reshape(*x.shape[:2], -1, _HEAD_WIDTH).swapaxes(1, 2)
        for x in (queries * _HEAD_WIDTH**-0.5, keys, values)
    )
    shares = q @ k.swapaxes(2, 3)
    shares -= xp.amax(shares, -1)[..., None]
    xp.exp(shares, out=shares)
    return (shares @ v / shares.sum(-1)[..., None]).swapaxes(1, 2).reshape(queries.shape)


def _gelu(xp: Any, x: Any) -> Any:
    """Multiply by the normal distribution function, to within 3e-5. NumPy has no quick erf."""
    square = x * x
    xp.clip(square, None, 30, out=square)
    y = square * -0.000358732
    y += 0.0370503
    y *= square
    y += 0.797458
    y *= x
    xp.tanh(y, out=y)
    y += 1
    y *= x
    y *= 0.5
    return y
