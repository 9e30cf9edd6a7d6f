"""Writing a published page: its layout, its tables and its scripts, in one file."""

import base64
import gzip
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from plotly.offline import get_plotlyjs

from ..._runtime.outputs import check_report_path, write_report
from ...data.datasets import DEFAULT
from ...data.reading import is_data_set
from ...data.sources import CREDITS
from ...methods.registry import full_name
from ...plots.pictures import templates
from ...plots.theme import to_json
from ..browser.components import Component
from ..browser.scripts import STYLE, renderers, script
from ..compute.catalog import Catalog, load_source
from ..compute.queries import typical_item
from ..compute.settings import DEFAULT_METHODS, DESCRIPTORS, MAX_METHODS
from . import tables
from .layout import SPACE, Explore
from .selection import fitting_sample, n_items, without_folders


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
    methods : str or list of str, optional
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
    names = [methods] if isinstance(methods, str) else methods or ()
    chosen = list(dict.fromkeys(map(full_name, names)))
    if len(chosen) > MAX_METHODS:
        raise ValueError(f"A page shows at most {MAX_METHODS} methods, got {len(chosen)}.")
    source = load_source(data, **reading)
    announce(source.summary)
    if not chosen:
        usual = source.start.get("methods", ",".join(DEFAULT_METHODS))
        chosen = list(dict.fromkeys(usual.split(",")))
    kept = without_folders(fitting_sample(source.data, chosen))
    if n_gone := sum(not Path(path).is_file() for path in getattr(kept.images, "paths", ())):
        raise FileNotFoundError(
            f"{n_gone:,} pictures of {kept.name} are missing from their folder. Bring them back, "
            "or update the index."
        )
    count = f"{n_items(kept):,} items"
    if n_items(kept) < (n_read := n_items(source.data) + source.n_read - len(source.data)):
        count = f"a random sample of {n_items(kept):,} of {n_read:,} items"
    credit = CREDITS.get(data, "") if is_data_set(data) else ""
    catalog, start = Catalog(kept, standardize=source.standardize), {"methods": ",".join(chosen)}
    write_report(out, _page(catalog, source.start | start, count, credit))
    held = "pictures and names" if kept.images is not None else "names"
    announce(
        f"Wrote {out} ({out.stat().st_size / 1e6:.1f} MB). It holds the {held} of {count}, "
        "which anyone who gets the file can see."
    )
    return out


def _page(catalog: Catalog, start: dict[str, str], count: str, credit: str) -> str:
    explore, modules = Explore(catalog, start, count, credit), dict[str, str]()
    workspace, methods = catalog.workspace(), explore.state.methods
    runs, codes = tables.run_tables(workspace, methods)
    content = tables.result_tables(workspace, methods) | {
        "runs": runs,
        "curves": tables.curve_figures(workspace, methods),
        "maps": [tables.map_tables(workspace, methods, space) for space in (DESCRIPTORS, SPACE)],
        "first": typical_item(workspace),
        "mapped": explore.mapped_items,
        "layout": _tree(explore.layout, modules),
    }
    parts = {"tables": to_json(content).encode(), "codes": codes, "plotly": get_plotlyjs().encode()}
    constants = f"const STYLE = {json.dumps(STYLE)}, RENDERERS = {renderers(modules)}"
    return templates.get_template("published.html").render(
        name=catalog.first,
        packed={n: base64.b64encode(gzip.compress(part, 6)).decode() for n, part in parts.items()},
        program=f"{constants};\n{script('mount', 'lookup', 'published')}",
    )


def _tree(part: Any, modules: dict[str, str]) -> dict[str, Any]:
    """Describe a box or a component for mount.js, and add its script to `modules`."""
    if not isinstance(part, Component):
        children = [_tree(child, modules) for child in part.objects if child.visible]
        return {"classes": part.css_classes, "children": children}
    modules[kind := type(part).__name__] = str(part._esm)
    values = {name: getattr(part, name) for name in part.param if name not in Component.param}
    return {"classes": part.css_classes, "kind": kind, "values": values | {"busy": False}}
