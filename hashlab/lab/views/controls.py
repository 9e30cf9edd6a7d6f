"""The sidebar."""

from collections.abc import Callable
from typing import Any

import panel as pn

from ...plots.pictures import templates
from ...plots.theme import TITLES
from ..browser.components import Html, Slider, card, menu, text
from ..browser.scripts import STYLE
from ..compute.settings import MAX_METHODS, SLIDERS
from .state import State

_HELP = {
    "n_base": "How many base points IMH embeds.",
    "n_neighbors": "How many of them place each item.",
    "n_gaussians": "How many Gaussians Gemb fits.",
    "n_bits": "How many bits each item gets.",
    "alpha": "Lower values lift the small posteriors.",
    "data": "The items to hash and search.",
    "descriptor": "How a picture becomes a vector.",
}
_PRIMER = (
    '<p class="primer">Each method turns an item into a short <b>binary code</b>, and a search '
    "ranks by the number of bits that differ. Point at a result to see which. <b>mAP</b> is 1 if "
    "all relevant items come before the others.</p>"
)


def _tie(widget: Any, state: State, name: str, options: Callable[[], Any], *causes: str) -> Any:
    """Keep a widget and a setting equal. Its `options` change with the settings in `causes`."""

    def follow(*_: object) -> None:
        widget.param.update(options=options(), value=getattr(state, name))

    def lead(event: Any) -> None:
        offered = options()  # a browser may send anything
        if event.new in (offered.values() if isinstance(offered, dict) else offered):
            setattr(state, name, event.new)

    follow()
    state.param.watch(follow, [name, *causes])
    widget.param.watch(lead, "value")
    return widget


def slider(state: State, name: str) -> Slider:
    """Return a slider that is tied to one of the state's settings."""
    widget = Slider(label=TITLES[name], help=_HELP[name], sizing_mode="stretch_width")

    def mark_unused(*_: object) -> None:
        explained = state.tab == "How it works"  # always shows IMH and Gemb
        if state.workspace is None or explained or name not in SLIDERS:
            widget.unused = False
        else:
            from ..compute.workspace import settings_of

            widget.unused = all(name not in settings_of(m, state.settings()) for m in state.methods)

    state.param.watch(mark_unused, ["workspace", "methods", "tab"])
    mark_unused()
    return _tie(widget, state, name, lambda: list(state.ladder(name)), "workspace")


def select(state: State, name: str, label: str, **look: Any) -> pn.widgets.Select:
    """Return a menu that is tied to one of the state's settings."""

    def options() -> dict[str, Any]:
        values = state.param[name].objects
        return {TITLES[value] if name == "axis" else str(value): value for value in values}

    return _tie(menu(label, **look), state, name, options, "data")  # which has its descriptors


def checkbox(state: State, name: str, label: str) -> pn.widgets.CheckBoxGroup:
    """Return a checkbox that is tied to a setting. Only in a group has Panel's a spoken name."""
    ticked = [label] * getattr(state, name)
    box = pn.widgets.CheckBoxGroup(options=[label], value=ticked, stylesheets=[STYLE], margin=0)
    state.param.watch(lambda event: setattr(box, "value", [label] * event.new), name)
    box.param.watch(lambda event: setattr(state, name, bool(event.new)), "value")
    return box


def method_chips(state: State) -> Html:
    """Return the chosen methods, and a menu of the others. Pressing one removes or adds it."""
    chips = Html(sizing_mode="stretch_width", min_height=80)

    def follow(*_: object) -> None:
        if state.workspace:
            from ...methods.registry import METHODS

            chips.html = templates.get_template("methods.html").render(
                chosen=state.methods, methods=METHODS, full=len(state.methods) >= MAX_METHODS
            )

    def lead(event: Any) -> None:
        if event.new in state.methods:
            state.methods = [name for name in state.methods if name != event.new]
        elif state.workspace:
            state.methods = state.workspace.known_methods([*state.methods, event.new])[:MAX_METHODS]

    state.param.watch(follow, ["methods", "workspace"])
    chips.param.watch(lead, "pressed")
    follow()
    return chips


def sidebar(state: State) -> pn.Column:
    """Return the choice of data and methods, and the four sliders."""
    wide = {"sizing_mode": "stretch_width"}
    menus = [
        pn.Column(select(state, name, label, inline=False, **wide), text(_HELP[name]), **wide)
        for name, label in {"data": "Data set", "descriptor": "Descriptor"}.items()
    ]
    return card(
        *(slider(state, name) for name in SLIDERS),
        method_chips(state),
        *menus,
        text(_PRIMER),
        sizing_mode="stretch_height",
        width=264,
        styles={"gap": "clamp(8px, 2vh, 22px)", "padding-top": "12px", "overflow-y": "auto"},
    )
