"""Fitting, while nobody is waiting, what the next move of a slider may ask for."""

import time
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from .jobs import Job, Request
from .settings import SLIDERS
from .state import MODEL_INPUTS, State

if TYPE_CHECKING:
    from .workspace import Workspace

# For each setting that a visitor stays at; large data must not keep a laptop busy for minutes.
BUDGET_SECONDS = 20


def one_move_away(workspace: "Workspace", settings: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return the settings that one slider can reach, the shortest moves first."""
    moves = [
        (abs(place - ladder.index(settings[name])), name, value)
        for name in SLIDERS
        for ladder in [workspace.ladder(name)]
        for place, value in enumerate(ladder)
        if value != settings[name]
    ]
    moves.sort(key=lambda move: move[0])
    return [{**settings, name: value} for _, name, value in moves]


def look_ahead(state: State) -> Job:
    """Return a job that starts whenever the results are on screen."""

    async def work(request: Request) -> None:
        workspace, methods, spent = state.workspace, list(state.methods), 0.0

        def fit(settings: dict[str, Any]) -> float:
            start = time.monotonic()
            for method in methods:
                with suppress(ValueError):  # shown if the visitor does go there
                    workspace.run(method, settings)
            return time.monotonic() - start

        for settings in one_move_away(workspace, state.settings()):
            if spent < BUDGET_SECONDS:
                spent += await request.when_idle(fit, settings)

    job = Job(work, on_error=lambda _: None)
    state.param.watch(job.cancel, [*MODEL_INPUTS, "tab"])
    state.param.watch(job.start, "results_shown")
    return job
