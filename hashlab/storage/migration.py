"""Bringing the content of an older file to the current format."""

from typing import Any

from ..data.dataset import is_counter
from ..methods.atlas import AtlasHash
from ..methods.registry import parameter_paths
from ..storage.mapped import Mapped


def migrated(content: dict[str, Any]) -> dict[str, Any]:
    """Return a file's content, with its model already built, as the current format has it.

    What an older file lacks and is not set here keeps its default.
    """
    if content["format_version"] > 1 or content["kind"] == "model":
        return content
    if content["kind"] == "codes":
        # Hex codes with their spare bits in front were taken as they stood, and so are longer.
        codes, spare = _values(content["codes"]), -content["n_bits"] % 8
        overflows = spare and content["format"] == "hex" and (codes[:, -1] % 2**spare).any()
        return content | {"n_bits": content["n_bits"] + spare} if overflows else content
    model = content["model"]
    seeds = [model.get_params()[path] for path in parameter_paths(model, "random_state")]
    return content | {
        "seed": seeds[-1] if seeds and isinstance(seeds[-1], int) else 0,
        "numbered": is_counter(_values(content["ids"])[:1000]),
        "revision": 1,
        # A fit saw up to 60,000 items, and recall measured on those would be too high.
        "held_out": content["n_fitted"] >= 600_000,
    }


def current_state(model: Any, state: dict[str, Any]) -> dict[str, Any]:
    """Return a model's saved attributes as its class has them now, for the same codes."""
    if isinstance(model, AtlasHash) and "weights_" in state and "hidden_" not in state:
        planes = state["weights_"]
        return state | {"hidden_": planes[:, :0], "outputs_": planes[:0], "n_cells_": 16}
    return state


def _values(array: Any) -> Any:
    return array.unchecked if isinstance(array, Mapped) else array
