"""The query, and what each method finds for it."""

import base64
import io
import random
from dataclasses import replace
from typing import Any

import numpy as np
import panel as pn
from markupsafe import escape

from ...data.dataset import Dataset
from ...data.descriptors import Descriptor
from ...data.images import PREVIEW_SIZE, open_image
from ...evaluation.sweeps import EXACT
from ...plots.pictures import Strip, render_strips
from ..components import MAX_UPLOAD_BYTES, Html, Upload, card, label, row, styled, text
from ..jobs import Job, Request
from ..presenters import query_tile, results_strip
from ..state import MODEL_INPUTS, State
from ..workspace import Query
from .view import View


def another_query_button(state: State) -> Any:
    """Return a button that makes a random held-out item the query."""

    def pick(_: object) -> None:
        if state.workspace is not None:
            n = state.workspace.n_queries
            state.choose((state.item + random.randrange(1, max(n, 2))) % n)

    button = styled(pn.widgets.Button, label="Another query")
    button.on_click(pick)
    return button


class ResultsView(View):
    """Rows of retrieved items. Pressing one makes it the query."""

    tab = "Explore"
    inputs = (*MODEL_INPUTS, "item", "upload")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.strips = Html(sizing_mode="stretch_width", margin=0, css_classes=["results"])
        self.strips.param.watch(lambda event: state.choose(int(event.new)), "pressed")
        self.upload, self._protocol = Upload(margin=0), text()
        self.upload.on_msg(lambda event: self.receive(event.data))
        self._uploading = Job(self._describe_upload, self._report)
        self._shown: dict[str, Strip] = {}
        hint = "Nearest first, with distances. ✓ relevant, ✗ not. Click one to make it the query."
        heading = label("Results")
        self.layout = card(
            row(heading, text(hint), another_query_button(state), self.upload),
            self.strips,
            self._protocol,
            sizing_mode="stretch_width",
        )

    async def refresh(self, request: Request) -> None:
        state, workspace = self.state, self.state.workspace
        settings, query, names = state.settings(), state.query(), [*state.methods, EXACT]
        strips = {name: replace(self._shown.get(name, Strip(name)), stale=True) for name in names}
        missing = [name for name in state.methods if not workspace.known_run(name, settings)]
        self.strips.busy = True

        def draw(methods: list[str]) -> str:
            for name in methods:
                strips[name] = results_strip(workspace, name, settings, query)
            return str(render_strips(list(strips.values()), query_tile(query)))

        # What is known comes with the first new result; each further one appears when it is ready.
        known = [name for name in names if name not in missing]
        for methods in [known + missing[:1], *([name] for name in missing[1:])]:
            self.strips.param.update(html=await request.now(draw, methods), busy=False)
            self._shown = dict(strips)
        self.upload.visible = workspace.data.descriptor is not None
        self._protocol.html = str(escape(workspace.split.protocol.partition("; mAP@")[0] + "."))
        state.param.trigger("results_shown")

    def receive(self, message: dict[str, Any]) -> None:
        """Take an upload: its size and its content in base 64. It stays in this page's memory."""
        self._content = message.get("content")
        if self._content is None or len(self._content) > MAX_UPLOAD_BYTES * 4 / 3 + 4:
            self._report(f"That file is over the limit of {MAX_UPLOAD_BYTES // 10**6} MB.")
        else:
            self._uploading.start()

    async def _describe_upload(self, request: Request) -> None:
        workspace, encoded, self._content = self.state.workspace, self._content, None

        def describe() -> Query:
            content = base64.b64decode(encoded or "")
            descriptor = Descriptor.parse(workspace.data.descriptor)
            try:
                prepared = descriptor.prepare(io.BytesIO(content))
            except ValueError as error:
                raise ValueError(f"The upload cannot be used: {error}.") from None
            preview = np.asarray(open_image(io.BytesIO(content), PREVIEW_SIZE))
            features = descriptor.compute(prepared[None])
            return Query(Dataset(features, None, preview[None], np.array(["your picture"])))

        query = await request.now(describe)
        if workspace is self.state.workspace:
            self.state.param.update(upload=query, message="")
