"""LSH's random cuts beside ITQ's rotation, on the tab How it works."""

from ... import plots
from ...plots.theme import Spec
from ..browser.components import Button, Figure, box, text
from ..compute.baselines import plane_of, random_cuts, settling_cuts
from ..compute.jobs import Request
from .player import Player
from .state import State
from .view import View

_INTRO = (
    "<h2>LSH and ITQ: each bit is a cut</h2>Here the items lie along their two main directions, "
    "and two bits cut them into four codes. LSH cuts at random. ITQ starts from a badly placed "
    "right angle, and turns it to bring the items near the corners of a square, one for each code."
)


class BaselinesView(View):
    """Both baselines with two bits, on the items' first two principal components."""

    tab = "How it works"
    inputs = ("workspace",)

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.seed, self.random, self.settling = 0, Figure("lsh"), Figure("itq")
        self._angle, self._loss = text("&nbsp;"), text("&nbsp;")
        self.player = Player("Play ITQ", "ITQ round", self._show, self._report)
        self.panes = [self.random, self.settling]
        again = box("row", Button("Draw new cuts", on_click=self._draw_again, repeats=True))
        columns = (
            box("", text("LSH: two random cuts", "heading"), again, self.random, self._angle),
            box(
                "",
                text("ITQ: a right angle that settles", "heading"),
                self.player.layout,
                self.settling,
                self._loss,
            ),
        )
        self.layout = box("card stack", text(_INTRO, "lead"), box("columns tall", *columns))

    def _draw_again(self, _: object) -> None:
        self.seed += 1
        self.update()

    async def refresh(self, request: Request) -> None:
        workspace, seed = self.state.workspace, self.seed

        def compute() -> tuple[Spec, float, dict[int, tuple[Spec, float]]]:
            points = workspace.shared("plane", lambda: plane_of(workspace))
            frames = {
                step: (plots.cuts.spec(points, cuts.normals, cuts.corners), cuts.loss)
                for step, cuts in settling_cuts(points, seed).items()
            }
            cuts = random_cuts(points, seed)
            return plots.cuts.spec(points, cuts.normals), cuts.degrees, frames

        spec, degrees, frames = await request.now(compute)
        self.random.draw(spec)
        self._angle.html = (
            f"These cuts meet at {degrees:.0f}°. The narrower the angle, the more one bit repeats "
            "the other."
        )
        self.player.load(frames, step=0)

    def _show(self, frame: tuple[Spec, float]) -> None:
        self.settling.draw(frame[0])
        self._loss.html = (
            f"Loss <b>{frame[1]:.1%}</b>: the share of the variance that goes if each item moves "
            "to its corner."
        )
