import numpy as np
import pandas as pd
import pytest
from IPython.core.formatters import DisplayFormatter
from sklearn.metrics import average_precision_score

import hashlab as hl
from hashlab.methods.registry import METHODS
from hashlab.plots.report import readable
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


def test_chance_is_the_mean_score_of_shuffled_rankings_and_is_drawn(blobs, rng):
    split = hl.split(hl.Dataset(*blobs))
    relevant = split.database.labels == split.queries.labels[:, None]
    shuffled = [average_precision_score(row, rng.random(len(row))) for row in [*relevant] * 20]
    chance = split.score_chance().map
    assert chance == pytest.approx(np.mean(shuffled), abs=0.005)
    table = pd.DataFrame({"method": "ITQ", "n_bits": [8, 16], "map": [0.8, 0.9]})
    (line,) = hl.plots.curves(table, chance=chance).layout.shapes
    assert line.y0 == line.y1 == chance


def test_settings_stay_whole_numbers_beside_a_row_without_them():
    table = pd.DataFrame({"method": ["ITQ", "Exact search"], "n_bits": [16, None], "map": 0.5})
    assert readable(table).to_numpy().tolist() == [
        ["ITQ", "16", "0.500"],
        ["Exact search", "", "0.500"],
    ]
