"""Controls that are tied to the state, and the sidebar."""

from collections.abc import Callable
from typing import Any

import panel as pn

from ...plots.pictures import templates
from ...plots.theme import TITLES
from ..browser.components import Checkbox, Html, Menu, Slider, box, text
from ..compute.catalog import AS_GIVEN
from ..compute.settings import DEFAULT_METHODS, MAX_METHODS, SLIDERS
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
    "Each method turns an item into a short <b>binary code</b>, and a search ranks by the number "
    "of bits that differ. <b>mAP</b> is 1 if all relevant items come before the others. It is "
    "a mean over the queries, and the figure after “here” is this query's own."
)
_OPTION_TITLES = {"axis": TITLES, "dark": {None: "System", False: "Light", True: "Dark"}}


def _tie(widget: Any, state: State, name: str, options: Callable[[], Any], *causes: str) -> Any:
    """Keep a widget and a setting equal. Its `options` change with the settings in `causes`."""

    def follow(*_: object) -> None:
        widget.param.update(options=options(), value=getattr(state, name))

    def lead(event: Any) -> None:
        offered = options()  # a browser may send anything
        if event.new in list(offered.values() if isinstance(offered, dict) else offered):
            setattr(state, name, event.new)

    widget.setting = name
    follow()
    state.param.watch(follow, [name, *causes])
    widget.param.watch(lead, "value")
    return widget


def _sliders_in_use(state: State) -> set[str]:
    """Return the sliders that change something on the tab on show."""
    if state.workspace is None or state.tab == "How it works":
        return set(SLIDERS)
    from ..compute.workspace import settings_of

    used = {name for method in state.methods for name in settings_of(method, state.settings())}
    if state.tab != "Compare":  # the maps, which are among the downloads too
        used |= {"n_base"} if state.show_base else set()
        if state.space == "Gemb space":
            used.add("n_gaussians")
        elif state.space == "IMH embedding" or not state.methods:
            used |= set(settings_of(DEFAULT_METHODS[0], state.settings()))
    return used


def slider(state: State, name: str) -> Slider:
    """Return a slider that is tied to one of the state's settings."""
    widget = Slider(label=TITLES[name], help=_HELP[name])

    def mark_unused(*_: object) -> None:
        widget.unused = name in SLIDERS and name not in _sliders_in_use(state)

    state.param.watch(mark_unused, ["workspace", "methods", "tab", "space", "show_base"])
    mark_unused()
    return _tie(widget, state, name, lambda: list(state.ladder(name)), "workspace")


def select(state: State, name: str, label: str) -> Menu:
    """Return a menu that is tied to a setting. Without a line of help, it is beside its label."""

    def options() -> dict[str, Any]:
        titles: Any = _OPTION_TITLES.get(name, {})
        return {titles.get(value, str(value)): value for value in state.param[name].objects}

    menu = Menu(label=label, help=_HELP.get(name, ""), css_classes=["inline"] * (name not in _HELP))
    return _tie(menu, state, name, options, "data")  # which has its descriptors


def checkbox(state: State, name: str, label: str) -> Checkbox:
    """Return a checkbox that is tied to a setting."""
    return _tie(Checkbox(label=label), state, name, lambda: [False, True])


def only_with_pictures(state: State, control: Any, described: bool = False) -> Any:
    """Hide a control unless the items have pictures and, if `described`, a descriptor of them."""

    def follow(*_: object) -> None:
        data = state.workspace.data if state.workspace else None
        if data is not None:
            control.visible = bool(data.descriptor) if described else data.images is not None

    control.visible = False
    state.param.watch(follow, "workspace")
    follow()
    return control


def method_chips(state: State) -> Html:
    """Return the chosen methods, and a menu of the others. Pressing one removes or adds it."""
    chips = Html(css_classes=["chosen"])

    def follow(*_: object) -> None:
        if state.workspace:
            from ...methods.registry import METHODS

            chips.html = templates.get_template("methods.html").render(
                chosen=state.methods,
                methods=METHODS,
                full=len(state.methods) >= MAX_METHODS,
                labelled=state.workspace.split.train.labels is not None,
            )

    def lead(event: Any) -> None:
        from ..compute.workspace import known_methods

        sign, name = event.new[:1], event.new[1:]
        if sign == "+":
            state.methods = known_methods([*state.methods, name])[:MAX_METHODS]
        else:
            state.methods = [other for other in state.methods if other != name]

    state.param.watch(follow, ["methods", "workspace"])
    chips.param.watch(lead, "pressed")
    follow()
    return chips


def primer() -> Html:
    """Return the few sentences without which the page cannot be read."""
    return text(_PRIMER, "note primer")


def sidebar(state: State) -> pn.Column:
    """Return the four sliders, and the choice of methods and data."""
    descriptor = select(state, "descriptor", "Descriptor")

    def follow(*_: object) -> None:  # it does not wait for the data, which may fail to load
        descriptor.visible = state.descriptor != AS_GIVEN

    state.param.watch(follow, "descriptor")
    follow()
    return box(
        "card sidebar",
        *(slider(state, name) for name in SLIDERS),
        method_chips(state),
        select(state, "data", "Data set"),
        descriptor,
        primer(),
    )
