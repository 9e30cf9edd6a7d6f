"""The files that the dashboard gives out. Each function returns a name and the content."""

import io
import re
from contextlib import suppress
from typing import Any

import pandas as pd

from ... import plots
from ..._runtime.outputs import to_csv
from ...experiments.references import EXACT
from ...index.saving import write
from ...methods.registry import is_supervised, make_model
from ...plots.report import Section, render_report, rounded
from ...plots.theme import Spec
from ..compute.jobs import Request
from ..compute.settings import DESCRIPTORS, LADDERS, LETTERS
from ..compute.workspace import settings_of
from .compare import on_screen
from .map_presenters import map_spec
from .presenters import growing_curves
from .state import State


async def model_file(request: Request, state: State, method: str) -> tuple[str, bytes]:
    """Return a method's fitted model, as `hl.save` writes it."""
    run = await request.now(state.workspace.run, method, state.settings())
    await request.now(write, run.model, file := io.BytesIO())
    return _name(state, [method], "model.hashlab"), file.getvalue()


def table_file(state: State, comparison: pd.DataFrame) -> tuple[str, bytes]:
    """Return Compare's table as CSV, with a column for each setting too."""
    table, last = rounded(on_screen(comparison)), ["error", "protocol"]
    # A spreadsheet may guess the wrong encoding for a Greek letter.
    table["settings"] = table["settings"].str.replace(LETTERS["alpha"], "alpha")
    settings = comparison.filter(list(LADDERS)).convert_dtypes()
    table = table.drop(columns=last).join([settings, rounded(comparison[["chance"]]), table[last]])
    return _name(state, state.methods, f"{state.seeds}seeds-comparison.csv"), to_csv(table).encode()


async def figures_file(
    request: Request, state: State, comparison: pd.DataFrame, its_figures: dict[str, Spec]
) -> tuple[str, bytes]:
    """Return one page with the tabs Explore and Compare."""
    sections = await _explored(request, state)
    sections.append(Section("Comparison", "", its_figures, on_screen(comparison)))
    page = await request.now(render_report, "hashlab", "Saved from the dashboard.", sections)
    return _name(state, state.methods, "figures.html"), page.encode()


def _name(state: State, methods: list[str], end: str) -> str:
    """Name a file after its data, its methods and their code length."""
    parts = state.workspace.split.protocol_record.data[:60], "-".join(methods)[:100]
    plain = (re.sub(r"[^\w+]+", "-", part.replace(" + ", "+")).strip("-") for part in parts)
    return "_".join([*plain, f"{state.n_bits}bits", end])


async def _explored(request: Request, state: State) -> list[Section]:
    """Return Explore's scores, curves and maps."""
    workspace, settings, methods = state.workspace, state.settings(), list(state.methods)
    protocol = workspace.split.protocol_record.for_map

    def score(method: str) -> dict[str, Any]:
        row = {"method": method, **settings_of(method, settings)}
        try:
            scores = workspace.run(method, settings).scores
        except ValueError as error:
            return row | {"error": str(error)}
        return row | {"map": scores.map, "n_distinct": scores.n_distinct}

    rows = [await request.later(score, method) for method in methods]
    rows.append({"method": EXACT, "map": await request.later(workspace.exact_map)})
    scores = pd.DataFrame(rows, columns=["method", *LADDERS, "map", "n_distinct", "error"])
    drafts = growing_curves(request, workspace, methods, settings, state.axis)
    curves = [table async for table, _, _ in drafts][-1]
    marks = {"mark": settings[state.axis], "chance": workspace.chance()}
    maps, shown = {}, (methods, settings, await state.query(request), state.show_base)
    for name in (DESCRIPTORS, state.space):
        with suppress(ValueError):  # the method behind a space may be unable to run
            maps[name] = await request.later(map_spec, workspace, name, *shown)
            maps[name]["layout"]["showlegend"] = True
    taught = ", ".join(method for method in methods if is_supervised(make_model(method)))
    caveat = f"These saw the labels of the items that they search: {taught}." * bool(taught)
    figure = plots.curves.spec(curves, state.axis, **marks)
    return [
        Section("Scores", caveat, table=scores.assign(protocol=protocol)),
        Section("Curves", caveat, {"mAP": figure}, curves.assign(protocol=protocol)),
        Section("Maps", "", maps),
    ]
