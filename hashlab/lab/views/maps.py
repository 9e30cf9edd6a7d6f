"""Maps of the items. Clicking a point makes it the query."""

from typing import Any

import panel as pn

from ... import plots
from ...plots.pictures import render_strips, tile_of
from ..components import Figure, card, label, row, styled, text
from ..jobs import Request
from ..spaces import DESCRIPTORS, base_features, mapped_labels, mapped_rows, space_of
from ..state import State
from ..workspace import Query, Workspace
from .view import View

_MARKED_RESULTS = 10


class MapView(View):
    """The map of the descriptors if `fixed`, else that of the space which the visitor chooses."""

    tab = "Explore"
    inputs = ("results_shown", "space", "show_base")

    def __init__(self, state: State, fixed: bool) -> None:
        super().__init__(state)
        self.fixed = fixed
        self._drawn_for: Any = None
        name = "descriptor-map" if fixed else "space-map"
        self.figure, self._note = (
            Figure(css_classes=["map", name], pickable=True),
            text("Drawing the map…"),
        )
        self.figure.on_msg(lambda event: self._pick(**event.data))
        if fixed:
            overlay = styled(
                pn.widgets.Checkbox, state.param.show_base, label="Base points", align="center"
            )
            header = row(text("Descriptors", "heading"), overlay, height=26)
        else:
            space = styled(pn.widgets.Select, state.param.space, label="", width=140)
            header = row(label("Map of the"), space)
        self.layout = card(header, self.figure, self._note)

    async def refresh(self, request: Request) -> None:
        state, workspace = self.state, self.state.workspace
        name, settings = DESCRIPTORS if self.fixed else state.space, state.settings()
        methods = [method for method in state.methods if workspace.known_run(method, settings)]
        self._note.html = "Drawing the map…"
        spec = await request.later(
            _draw, workspace, name, methods, settings, state.query(), state.show_base
        )
        self.figure.draw(spec)
        self._drawn_for = workspace
        shown, total = len(mapped_rows(workspace)), len(workspace.split.database)
        if self.fixed:
            sample = f"{shown:,} of {total:,}" if shown < total else f"all {total:,}"
            self._note.html = f"t-SNE of {sample} items. Click one."
        elif name == "Hamming codes":
            self._note.html = f"The codes of {(methods or ['ITQ'])[0]}."
        else:
            self._note.html = "☆ query; outlined: each top 10."

    def _pick(self, kind: str, point: int) -> None:
        workspace = self.state.workspace
        if self._drawn_for is not workspace:
            return
        row, database = int(mapped_rows(workspace)[point]), workspace.split.database
        if kind == "click":
            self.state.choose(workspace.n_queries + row)
        else:
            self.figure.tip = str(
                render_strips([], tile_of(database, row, database.label_name(row)))
            )


def _draw(
    workspace: Workspace, name: str, methods: list[str], settings: dict[str, Any], query: Query,
    show_base: bool,
) -> dict[str, Any]:  # fmt: skip
    space, marks = space_of(workspace, name, (methods or ["ITQ"])[0], settings), {}
    for method in methods:
        _, rows = workspace.search(workspace.run(method, settings), query, _MARKED_RESULTS)
        marks[method] = space.place(workspace.split.database.features[rows])
    spec = plots.scatter_map.spec(
        space.map.points,
        mapped_labels(workspace),
        marks=marks,
        query=space.place(query.data.features),
        base=space.place(base_features(workspace, settings)) if show_base else None,
    )
    spec["layout"]["uirevision"] = f"{id(workspace)} {name}"
    return spec
