"""Today's methods on frozen features, under the protocol of deep-hashing papers."""

from collections.abc import Iterator

from markupsafe import Markup

from .. import plots
from .._runtime.extras import install_command
from ..methods.registry import METHODS
from ..plots.report import Section
from ..plots.theme import TITLES
from .plan import Plan, title_of
from .tables import results_table

_UNSUPERVISED = ["PCA-RR", "ITQ", "GreedyHash", "Bi-half", "SDC", "IMH-tSNE", "Gemb + ITQ"]
_UNSUPERVISED += ["AtlasHash", "PQ", "OPQ", "sign", "exact"]
_SUPERVISED = ["CCA-ITQ", "SDH", "CSQ", "OrthoHash", "IMH-supervised", "classifier"]


def sections(plan: Plan) -> Iterator[Section]:
    """Run the methods that are installed on each set of features."""
    rows = [*_UNSUPERVISED, *_SUPERVISED]
    lacking = {name: METHODS[name].missing for name in rows if name in METHODS}
    lacking |= dict.fromkeys(["PQ", "OPQ"], install_command("faiss"))
    for command in filter(None, dict.fromkeys(lacking.values())):
        names = ", ".join(name for name in lacking if lacking[name] == command)
        plan.skipped[names] = f"These need an extra. In hashlab's folder, run {command}."
    rows = [name for name in rows if not lacking.get(name) and name not in plan.pick(["OPQ"], [])]
    protocol = plan.pick({"n_train": 2000}, {"split": "cifar10-1"})
    full = [("cifar-10", "dinov2-small"), ("cifar-10", "vgg16-fc7")]
    for source in plan.pick([("mnist-5k", "gist")], full):
        if data := plan.load(source):
            table = plan.sweep(data, rows, n_bits=plan.pick([16, 32], [16, 32, 64]), **protocol)
            yield Section(
                f"Today's methods on {title_of(source)}",
                "Each is fitted to the same frozen features, with its defaults. Read a supervised "
                "score against the classifier, which stores only an item's predicted class.",
                {
                    "Without labels": plots.curves(table[~table["supervised"]]),
                    "With labels": plots.curves(table[table["supervised"]]),
                },
                table,
                [
                    Markup(f"<h3>{TITLES[score]}</h3>{results_table(table, score).to_html()}")
                    for score in ("map", "map_at_k")
                ],
            )
