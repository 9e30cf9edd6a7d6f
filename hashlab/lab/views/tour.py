"""A guided tour. Its sentences hold on any data, as it runs on the visitor's own."""

from collections.abc import Container
from typing import Any, NamedTuple

from ..browser.components import Html
from ..compute.settings import DEFAULT_METHODS, DEFAULTS
from .state import State


class Step(NamedTuple):
    """Two sentences on what to notice, and the settings that differ from a fresh page's."""

    title: str
    text: str
    settings: dict[str, Any]
    is_of_sliders: bool = False  # a small screen scrolls to them, and otherwise to the tab


_FRESH = DEFAULTS | {"methods": DEFAULT_METHODS, "tab": "Explore", "axis": "n_bits"}
_FRESH |= {"space": "Gemb space", "show_base": False, "large": False}
STEPS = (
    Step(
        "Search by bits",
        "Each method gives the query a code of 32 bits, drawn under its name, and lists the items "
        "whose codes differ in the fewest bits. Compare their results with those of exact search, "
        "which has to keep every item's whole vector.",
        {"methods": ["ITQ", "LSH"], "space": "Hamming codes"},
    ),
    Step(
        "Too few bits",
        "With 8 bits there are only 256 codes, so many results tie at the same distance. The "
        "curves show what longer codes gain, and how far each method is above chance.",
        {"methods": ["ITQ", "LSH"], "space": "Hamming codes", "n_bits": 8},
    ),
    Step(
        "Cuts, random and learnt",
        "Each bit is a cut through the items: LSH draws its cuts at random, and ITQ turns its own "
        "until they pass between the items. Press “Play ITQ” and watch the loss fall.",
        {"methods": ["ITQ", "LSH"], "tab": "How it works"},
    ),
    Step(
        "IMH's base points",
        "With k = 1, each item takes the code of its nearest base point (the crosses on the maps), "
        "so IMH has at most m distinct codes. Raise k to blend several base points into each code, "
        "and see on the curve what that does to mAP.",
        {"n_neighbors": 1, "axis": "n_neighbors", "space": "IMH embedding", "show_base": True},
        is_of_sliders=True,
    ),
    Step(
        "Gemb's Gaussians",
        "Gemb describes each item by the Gaussians that claim it, and with N = 4 its map has only "
        "a few groups, in which the classes mix. Raise N, and see them split while ITQ on its own "
        "stays level.",
        {"methods": ["Gemb + ITQ", "ITQ"], "n_gaussians": 4, "axis": "n_gaussians"},
        is_of_sliders=True,
    ),
    Step(
        "Is the difference real?",
        "Each seed draws new queries and new fits, and ± is the spread over the seeds. Trust a gap "
        "between two methods only where it is well above that spread.",
        {"tab": "Compare"},
    ),
)


class Tour:
    """The bar that tells the current step. Ending the tour brings the visitor's settings back."""

    def __init__(self, state: State, given: Container[str] = ()) -> None:
        self.state, self.bar = state, Html()
        self._before = _FRESH  # for a tour that a link began
        self.above_sliders, self.above_tab = (Html(css_classes=["unseen"]) for _ in range(2))
        self.bar.param.watch(lambda event: self.go(int(event.new)), "pressed")
        state.param.watch(self._show, "tour")
        if 1 <= (state.tour or 0) <= len(STEPS):  # a link to a step need name nothing else
            own = STEPS[state.tour - 1].settings
            state.param.update({name: value for name, value in own.items() if name not in given})
        self._show()

    def go(self, number: int) -> None:
        """Go to a step, counted from 1. Any other number ends the tour."""
        state, is_step = self.state, 1 <= number <= len(STEPS)
        if state.tour is None:
            self._before = {name: getattr(state, name) for name in _FRESH}
        wanted = _FRESH | STEPS[number - 1].settings if is_step else self._before
        if state.workspace:
            wanted = wanted | state.workspace.allowed(
                {n: wanted[n] for n in DEFAULTS if n in wanted}
            )
        state.param.update(wanted, tour=number if is_step else None)
        if is_step:
            (self.above_sliders if STEPS[number - 1].is_of_sliders else self.above_tab).reveal()

    def _show(self, *_: object) -> None:
        if not 1 <= (number := self.state.tour or 0) <= len(STEPS):
            self.bar.html = ""
            return
        step, is_last = STEPS[number - 1], number == len(STEPS)
        moves = {"Finish" if is_last else "Next": number + 1}
        moves |= {"Back": number - 1} if number > 1 else {}
        moves |= {} if is_last else {"End the tour": 0}
        buttons = (
            f'<button class="plain" data-key="{to}" data-repeats>{n}</button>'
            for n, to in moves.items()
        )
        self.bar.html = (
            f'<aside class="notice" aria-label="Tour"><p role="status">'
            f"<b>{number} of {len(STEPS)}: "
            f"{step.title}</b><br>{step.text}</p>{''.join(buttons)}</aside>"
        )
