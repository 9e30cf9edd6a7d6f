"""Small networks on frozen features: trained by torch, then kept and applied as plain arrays."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock
from typing import Any

import numpy as np
from scipy.special import ndtr

from .._runtime.extras import best_device
from .._runtime.stages import untimed
from .._runtime.threads import checkpoint, holding
from .products import product

# The weights, of shape (inputs, outputs), and the biases of each layer.
Layers = list[list[np.ndarray]]
ACTIVATIONS = {"relu": lambda x: np.maximum(x, 0, out=x), "gelu": lambda x: x * ndtr(x)}
OPTIMIZERS = ("adam", "sgd", "rmsprop")

_torch_is_ours = Lock()


@contextmanager
def repeatable(seed: int, device: str | None) -> Iterator[Any]:
    """Yield the device, with torch seeded and on one thread, as more would change the last digits.

    Both settings belong to the whole process, so fits take turns and put them back.
    """
    with untimed():
        import torch

    place = torch.device(device or best_device())
    gpus = {"devices": [] if place.type == "cpu" else [place], "device_type": place.type}
    with ExitStack() as held:
        with untimed():
            held.enter_context(holding(_torch_is_ours))
        held.enter_context(torch.random.fork_rng(**gpus))
        held.enter_context(torch.enable_grad())
        held.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)
        (torch if gpus["devices"] else torch.default_generator).manual_seed(seed)
        yield place


def build_head(widths: list[int], activation: str, dropout: float, batch_norm: bool) -> Any:
    """Return linear layers between the widths. Dropout follows the first hidden layer."""
    import torch
    from torch import nn

    head = nn.Sequential(nn.Linear(widths[0], widths[1]))
    for i in range(1, len(widths) - 1):
        head.append(nn.ReLU() if activation == "relu" else nn.GELU())
        head.extend([nn.Dropout(dropout)] if dropout and i == 1 else [])
        head.append(nn.Linear(widths[i], widths[i + 1]))
    return head.extend([nn.BatchNorm1d(widths[-1])] if batch_norm else []).to(torch.float32)


def train(
    head: Any, others: list[Any], loss: Callable[..., Any], X: np.ndarray, y: np.ndarray | None,
    rates: np.ndarray, batch_size: int, optimizer: str, weight_decay: float,
) -> np.ndarray:  # fmt: skip
    """Take one step for each of the learning `rates`, and return each step's loss.

    The tensors in `others` are trained with the head. An epoch shuffles the rows, and drops its
    last batch if that is short.
    """
    import torch

    device = next(head.parameters()).device
    rows, labels = (None if a is None else torch.from_numpy(a).to(device) for a in (X, y))
    kinds: dict[str, Any] = {
        "adam": (torch.optim.Adam, {"fused": True}),
        "sgd": (torch.optim.SGD, {"momentum": 0.9}),
        "rmsprop": (torch.optim.RMSprop, {}),
    }
    kind, options = kinds[optimizer]
    with untimed():  # the first optimiser imports torch's compiler
        descent = kind([*head.parameters(), *others], weight_decay=weight_decay, **options)
    losses, n_batches = torch.empty(len(rates), device=device), len(X) // batch_size
    for step, rate in enumerate(rates.tolist()):
        checkpoint()
        if not step % n_batches:
            batches = torch.randperm(len(X)).to(device).split(batch_size)
        batch = batches[step % n_batches]
        x = rows.index_select(0, batch)  # type: ignore[union-attr]
        value = loss(head(x), x, None if labels is None else labels.index_select(0, batch).float())
        if not torch.is_tensor(value) or value.ndim or not value.requires_grad:
            raise TypeError("loss must return one number, as a tensor that is computed from h.")
        descent.zero_grad()
        value.backward()
        descent.param_groups[0]["lr"] = rate
        descent.step()
        losses[step] = value.detach()
    return losses.cpu().numpy()


def as_layers(head: Any, factor: float, shift: np.ndarray) -> Layers:
    """Return the layers that give for x what the trained head gives for ``x * factor + shift``."""
    from torch import nn

    def values(*tensors: Any) -> list[np.ndarray]:
        return [tensor.detach().cpu().numpy().astype(float) for tensor in tensors]

    layers = [values(m.weight.T, m.bias) for m in head if isinstance(m, nn.Linear)]
    weights, biases = layers[0]
    layers[0] = [factor * weights, shift @ weights + biases]
    if isinstance(norm := head[-1], nn.BatchNorm1d):
        gain, offset = values(norm.weight, norm.bias)
        mean, variance = values(norm.running_mean, norm.running_var)
        gain /= np.sqrt(variance + norm.eps)
        layers[-1] = [layers[-1][0] * gain, (layers[-1][1] - mean) * gain + offset]
    return [[np.ascontiguousarray(array, np.float32) for array in layer] for layer in layers]


def forward(X: np.ndarray, layers: Layers, activation: str) -> np.ndarray:
    """Pass float32 rows through the layers."""
    for i, (weights, biases) in enumerate(layers):
        X = product(ACTIVATIONS[activation](X) if i else X, weights)
        X += biases
    return X
