"""The dashboard's sliders as ipywidgets."""

from functools import partial
from typing import Any

from markupsafe import escape

from ..data.datasets import DEFAULT
from ..evaluation.sweeps import EXACT
from ..methods.registry import full_name
from ..plots import curves
from ..plots.pictures import render_strips
from ..plots.theme import TITLES
from .jobs import Job, Request
from .presenters import curve_tables, query_tile, results_strip
from .settings import DEFAULT_METHODS, DEFAULTS, SLIDERS
from .source import load_source


def sliders(data: Any = DEFAULT, methods: Any = tuple(DEFAULT_METHODS)) -> Any:
    """Return a notebook widget: sliders for m, k, N and the code length, results and mAP curves.

    The curves run along the slider that was moved last.

    Parameters
    ----------
    data : Dataset, name or path, default "mnist-5k"
    methods : list of str

    Returns
    -------
    widget : ipywidgets.VBox
    """
    try:
        import ipywidgets
        from plotly.graph_objects import FigureWidget

        figure = FigureWidget()
    except ImportError:
        raise ImportError('Widgets need the notebook extra: pip install ".[notebook]".') from None

    workspace, methods = load_source(data).workspace(), [full_name(name) for name in methods]
    settings, axis = workspace.allowed(DEFAULTS), "n_bits"
    look = {"continuous_update": False, "style": {"description_width": "120px"}}
    controls = {
        name: ipywidgets.SelectionSlider(
            options=workspace.ladder(name), value=settings[name], description=TITLES[name], **look
        )
        for name in SLIDERS
    }
    item = ipywidgets.IntSlider(max=workspace.n_queries - 1, description="Query", **look)
    strips = ipywidgets.HTML("Computing…")

    async def refresh(request: Request) -> None:
        now, along = settings | {name: slider.value for name, slider in controls.items()}, axis
        query = workspace.query(item.value)

        def draw() -> str:
            rows = [results_strip(workspace, name, now, query) for name in [*methods, EXACT]]
            return render_strips(rows, query_tile(query))

        lacks_exact_map = workspace.known_exact_map() is None
        strips.value = await request.now(draw)
        async for table, _ in curve_tables(request, workspace, methods, now, along):
            drawn = curves(table, along, mark=now[along], ticks=workspace.ladder(along))
            figure.data = []
            figure.add_traces(drawn.data)
            figure.update_layout(drawn.layout.to_plotly_json() | {"height": 300}, overwrite=True)
        if lacks_exact_map:  # the curves have computed it by now
            strips.value = await request.later(draw)

    def show_error(message: str) -> None:
        strips.value = str(escape(message))

    def follow(name: str, _: object) -> None:
        nonlocal axis
        axis = name
        job.start()

    job = Job(refresh, show_error)
    for name, slider in controls.items():
        slider.observe(partial(follow, name), "value")
    item.observe(job.start, "value")
    job.start()
    protocol = ipywidgets.HTML(f"<small>{escape(workspace.map_protocol)}.</small>")
    row = ipywidgets.HBox([*controls.values(), item], layout={"flex_flow": "row wrap"})
    return ipywidgets.VBox([row, strips, figure, protocol])
