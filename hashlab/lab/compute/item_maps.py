"""The maps of a workspace: which items they show, and in which space."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ...methods.registry import first_of
from ...parts.maps import Map, project_2d
from .settings import DESCRIPTORS
from .workspace import Workspace, key_of

MAP_SIZE = 1500


class ItemMap(NamedTuple):
    """A map, and the function from features to the vectors that it was made of."""

    map: Map
    vectors_of: Callable[[np.ndarray], np.ndarray]

    def place(self, features: np.ndarray) -> np.ndarray:
        """Return the places of any items, of shape (n, 2)."""
        return self.map.place(self.vectors_of(features))


def mapped_rows(workspace: Workspace) -> np.ndarray:
    """Return the rows of the database that the maps show."""
    n = len(workspace.split.database)
    return np.linspace(0, n - 1, min(n, MAP_SIZE)).astype(int)


def mapped_features(workspace: Workspace) -> np.ndarray:
    """Return the features of the items on the maps."""
    return workspace.split.database.features[mapped_rows(workspace)]


def class_names(workspace: Workspace, rows: np.ndarray) -> list[str] | None:
    """Return the classes of some items of the database."""
    database = workspace.split.database
    return None if database.labels is None else [database.label_name(r) or "none" for r in rows]


def map_of(workspace: Workspace, space: str, method: str, settings: Mapping[str, Any]) -> ItemMap:
    """Return a map. It changes only with the settings that shape its space."""
    embed: Any = np.asarray
    inputs: Any = ()
    if space == "Gemb space":
        embed = workspace.bare_model(first_of("Gemb"), settings)[0].transform
        inputs = settings["n_gaussians"], settings["alpha"]
    elif space != DESCRIPTORS:
        method = first_of("IMH") if space == "IMH embedding" else method
        model, inputs = workspace.bare_model(method, settings), key_of(method, settings)
        embed = model.project if space == "IMH embedding" else model.transform

    def vectors_of(features: np.ndarray) -> np.ndarray:
        return embed(workspace.prepared(features))

    def compute() -> Map:
        first = None if space == DESCRIPTORS else map_of(workspace, DESCRIPTORS, method, settings)
        start = first and first.map.points
        return project_2d(vectors_of(mapped_features(workspace)), start=start, cache=True)

    return ItemMap(workspace.shared(("map", space, *inputs), compute), vectors_of)


def base_members(workspace: Workspace, settings: Mapping[str, Any]) -> tuple[np.ndarray, ...]:
    """Return some rows of the database, and the number of the IMH base point nearest to each."""
    model, database = workspace.bare_model(first_of("IMH"), settings), workspace.split.database

    def compute() -> tuple[np.ndarray, np.ndarray]:
        rows = np.arange(0, len(database), len(database) // 8000 + 1)
        return rows, model.base_weights(workspace.prepared(database.features[rows]))[0][:, 0]

    return workspace.shared(("members", settings["n_base"]), compute)


def base_features(workspace: Workspace, settings: Mapping[str, Any]) -> np.ndarray:
    """Return IMH's base points as features: the mean of the items that each is nearest to."""
    rows, nearest = base_members(workspace, settings)
    features = workspace.split.database.features
    return np.array([features[rows[nearest == j]].mean(axis=0) for j in np.unique(nearest)])
