"""The figures of the tab Explore: curves of mAP, and maps of the items."""

from typing import Any

from markupsafe import escape

from ...plots.pictures import templates
from ..browser.components import Figure, MapFigure, box, text
from ..compute.jobs import Request
from ..compute.settings import DEFAULT_METHODS, DESCRIPTORS
from .controls import checkbox, only_with_pictures, select
from .state import MODEL_INPUTS, RESULT_INPUTS, State
from .view import View

_CURVES_HINT = "Higher is better. A click moves the slider."


class CurvesView(View):
    """A line a method. Points appear as they are computed; clicking one moves the slider there."""

    inputs = (*MODEL_INPUTS, "axis")
    follows_results = True

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.figure, self._legend = Figure("curves"), text("", "")
        self.figure.on_msg(lambda event: self._pick(event.data))
        header = box("row", select(state, "axis", "mAP against"))
        self.layout = box("card", header, self._legend, self.figure, self._note)
        self.panes = [self.figure]

    async def refresh(self, request: Request) -> None:
        from ...experiments.references import EXACT
        from .presenters import growing_curves

        state = self.state
        hint = _CURVES_HINT if state.methods else "Add a method to see its curve."
        shown = state.workspace, state.methods, state.settings(), state.axis
        # Plotly's own legend would take its room from the curves.
        legend = templates.get_template("legend.html").render(methods=state.methods, exact=EXACT)
        async for _, spec, waiting in growing_curves(request, *shown):
            self.figure.draw(spec | {"layout": spec["layout"] | {"showlegend": False}})
            self._note.html = f"Computing {waiting} more…" if waiting else hint
            self._legend.html = legend

    def _pick(self, value: float) -> None:
        ladder = self.state.ladder(self.state.axis)
        if value in ladder:
            setattr(self.state, self.state.axis, ladder[ladder.index(value)])


class MapView(View):
    """The map of the descriptors if `fixed`, else that of the space which the visitor chooses."""

    inputs = (*RESULT_INPUTS, "space", "show_base")
    follows_results = True

    def __init__(self, state: State, fixed: bool) -> None:
        super().__init__(state)
        self.fixed = fixed
        self._drawn_for: Any = None
        self.figure = MapFigure("map descriptor-map" if fixed else "map space-map")
        self.figure.on_msg(lambda event: self._pick(event.data))
        self.figure.pictures = state.pictures
        state.param.watch(lambda event: setattr(self.figure, "pictures", event.new), "pictures")
        if fixed:
            header = [
                text("Map of the items", "heading fills"),
                only_with_pictures(state, checkbox(state, "pictures", "Pictures")),
            ]
            footer = box("row", self._note, checkbox(state, "show_base", "Base points"))
            self._note.css_classes = ["note", "fills"]
        else:
            has_choice, footer = len(state.param.space.objects) > 1, box("row", self._note)
            header = [
                select(state, "space", "Map of the")
                if has_choice
                else text(f"Map of the {state.space}", "heading")
            ]
        self.layout = box("card", box("row", *header), self.figure, footer)
        self.panes = [self.figure]

    async def refresh(self, request: Request) -> None:
        from .map_presenters import live_map, mapped_items

        state, workspace = self.state, self.state.workspace
        name, settings = DESCRIPTORS if self.fixed else state.space, state.settings()
        self._note.html = "Drawing the map…"
        shown = state.methods, settings, await state.query(request), state.show_base
        spec = await request.later(live_map, workspace, name, *shown)
        count, total = len(spec["data"][0]["x"]), len(workspace.split.database)
        if self.fixed:
            note = (
                f"t-SNE of {count:,} of {total:,}." if count < total else f"t-SNE of all {total:,}."
            )
        elif name == "Hamming codes":
            running = await request.later(workspace.runs, state.methods, settings)
            note = f"t-SNE of the codes of {escape(next(iter(running or DEFAULT_METHODS)))}."
        else:
            note = "The query ☆ and each method's top 10."
        self.figure.draw(spec)
        self._note.html, self._drawn_for = note, workspace
        async for items in mapped_items(request, workspace):
            self.figure.items = items

    def _pick(self, item: int) -> None:
        if self.state.workspace is not None and self.state.workspace is self._drawn_for:
            self.state.choose(item)
