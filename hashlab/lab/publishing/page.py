"""Writing the published page: Explore's own boxes and components, and the tables behind them."""

import base64
import gzip
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from markupsafe import escape
from plotly.offline import get_plotlyjs

from ..._runtime.outputs import check_report_path, write_report
from ...data.datasets import DEFAULT
from ...methods.registry import full_name
from ...plots.pictures import templates
from ...plots.theme import to_json
from ..browser.components import Component, box, text
from ..browser.scripts import STYLE, renderers, script
from ..compute.catalog import Catalog
from ..compute.queries import typical_item
from ..compute.settings import DEFAULT_METHODS, DESCRIPTORS, MAX_METHODS, SLIDERS
from ..views.controls import primer, select, slider
from ..views.explore import CurvesView, MapView
from ..views.results import ResultsView
from ..views.state import State
from ..views.view import lab_root
from . import tables
from .selection import fitting_sample, without_folders


def publish(
    data: Any = DEFAULT, out: str | Path = "demo.html", methods: Sequence[str] | None = None, *,
    announce: Callable[[str], Any] = lambda _: None, **reading: Any,
) -> Path:  # fmt: skip
    """Write the dashboard's tab Explore as one HTML file that needs no Python and no network.

    The file holds the items' pictures and names. Data that would make it larger than 20 MB, or
    that has over 5,000 items, is sampled.

    Parameters
    ----------
    data : Dataset, name or path, default "mnist-5k"
        Whatever `hashlab serve` takes.
    out : str or Path, default "demo.html"
        It may replace a page that hashlab wrote, and no other file.
    methods : list of str, optional
        Up to five. By default, those on which the dashboard opens.
    announce : callable, optional
        It is told what was read, and what the file holds.
    **reading
        ``standardize``, and the options of `hashlab.read`, such as ``descriptor`` or ``label``.

    Returns
    -------
    path : Path
    """
    check_report_path(out := Path(out))
    chosen = list(dict.fromkeys(map(full_name, methods or ())))
    if len(chosen) > MAX_METHODS:
        raise ValueError(f"A page shows at most {MAX_METHODS} methods, got {len(chosen)}.")
    source = Catalog(data, **reading).own
    announce(source.summary)
    if not chosen:
        usual = source.start.get("methods", ",".join(DEFAULT_METHODS))
        chosen = list(dict.fromkeys(usual.split(",")))
    kept = without_folders(fitting_sample(source.data, chosen))
    count = f"{len(kept):,} items"
    if len(kept) < source.n_read:
        count = f"a random sample of {len(kept):,} of {source.n_read:,} items"
    catalog = Catalog(kept, standardize=source.standardize)
    write_report(out, _page(catalog, source.start | {"methods": ",".join(chosen)}, count))
    held = "pictures and names" if kept.images is not None else "names"
    announce(
        f"Wrote {out} ({out.stat().st_size / 1e6:.1f} MB). It holds the {held} of {count}, "
        "which anyone who gets the file can see."
    )
    return out


def _page(catalog: Catalog, start: dict[str, str], count: str) -> str:
    workspace = catalog.workspace()

    def fresh_state() -> State:
        state = State(catalog, start)
        state.param.space.objects = [tables.SPACE]
        state.enter(workspace, None)
        return state

    def drawn(kind: Any, **options: Any) -> Any:
        # With a state of its own, one view does not set the others going.
        (view := kind(fresh_state(), **options)).job.finish()
        if view.state.message:
            raise ValueError(view.state.message)
        return view

    state = fresh_state()
    results, curves = drawn(ResultsView), drawn(CurvesView)
    maps = [drawn(MapView, fixed=True), drawn(MapView, fixed=False)]
    results.draw.visible = results.upload.visible = False  # a new picture needs the models
    dials = [slider(state, name) for name in SLIDERS]
    for dial in dials:
        dial.live = True
    about = text(f"Learning to hash, on {escape(catalog.first)}: {count}.", "lead about")
    header = box(
        "row header", text("<h1>hashlab</h1>", "brand"), about, select(state, "dark", "Theme")
    )
    overview = box("columns fills overview", curves.layout, *(view.layout for view in maps))
    body = box("body", box("stack fills", overview, results.layout))
    layout = lab_root(box("frame", header, box("card sidebar", *dials, primer()), body))

    modules: dict[str, str] = {}
    runs, codes = tables.run_tables(workspace, state.methods)
    content = tables.result_tables(workspace, state.methods) | {
        "layout": _tree(layout, modules),
        "first": typical_item(workspace),
        "runs": list(runs.items()),
        "curves": tables.curve_figures(workspace, state.methods),
        "maps": [
            tables.map_tables(workspace, state.methods, s) for s in (DESCRIPTORS, tables.SPACE)
        ],
        "mapped": maps[0].figure.items,
    }
    packed = {
        "tables": to_json(content).encode(),
        "codes": codes,
        "plotly": get_plotlyjs().encode(),
    }
    constants = f"const STYLE = {json.dumps(STYLE)}, RENDERERS = {renderers(modules)}"
    return templates.get_template("published.html").render(
        name=catalog.first,
        packed={n: base64.b64encode(gzip.compress(part, 6)).decode() for n, part in packed.items()},
        program=f"{constants};\n{script('mount', 'lookup', 'published')}",
    )


def _tree(part: Any, modules: dict[str, str]) -> dict[str, Any]:
    """Describe a box or a component for mount.js, and add its script to `modules`."""
    if not isinstance(part, Component):
        children = [_tree(child, modules) for child in part.objects if child.visible]
        return {"classes": part.css_classes, "children": children}
    modules[kind := type(part).__name__] = str(part._esm)
    own = set(part.param) - set(Component.param) - {"drawing", "items"}  # those are looked up
    values = {name: getattr(part, name) for name in sorted(own)}
    return {"classes": part.css_classes, "kind": kind, "values": values | {"busy": False}}
