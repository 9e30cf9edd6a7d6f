"""One visitor's settings, and their form in the URL."""

from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlencode

import param

from ..compute.catalog import Catalog
from ..compute.jobs import Request
from ..compute.settings import (
    DEFAULT_METHODS,
    DEFAULTS,
    LADDERS,
    MAX_METHODS,
    SLIDERS,
    SPACES,
    TABS,
    Setup,
)

if TYPE_CHECKING:
    from ..compute.queries import Query
    from ..compute.workspace import Workspace

MODEL_INPUTS = ("workspace", "methods", *LADDERS)
RESULT_INPUTS = (*MODEL_INPUTS, "item", "upload")
_OF_A_SETUP = ["data", "descriptor", "methods", *LADDERS, "seeds"]
IN_URL = [*_OF_A_SETUP, "axis", "space", "show_base", "pictures", "large", "item", "tab", "dark"]
IN_URL += ["tour", "pinned"]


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
    pictures = param.Boolean(False, doc="Whether the maps show pictures in place of points.")
    large = param.Boolean(False, doc="Whether the results are large, with their names.")
    item: Any = param.Integer(None, bounds=(0, None), doc="None stands for the typical query.")
    seeds: Any = param.Selector(objects=[2, 3, 5], default=3)
    tab: Any = param.Selector(objects=list(TABS))
    dark: Any = param.Selector(objects=[None, False, True], doc="None follows the system.")
    tour: Any = param.Integer(None, bounds=(1, None), doc="The step of the tour, if one is on.")
    pinned: Any = param.Parameter(doc="The Setup that Compare shows beside the current one.")

    workspace: Any = param.Parameter(doc="None while the data or the methods are loading.")
    upload: Any = param.Parameter(doc="A Query from a picture, which takes the item's place.")
    message = param.String("")
    results_shown = param.Event(doc="Curves and maps wait for this, to leave the results the CPU.")

    def __init__(self, catalog: Catalog, url: Mapping[str, str]) -> None:
        super().__init__()
        self.catalog = catalog
        self.param.data.objects = list(catalog.descriptors)
        self.data = catalog.first
        url = {**catalog.own.start, **url}
        for name in IN_URL:
            with suppress(KeyError, ValueError):  # a mistyped link still opens
                setattr(self, name, self._parse(name, url[name]))
        self._entered = self.data

    @param.depends("data", watch=True)
    def _offer_descriptors(self) -> None:
        self.param.descriptor.objects = offered = self.catalog.descriptors[self.data]
        self.descriptor = offered[0]  # another could take minutes on this data

    def enter(self, workspace: Workspace, upload: Query | None) -> None:
        """Show a workspace, moving the settings to values that it allows."""
        from ..compute.workspace import known_methods

        stays, self._entered = self.item is not None and self.data == self._entered, self.data
        self.param.update(
            workspace=workspace,
            upload=upload,
            item=self.item % workspace.n_items if stays else None,
            methods=known_methods(self.methods),
            **workspace.allowed(self.settings()),
        )

    def choose(self, item: int) -> None:
        """Make an item the query."""
        self.param.update(
            item=item % self.workspace.n_items if self.workspace else item, upload=None
        )

    def next_query(self, *_: object) -> None:
        """Go on to the next held-out query; they are in a seeded, random order."""
        item = 0 if self.item is None else self.item + 1
        self.choose(item % self.workspace.n_queries if self.workspace else item)

    def ladder(self, name: str) -> tuple[float, ...]:
        """Return a slider's values: those that the data allows, once it has loaded."""
        return self.workspace.ladder(name) if self.workspace else LADDERS[name]

    def settings(self) -> dict[str, Any]:
        """Return the sliders' values."""
        return {name: getattr(self, name) for name in LADDERS}

    def setup(self) -> Setup:
        """Return what a comparison of the chosen methods follows from."""
        return Setup(self.data, self.descriptor, list(self.methods), self.settings(), self.seeds)

    async def query(self, request: Request, if_slow: Any = None) -> Query:
        """Return the visitor's picture, or else the chosen item, or else the typical one."""
        from ..compute.queries import item_query, typical_item

        if self.upload is None and self.item is None:
            item = await request.now(typical_item, self.workspace, if_slow=if_slow)
            with param.discard_events(self):  # it is the same query, so no view need start again
                self.item = item
        return self.upload or item_query(self.workspace, self.item)

    def to_url(self) -> dict[str, str]:
        """Return the settings as query parameters."""
        return _as_text({name: getattr(self, name) for name in IN_URL})

    def _parse(self, name: str, text: str) -> Any:
        if name == "methods":
            return list(dict.fromkeys(filter(None, text.split(","))))[:MAX_METHODS]
        if name in ("item", "tour"):
            return int(text)
        if name == "pinned":
            given = {key: value for key, value in parse_qsl(text, True) if key in _OF_A_SETUP}
            setup = State(self.catalog, given).setup()
            if (setup.data, setup.descriptor) != (given["data"], given["descriptor"]):
                raise ValueError("This server does not offer the pinned run's data.")
            return setup
        options = getattr(self.param[name], "objects", [False, True])
        return {str(option): option for option in options}[text]


def _as_text(values: Mapping[str, Any]) -> dict[str, str]:
    def text(value: Any) -> str:
        if isinstance(value, Setup):
            return urlencode(_as_text(value._asdict() | {"settings": None} | value.settings))
        return ",".join(value) if isinstance(value, list) else str(value)

    return {name: text(value) for name, value in values.items() if value is not None}
