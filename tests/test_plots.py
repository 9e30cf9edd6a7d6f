import numpy as np
import pandas as pd
from IPython.core.formatters import DisplayFormatter

import hashlab as hl
from hashlab.methods.registry import METHODS
from hashlab.plots.theme import marker_of


def displayed(thing):
    return DisplayFormatter().format(thing)[0]


def test_retrieved_images_display_in_a_notebook_with_their_verdicts(digits):
    rows = np.arange(8)
    shown = displayed(
        hl.plots.retrieved(digits.database, {"<b>": ([rows], [rows])}, digits.queries)
    )
    right = (digits.database.labels[rows] == digits.queries.labels[0]).sum()
    assert shown["text/html"].count("<img") == 9
    assert (shown["text/html"].count("✓"), shown["text/html"].count("✗")) == (right, 8 - right)
    assert "&lt;b&gt;" in shown["text/html"]
    assert "base64" not in shown["text/plain"]


def test_items_with_several_labels_are_right_if_they_share_one():
    data = hl.Dataset(np.zeros((3, 2)), np.array([[1, 1, 0], [0, 1, 1], [0, 0, 1]]))
    html = hl.plots.retrieved(data, {"ITQ": ([[4, 5]], [[1, 2]])}, data)
    assert "✓ 4" in html
    assert "✗ 5" in html


def test_scores_display_with_their_protocol(digits):
    scores = digits.score(digits.fit(hl.ITQ(16, random_state=0)))
    html = displayed(scores)["text/html"]
    assert f"<th>map</th><td>{scores.map:.3f}" in html
    assert scores.protocol in html


def test_each_offered_method_has_a_look_of_its_own():
    names = ["Exact search", *METHODS]
    assert len({str(marker_of(name)) for name in names}) == len(names)
    assert "star" not in {marker_of(name)["symbol"] for name in names}  # it marks the query


def test_a_pinned_run_is_pale_even_without_a_counterpart():
    table = pd.DataFrame({"method": ["ITQ", "SH"], "run": ["now", "pinned"], "map": [0.5, 0.25]})
    bars = {bar.name: (bar.x, bar.marker.opacity) for bar in hl.plots.bars(table).data}
    assert bars == {"ITQ, now": ((0.5,), 1), "SH, pinned": ((0.25,), 0.5)}
