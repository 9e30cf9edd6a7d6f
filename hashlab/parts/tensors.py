"""What losses do with torch's tensors, and finding the tensors that a loss keeps."""

from collections.abc import Callable
from typing import Any


def unit_rows(a: Any) -> Any:
    """Scale the rows of a tensor to unit length; zero rows stay zero."""
    return a / a.norm(dim=1, keepdim=True).clamp(min=1e-8)


def pair_cosines(a: Any, pairs: str = "halves") -> Any:
    """Return the cosines of "all" pairs of a batch's rows, or of those across its "halves"."""
    import torch

    unit, n = unit_rows(a), len(a)
    if pairs == "halves":
        return (unit[: n // 2] * unit[n // 2 : n // 2 * 2]).sum(dim=1)
    first, second = torch.triu_indices(n, n, 1)
    return (unit @ unit.T).flatten().index_select(0, (first * n + second).to(a.device))


def straight_through(h: Any, bits: Any) -> Any:
    """Return the bits, but hand their gradient to h unchanged."""
    return h + (bits - h).detach()


def moved(value: Any, device: Any) -> Any:
    """Put the tensors and modules in a value on a device. A parameter stays the same object."""
    import torch

    def move(part: Any) -> Any:
        if isinstance(part, torch.nn.Module):
            return part.to(device)
        part.data = part.data.to(device)
        return part

    return _mapped(move, value)


def parameters_of(value: Any) -> list[Any]:
    """Return the trainable tensors in a value."""
    found: list[Any] = []
    _mapped(lambda part: found.extend(getattr(part, "parameters", lambda: [part])()), value)
    return [tensor for tensor in dict.fromkeys(found) if tensor.requires_grad and tensor.is_leaf]


def as_arrays(value: Any) -> Any:
    """Replace the tensors in a value by arrays, and the modules by dicts of them."""

    def plain(part: Any) -> Any:
        is_module = hasattr(part, "state_dict")
        return as_arrays(dict(part.state_dict())) if is_module else part.detach().cpu().numpy()

    return _mapped(plain, value)


def _mapped(change: Callable[[Any], Any], value: Any) -> Any:
    import torch

    if type(value) in (list, tuple):
        return type(value)(_mapped(change, part) for part in value)
    if type(value) is dict:
        return {name: _mapped(change, part) for name, part in value.items()}
    return change(value) if isinstance(value, torch.Tensor | torch.nn.Module) else value
