"""The sidebar."""

from typing import Any

import panel as pn

from ..plots.theme import TITLES
from .components import Slider, card, styled, text
from .state import MAX_METHODS, SLIDERS, State
from .workspace import LADDERS, settings_of

_HELP = {
    "n_base": "How many base points IMH embeds.",
    "n_neighbors": "How many of them place each item.",
    "n_gaussians": "How many Gaussians Gemb fits.",
    "n_bits": "How many bits each item gets.",
    "alpha": "Lower values lift the small posteriors.",
}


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
            unused=name in SLIDERS
            and not any(name in settings_of(m, state.settings()) for m in state.methods),
        )

    def lead(event: Any) -> None:
        if event.new in widget.options:
            setattr(state, name, event.new)

    state.param.watch(follow, [name, "workspace", "methods"])
    widget.param.watch(lead, "value")
    follow()
    return widget


def sidebar(state: State) -> pn.Column:
    """Return the choice of data and methods, and the four sliders."""

    def choice(widget: type, name: str, label: str, help: str, **options: Any) -> pn.Column:
        control = styled(
            widget, state.param[name], label=label, sizing_mode="stretch_width", **options
        )
        return pn.Column(control, text(help), sizing_mode="stretch_width")

    return card(
        *(slider(state, name) for name in SLIDERS),
        choice(
            pn.widgets.MultiChoice,
            "methods",
            "Methods",
            "Each gets a curve and a row of results.",
            max_items=MAX_METHODS,
        ),
        choice(pn.widgets.Select, "data", "Data set", "The items to hash and search."),
        choice(pn.widgets.Select, "descriptor", "Descriptor", "How a picture becomes a vector."),
        sizing_mode="stretch_height",
        width=264,
        styles={"gap": "clamp(8px, 2vh, 22px)", "padding-top": "12px", "overflow-y": "auto"},
    )


def method_choice(state: State) -> Any:
    """Return a menu of the chosen methods."""
    menu = styled(pn.widgets.Select, options=list(state.methods) or ["ITQ"], width=170)
    state.param.watch(lambda event: setattr(menu, "options", list(event.new) or ["ITQ"]), "methods")
    return menu
