"""A slider through the steps of an optimisation, with a button that plays them."""

from collections.abc import Callable
from typing import Any

from ..browser.components import Button, Slider, box
from ..compute.jobs import Job, Request

_SECONDS_A_STEP = 0.2


class Player:
    """Calls `show` with the frame of the step that the slider is at."""

    def __init__(
        self, verb: str, label: str, show: Callable[[Any], Any], on_error: Callable[[str], None]
    ) -> None:
        self._verb, self._show, self._frames = verb, show, dict[Any, Any]()
        self.step = Slider(label=label, live=True, css_classes=["fills"])
        self.step.param.watch(self._show_step, "value")
        self.job, self.button = Job(self._play, on_error), Button(verb, on_click=self._toggle)
        self.layout = box("row", self.button, self.step)

    def load(self, frames: dict[int, Any], step: int | None = None) -> None:
        """Take the frames by their steps. New ones are shown at `step`, by default the last."""
        if frames is not self._frames:
            self._stop()
            self._frames = frames
            self.step.param.update(options=[*frames], value=max(frames) if step is None else step)
            self._show_step()

    def _show_step(self, *_: object) -> None:
        if self.step.value in self._frames:
            self._show(self._frames[self.step.value])

    def _toggle(self, _: object) -> None:
        if self.button.label == self._verb:
            self.button.label = "Pause"
            self.job.start()
        else:
            self._stop()

    def _stop(self) -> None:
        self.job.cancel()
        self.button.label = self._verb

    async def _play(self, request: Request) -> None:
        for step in [step for step in self._frames if step > self.step.value] or [*self._frames]:
            self.step.value = step
            await request.pause(_SECONDS_A_STEP)
        self.button.label = self._verb
