"""One visitor's settings, and their form in the URL."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import param

from ..methods.registry import METHODS
from .catalog import Catalog
from .workspace import DEFAULT_METHODS, DEFAULTS, LADDERS, Query, Workspace

SLIDERS = ("n_base", "n_neighbors", "n_gaussians", "n_bits")
SPACES = ("Gemb space", "IMH embedding", "Hamming codes")
TABS = ("Explore", "How it works", "Compare", "Python and downloads")
MAX_METHODS = 5
# What the fitted models depend on.
MODEL_INPUTS = ("workspace", "methods", *LADDERS)
_IN_URL = (
    "data",
    "descriptor",
    "methods",
    *LADDERS,
    "axis",
    "space",
    "show_base",
    "item",
    "seeds",
    "tab",
    "dark",
)


def _ladder(name: str) -> Any:
    return param.Selector(objects=list(LADDERS[name]), default=DEFAULTS[name])


class State(param.Parameterized):
    """Everything that one page shows follows from these parameters."""

    data: Any = param.Selector()
    descriptor: Any = param.Selector()
    methods = param.ListSelector(list(DEFAULT_METHODS), objects=DEFAULT_METHODS)
    n_base: Any = _ladder("n_base")
    n_neighbors: Any = _ladder("n_neighbors")
    n_gaussians: Any = _ladder("n_gaussians")
    n_bits: Any = _ladder("n_bits")
    alpha: Any = _ladder("alpha")
    axis: Any = param.Selector(objects=list(SLIDERS), default="n_bits")
    space: Any = param.Selector(objects=list(SPACES))
    show_base = param.Boolean(False)
    item = param.Integer(0, bounds=(0, None))
    seeds: Any = param.Selector(objects=[2, 3, 5], default=3)
    tab: Any = param.Selector(objects=list(TABS))
    dark = param.Boolean(False)

    workspace: Any = param.ClassSelector(class_=Workspace)
    upload: Any = param.ClassSelector(class_=Query)
    message = param.String("")
    results_shown = param.Event(doc="Curves and maps wait for this, to leave the results the CPU.")

    def __init__(self, catalog: Catalog, url: Mapping[str, str]) -> None:
        super().__init__()
        self.catalog = catalog
        self.param.methods.objects = [
            *METHODS,
            "Gemb + ITQ",
            "Gemb + BA",
            "Gemb + SH",
            "Gemb + SpH",
        ]
        self.param.data.objects = list(catalog.descriptors)
        self.data = catalog.first
        for name in _IN_URL:
            with suppress(KeyError, ValueError):  # a mistyped link still opens
                setattr(self, name, self._parse(name, url[name]))

    @param.depends("data", watch=True)
    def _offer_descriptors(self) -> None:
        self.param.descriptor.objects = offered = self.catalog.descriptors[self.data]
        self.descriptor = self.descriptor if self.descriptor in offered else offered[0]

    @param.depends("item", watch=True)
    def _forget_upload(self) -> None:
        self.upload = None

    def enter(self, workspace: Workspace) -> None:
        """Show a workspace, moving the sliders to values that it allows."""
        allowed = workspace.allowed(self.settings())
        self.param.update(
            workspace=workspace, upload=None, item=self.item % workspace.n_items, **allowed
        )

    def choose(self, item: int) -> None:
        """Make an item the query."""
        self.param.update(item=item % self.workspace.n_items, upload=None)

    def settings(self) -> dict[str, Any]:
        """Return the sliders' values."""
        return {name: getattr(self, name) for name in LADDERS}

    def query(self) -> Query:
        """Return the uploaded picture, or else the chosen item."""
        return self.upload or self.workspace.query(self.item)

    def to_url(self) -> dict[str, str]:
        """Return the settings as query parameters."""
        values = {name: getattr(self, name) for name in _IN_URL}
        return {k: ",".join(v) if isinstance(v, list) else str(v) for k, v in values.items()}

    def _parse(self, name: str, text: str) -> Any:
        if name == "methods":
            return list(dict.fromkeys(filter(None, text.split(","))))[:MAX_METHODS]
        if name == "item":
            return int(text)
        options = getattr(self.param[name], "objects", [False, True])
        return {str(option): option for option in options}[text]
