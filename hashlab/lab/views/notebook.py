"""The dashboard's sliders as ipywidgets."""

from functools import partial
from typing import Any

from ..._runtime.extras import require
from ...data.datasets import DEFAULT
from ...experiments.references import EXACT
from ...methods.registry import full_name
from ...plots.pictures import render_strips
from ...plots.theme import TITLES, to_json
from ..compute.catalog import Catalog
from ..compute.jobs import Job, Request
from ..compute.queries import item_query, typical_item
from ..compute.settings import DEFAULT_METHODS, DEFAULTS, DESCRIPTORS, SLIDERS, SPACES
from .map_presenters import live_map, mapped_items
from .presenters import growing_curves, query_tile, results_strip


def sliders(data: Any = DEFAULT, methods: Any = tuple(DEFAULT_METHODS)) -> Any:
    """Return a notebook widget: sliders for m, k, N and the code length, and what they change.

    It shows mAP curves along the slider that was moved last, a t-SNE map with the query and its
    results, and the retrieved items. A click on a result or on the map makes that item the query.

    Parameters
    ----------
    data : Dataset, name or path, default "mnist-5k"
    methods : list of str

    Returns
    -------
    widget : ipywidgets.VBox
    """
    require("notebook", "The widget")
    import ipywidgets

    from ..browser.board import Board

    workspace, methods = Catalog(data).workspace(), [full_name(name) for name in methods]
    settings, axis = workspace.allowed(DEFAULTS), "n_bits"
    look = {"style": {"description_width": "135px"}, "layout": {"flex": "1 1 330px"}}
    controls = {
        name: ipywidgets.SelectionSlider(
            options=workspace.ladder(name), value=settings[name], description=TITLES[name],
            continuous_update=False, **look,
        )
        for name in SLIDERS
    }  # fmt: skip
    item = ipywidgets.IntSlider(
        max=workspace.n_items - 1, description="Query", continuous_update=False, **look
    )
    space = ipywidgets.Dropdown(options=[DESCRIPTORS, *SPACES], description="Map of the", **look)
    board = Board(protocol=f"{workspace.split.protocol_record.for_map}.")
    pictures = ipywidgets.Checkbox(description="Pictures on the map", **look)
    ipywidgets.link((pictures, "value"), (board, "pictures"))
    is_new = True

    async def refresh(request: Request) -> None:
        nonlocal is_new
        if is_new and not item.value:
            typical, is_new = await request.now(typical_item, workspace), False
            item.unobserve(job.start, "value")
            item.value = typical
            item.observe(job.start, "value")
        now, along = settings | {name: slider.value for name, slider in controls.items()}, axis
        query, mapped, is_new = item_query(workspace, item.value), space.value, False

        def results() -> str:
            rows = [results_strip(workspace, name, now, query) for name in [*methods, EXACT]]
            return str(render_strips(rows, query_tile(workspace, query)))

        def the_map() -> tuple[str, str]:
            try:
                spec = live_map(workspace, mapped, methods, now, query, False)
            except ValueError as error:  # the method behind this space cannot run
                spec = live_map(workspace, DESCRIPTORS, methods, now, query, False)
                return to_json(spec), f"t-SNE of the descriptors, as {error}"
            return to_json(spec), "t-SNE map: the query ☆ and each method's top 10"

        board.message, board.stale = "", ["results", "curves", "map"]
        lacks_exact_map = workspace.known_exact_map() is None
        board.show("results", await request.now(results))
        board.show("map", *await request.later(the_map))
        async for items in mapped_items(request, workspace):
            board.items = items
        async for _, spec, waiting in growing_curves(request, workspace, methods, now, along):
            note = f"mAP against {TITLES[along][0].lower()}{TITLES[along][1:]}"
            board.show("curves", to_json(spec), note + f": {waiting} to come…" * bool(waiting))
        if lacks_exact_map:  # the curves have computed it by now
            board.show("results", await request.later(results))

    def follow(name: str, _: object) -> None:
        nonlocal axis
        axis = name
        job.start()

    def receive(_: object, message: dict[str, Any], buffers: object) -> None:
        part, sent = message["part"], message.get("data")
        if part == "all":
            board.send_state([name for name in Board.class_own_traits() if name[0] != "_"])
        elif part == "curves" and sent in workspace.ladder(axis):
            controls[axis].value = int(message["data"])
        elif part in ("results", "map"):
            item.value = int(message["data"])

    job = Job(refresh, partial(board.set_trait, "message"))
    for name, slider in controls.items():
        slider.observe(partial(follow, name), "value")
    item.observe(job.start, "value")
    space.observe(job.start, "value")
    board.on_msg(receive)
    job.start()
    row = ipywidgets.HBox(
        [*controls.values(), item, space, *[pictures] * workspace.has_pictures],
        layout={"flex_flow": "row wrap"},
    )
    return ipywidgets.VBox([row, board])
