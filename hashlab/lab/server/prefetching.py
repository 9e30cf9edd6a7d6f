"""Fitting, while nobody is waiting, what the next move of a slider may ask for."""

import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ..compute.jobs import Job, Request
from ..compute.settings import SLIDERS
from ..views.state import MODEL_INPUTS, State

if TYPE_CHECKING:
    from ..compute.workspace import Workspace

# For each setting that a visitor stays at; large data must not keep a laptop busy for minutes.
BUDGET_SECONDS = 20


def one_move_away(workspace: Workspace, settings: Mapping[str, Any]) -> list[dict[str, Any]]:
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
    spent: list[float] = []

    def fit(workspace: Workspace, methods: list[str], settings: dict[str, Any]) -> None:
        start = time.monotonic()
        try:
            if sum(spent) < BUDGET_SECONDS:
                workspace.runs(methods, settings)
        finally:
            spent.append(time.monotonic() - start)

    async def work(request: Request) -> None:
        workspace, methods = state.workspace, list(state.methods)
        for settings in one_move_away(workspace, state.settings()):
            await request.when_idle(fit, workspace, methods, settings)

    job = Job(work, on_error=lambda _: None)
    state.param.watch(job.cancel, [*MODEL_INPUTS, "tab"])
    state.param.watch(lambda *_: spent.clear(), list(MODEL_INPUTS))
    state.param.watch(job.start, "results_shown")
    return job
