"""The sidebar."""

from typing import Any

import panel as pn

from ..plots.pictures import templates
from ..plots.theme import TITLES
from .components import Checkbox, Html, Select, Slider, card, text
from .settings import LADDERS, MAX_METHODS, SLIDERS
from .state import State

_HELP = {
    "n_base": "How many base points IMH embeds.",
    "n_neighbors": "How many of them place each item.",
    "n_gaussians": "How many Gaussians Gemb fits.",
    "n_bits": "How many bits each item gets.",
    "alpha": "Lower values lift the small posteriors.",
}
_PRIMER = (
    '<p class="primer">Each method turns an item into a short <b>binary code</b>, and a search '
    "ranks by the number of bits that differ. Point at a result to see which. <b>mAP</b> is 1 if "
    "all relevant items come before the others.</p>"
)


def _let_lead(widget: Slider | Select, state: State, name: str) -> None:
    """Pass a widget's choices on to the state; a browser may send what was never offered."""

    def lead(event: Any) -> None:
        if event.new in widget.options:
            setattr(state, name, event.new)

    widget.param.watch(lead, "value")


def slider(state: State, name: str) -> Slider:
    """Return a slider that is tied to one of the state's settings."""
    widget = Slider(
        label=TITLES[name], help=_HELP[name], options=list(LADDERS[name]),
        value=getattr(state, name), sizing_mode="stretch_width",
    )  # fmt: skip

    def follow(*_: object) -> None:
        widget.param.update(
            options=list(state.ladder(name)),
            value=getattr(state, name),
            unused=state.workspace is not None and not is_used(),
        )

    def is_used() -> bool:
        from .menu import settings_of

        explained = state.tab == "How it works"  # always shows IMH and Gemb
        return (
            explained
            or name not in SLIDERS
            or any(name in settings_of(method, state.settings()) for method in state.methods)
        )

    state.param.watch(follow, [name, "workspace", "methods", "tab"])
    _let_lead(widget, state, name)
    follow()
    return widget


def select(state: State, name: str, label: str, **more: Any) -> Select:
    """Return a menu that is tied to one of the state's settings."""
    widget = Select(label=label, **more)

    def follow(*_: object) -> None:
        widget.param.update(options=list(state.param[name].objects), value=getattr(state, name))

    follow()
    state.param.watch(follow, [name, "data"])  # the descriptors on offer depend on the data
    _let_lead(widget, state, name)
    return widget


def checkbox(state: State, name: str, label: str) -> Checkbox:
    """Return a checkbox that is tied to one of the state's settings."""
    widget = Checkbox(label=label, value=getattr(state, name))
    state.param.watch(lambda event: setattr(widget, "value", event.new), name)
    widget.param.watch(lambda event: setattr(state, name, event.new), "value")
    return widget


def method_chips(state: State) -> Html:
    """Return the chosen methods, and a menu of the others. Pressing one removes or adds it."""
    chips = Html(sizing_mode="stretch_width")

    def offered() -> dict[str, dict[str, str]]:
        from .menu import families

        return families()

    def follow(*_: object) -> None:
        chips.html = templates.get_template("methods.html").render(
            chosen=state.methods,
            families=offered() if state.workspace else {},
            full=len(state.methods) >= MAX_METHODS,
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
    return card(
        *(slider(state, name) for name in SLIDERS),
        method_chips(state),
        select(state, "data", "Data set", help="The items to hash and search.", **wide),
        select(state, "descriptor", "Descriptor", help="How a picture becomes a vector.", **wide),
        text(_PRIMER),
        sizing_mode="stretch_height",
        width=264,
        styles={"gap": "clamp(8px, 2vh, 22px)", "padding-top": "12px", "overflow-y": "auto"},
    )


def method_choice(state: State) -> Select:
    """Return a menu of the chosen methods."""
    menu = Select(label="Method")

    def follow(*_: object) -> None:
        menu.offer(list(state.methods) or ["ITQ"])

    state.param.watch(follow, "methods")
    follow()
    return menu
