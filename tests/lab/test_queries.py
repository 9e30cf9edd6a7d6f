import io
from dataclasses import replace

import numpy as np
import param
import pytest
from PIL import Image
from scipy.spatial.distance import cdist

import hashlab as hl
from hashlab.lab.compute import baselines
from hashlab.lab.compute.catalog import Catalog
from hashlab.lab.compute.messages import in_page_words
from hashlab.lab.compute.queries import (
    Picture,
    item_query,
    picture_query,
    search,
    typical_item,
    verdicts,
)
from hashlab.lab.compute.settings import DEFAULT_METHODS, DEFAULTS
from hashlab.lab.compute.workspace import Workspace
from hashlab.lab.views.controls import method_chips


@pytest.fixture(scope="module")
def workspace():
    return Catalog().workspace()


def as_file(image):
    Image.fromarray(image).save(file := io.BytesIO(), "png")
    return Picture(file.getvalue())


def test_a_picture_is_searched_among_all_items_and_an_item_among_the_database(workspace):
    split, run = workspace.split, workspace.run("ITQ", DEFAULTS)
    X = np.vstack([split.queries.features, split.database.features])
    bits = run.model.transform(X)
    for item in (0, 499, 500, 4999):
        part, row = workspace.locate(item)
        own = picture_query(workspace, as_file(part.images[row]))
        for query, among in (own, np.arange(5000)), (item_query(workspace, item), None):
            among = np.setdiff1d(np.arange(500, 5000), item) if among is None else among
            for by, truth in (
                (None, cdist(X[[item]], X)[0]),
                (run, (bits != bits[item]).sum(axis=1)),
            ):
                distances, items = search(workspace, by, query, 18)
                assert distances == pytest.approx(np.sort(truth[among])[:18], abs=1e-4)
                assert distances == pytest.approx(truth[items], abs=1e-4)
                assert set(items) <= set(among)


def test_an_odd_item_finds_itself_though_it_lacks_the_usual_form(mnist):
    data = mnist.database.take(np.arange(700))
    images = data.images.copy()
    images[1] = np.roll(images[1], 6, axis=1)
    odd = replace(data, images=images, features=hl.describe(images, data.descriptor))
    workspace = Workspace(odd, "data")
    assert search(workspace, None, picture_query(workspace, as_file(images[1])), 1)[0] < 1e-5


def test_dark_digits_on_white_find_their_class(workspace):
    queries, right = workspace.split.queries.take(np.arange(40)), []
    for image, label in zip(queries.images, queries.labels, strict=True):
        page = np.pad(255 - np.kron(image, np.ones((5, 5), "u1")), (10, 200), constant_values=255)
        query = picture_query(workspace, as_file(page))
        assert query.data.images.shape == (1, 28, 28)
        found = map(workspace.locate, search(workspace, None, query, 11)[1][1:])
        right += [part.labels[row] == label for part, row in found]
    assert np.mean(right) > 0.8


@pytest.mark.parametrize("grey", [0, 255])
def test_a_blank_picture_is_refused(workspace, grey):
    with pytest.raises(ValueError, match="The upload cannot be used: it is blank"):
        picture_query(workspace, as_file(np.full((50, 60), grey, "u1")))


def test_the_first_query_ranks_the_methods_as_their_map_does(workspace):
    query = item_query(workspace, typical_item(workspace))

    def hits(run):
        return sum(verdicts(workspace, query, search(workspace, run, query, 18)[1]))

    imh, gemb, itq = runs = workspace.runs(DEFAULT_METHODS, DEFAULTS).values()
    assert hits(None) >= 15
    assert min(hits(imh), hits(gemb)) > hits(itq)
    for run in runs:
        assert run.scores.average_precision[query.item] == pytest.approx(run.scores.map, abs=0.2)


def test_an_upload_that_other_data_cannot_take_is_dropped_with_a_word(blobs, digits):
    page = hl.lab.Dashboard(hl.Dataset(*blobs), {"data": "digits", "methods": "ITQ"})
    state = page.state
    state.upload = picture_query(state.workspace, as_file(digits.queries.images[0]))
    with param.discard_events(state):
        state.data = "data"
        state.param.descriptor.objects, state.descriptor = ["as given"], "as given"
    page._loading.finish()
    assert state.upload is None
    assert "this data holds only vectors" in state.message


def test_errors_and_the_menu_speak_of_labels_and_items(blobs):
    assert in_page_words("It requires y to be passed, but the target y is None.") == (
        "It requires the list of labels to be passed, but the list of labels is None."
    )
    assert (
        in_page_words("Input X has n_samples=3; n_bits=8")
        == "the table of items has 3 items; bits = 8"
    )
    state = hl.lab.Dashboard(hl.Dataset(blobs[0]), {"methods": "ITQ"}).state
    assert method_chips(state).html.count("Needs labels") == 5


def test_itq_settles_on_the_best_right_angle_and_lsh_has_any(rng):
    corners = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]).repeat(50, axis=0)
    points = (corners + rng.normal(0, 0.2, corners.shape)) @ [[0.8, 0.6], [-0.6, 0.8]]
    points -= points.mean(axis=0)
    steps = [*baselines.settling_cuts(points, 0).values()]
    losses = [cuts.loss for cuts in steps]
    assert np.diff(losses).max() < 1e-6
    assert losses[-1] < 0.05 < 0.2 < losses[0]
    for cuts in steps:
        assert cuts.degrees == pytest.approx(90, abs=0.01)
        gaps = cdist(points, cuts.corners, "sqeuclidean").min(axis=1)
        assert gaps.sum() / (points**2).sum() == pytest.approx(cuts.loss, abs=1e-4)
    for cuts in (baselines.random_cuts(points, seed) for seed in range(5)):
        a, b = (cuts.normals / np.linalg.norm(cuts.normals, axis=0)).T
        assert np.cos(np.radians(cuts.degrees)) == pytest.approx(abs(a @ b), abs=1e-5)
