"""The maps of a workspace: which items they show, and in which space."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..evaluation.projection import Map, project_2d
from .settings import DESCRIPTORS
from .workspace import Workspace, results

MAP_SIZE = 1500


class Space(NamedTuple):
    """A map, and the function from features to the vectors that it was made of."""

    map: Map
    vectors_of: Callable[[np.ndarray], np.ndarray]

    def place(self, features: np.ndarray) -> np.ndarray:
        """Return the places of any items, of shape (n, 2)."""
        return self.map.place(self.vectors_of(features))


def mapped_features(workspace: Workspace) -> np.ndarray:
    """Return the features of the items on the maps, in the order of `mapped_rows`."""
    return workspace.split.database.features[mapped_rows(workspace)]


def mapped_rows(workspace: Workspace) -> np.ndarray:
    """Return the rows of the database that the maps show."""
    n = len(workspace.split.database)
    return np.linspace(0, n - 1, min(n, MAP_SIZE)).astype(int)


def mapped_labels(workspace: Workspace) -> list[str] | None:
    """Return the classes of the items on the maps."""
    database = workspace.split.database
    return (
        None
        if database.labels is None
        else [database.label_name(r) for r in mapped_rows(workspace)]
    )


def space_of(workspace: Workspace, name: str, method: str, settings: Mapping[str, Any]) -> Space:
    """Return a map. It changes only with the settings that shape its space."""
    vectors_of: Callable[[np.ndarray], np.ndarray] = np.asarray
    inputs: tuple[Any, ...] = ()
    if name == "Gemb space":
        vectors_of = workspace.run("Gemb + ITQ", settings).model[0].transform
        inputs = (settings["n_gaussians"], settings["alpha"])
    elif name != DESCRIPTORS:
        method = method if name == "Hamming codes" else "IMH-tSNE"
        model = workspace.run(method, settings).model
        vectors_of = model.transform if name == "Hamming codes" else model.project
        inputs = workspace.key_of(method, settings)

    def compute() -> Map:
        first = None if name == DESCRIPTORS else space_of(workspace, DESCRIPTORS, method, settings)
        start = first and first.map.points
        return project_2d(vectors_of(mapped_features(workspace)), start=start, cache=True)

    return Space(results.get((workspace.key, "map", name, *inputs), compute), vectors_of)


def base_members(
    workspace: Workspace, settings: Mapping[str, Any]
) -> tuple[np.ndarray, np.ndarray]:
    """Return some rows of the database, and the number of the IMH base point nearest to each."""
    model, database = workspace.run("IMH-tSNE", settings).model, workspace.split.database

    def compute() -> tuple[np.ndarray, np.ndarray]:
        rows = np.arange(0, len(database), len(database) // 8000 + 1)
        return rows, model.base_weights(database.features[rows])[0][:, 0]

    return results.get((workspace.key, "members", settings["n_base"]), compute)


def base_features(workspace: Workspace, settings: Mapping[str, Any]) -> np.ndarray:
    """Return IMH's base points as features: the mean of the items that each is nearest to."""
    rows, nearest = base_members(workspace, settings)
    features = workspace.split.database.features
    return np.array([features[rows[nearest == j]].mean(axis=0) for j in np.unique(nearest)])
