"""The sidebar."""

from typing import Any

import panel as pn

from ..plots.pictures import templates
from ..plots.theme import TITLES
from .components import Html, Slider, card, styled, text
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


def slider(state: State, name: str) -> Slider:
    """Return a slider that is tied to one of the state's settings."""
    widget = Slider(
        label=TITLES[name], help=_HELP[name], options=list(LADDERS[name]),
        value=getattr(state, name), sizing_mode="stretch_width", margin=0,
    )  # fmt: skip

    def follow(*_: object) -> None:
        widget.param.update(
            options=list(state.workspace.ladder(name) if state.workspace else LADDERS[name]),
            value=getattr(state, name),
            unused=name in SLIDERS and state.workspace is not None and not is_used(),
        )

    def is_used() -> bool:
        from .menu import settings_of

        return any(name in settings_of(method, state.settings()) for method in state.methods)

    def lead(event: Any) -> None:
        if event.new in widget.options:
            setattr(state, name, event.new)

    state.param.watch(follow, [name, "workspace", "methods"])
    widget.param.watch(lead, "value")
    follow()
    return widget


def method_chips(state: State) -> Html:
    """Return the chosen methods, and a menu of the others. Pressing one removes or adds it."""
    chips = Html(sizing_mode="stretch_width", margin=0)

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

    def choice(name: str, label: str, help: str) -> pn.Column:
        control = styled(
            pn.widgets.Select, state.param[name], label=label, sizing_mode="stretch_width"
        )
        return pn.Column(control, text(help), sizing_mode="stretch_width")

    return card(
        *(slider(state, name) for name in SLIDERS),
        method_chips(state),
        choice("data", "Data set", "The items to hash and search."),
        choice("descriptor", "Descriptor", "How a picture becomes a vector."),
        text(_PRIMER),
        sizing_mode="stretch_height",
        width=264,
        styles={"gap": "clamp(8px, 2vh, 22px)", "padding-top": "12px", "overflow-y": "auto"},
    )


def method_choice(state: State) -> Any:
    """Return a menu of the chosen methods."""
    menu = styled(pn.widgets.Select, options=list(state.methods) or ["ITQ"], width=170)
    state.param.watch(lambda event: setattr(menu, "options", list(event.new) or ["ITQ"]), "methods")
    return menu
