"""One visitor's settings, and their form in the URL."""

from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import param

from ..compute.catalog import Catalog
from ..compute.settings import (
    DEFAULT_METHODS,
    DEFAULTS,
    LADDERS,
    MAX_METHODS,
    SLIDERS,
    SPACES,
    TABS,
)

if TYPE_CHECKING:
    from ..compute.workspace import Query, Workspace

MODEL_INPUTS = ("workspace", "methods", *LADDERS)
RESULT_INPUTS = (*MODEL_INPUTS, "item", "upload")
_IN_URL = ["data", "descriptor", "methods", *LADDERS]
_IN_URL += ["axis", "space", "show_base", "item", "seeds", "tab", "dark"]


def _ladder(name: str) -> Any:
    return param.Selector(objects=list(LADDERS[name]), default=DEFAULTS[name])


class State(param.Parameterized):
    """Everything that one page shows follows from these parameters."""

    data: Any = param.Selector()
    descriptor: Any = param.Selector()
    methods = param.List(list(DEFAULT_METHODS), item_type=str)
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

    workspace: Any = param.Parameter(doc="None while the data or the methods are loading.")
    upload: Any = param.Parameter(doc="A Query that takes the place of the chosen item.")
    message = param.String("")
    results_shown = param.Event(doc="Curves and maps wait for this, to leave the results the CPU.")

    def __init__(self, catalog: Catalog, url: Mapping[str, str]) -> None:
        super().__init__()
        self.catalog = catalog
        self.param.data.objects = list(catalog.descriptors)
        self.data = catalog.first
        url = {**catalog.own.start, **url}
        for name in _IN_URL:
            with suppress(KeyError, ValueError):  # a mistyped link still opens
                setattr(self, name, self._parse(name, url[name]))

    @param.depends("data", watch=True)
    def _offer_descriptors(self) -> None:
        self.param.descriptor.objects = offered = self.catalog.descriptors[self.data]
        self.descriptor = offered[0]  # another could take minutes on this data

    @param.depends("item", watch=True)
    def _forget_upload(self) -> None:
        self.upload = None

    def enter(self, workspace: Workspace) -> None:
        """Show a workspace, moving the settings to values that it allows."""
        self.param.update(
            workspace=workspace,
            upload=None,
            item=self.item % workspace.n_items,
            methods=workspace.known_methods(self.methods),
            **workspace.allowed(self.settings()),
        )

    def choose(self, item: int) -> None:
        """Make an item the query."""
        self.param.update(
            item=item % self.workspace.n_items if self.workspace else item, upload=None
        )

    def next_query(self, *_: object) -> None:
        """Go on to the next held-out query; they are in a seeded, random order."""
        item = self.item + 1
        self.choose(item % self.workspace.n_queries if self.workspace else item)

    def ladder(self, name: str) -> tuple[float, ...]:
        """Return a slider's values: those that the data allows, once it has loaded."""
        return self.workspace.ladder(name) if self.workspace else LADDERS[name]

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
