"""What every registered method must do."""

import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info

import hashlab as hl
from hashlab.lab.views.controls import method_chips
from hashlab.methods import registry
from hashlab.methods.base import estimator
from hashlab.methods.registry import METHODS, Method, fit_fairly, is_supervised, parameter_paths

HASHERS = [
    name for name, method in METHODS.items() if method.family != "Gemb" and not method.missing
]
every_method = pytest.mark.parametrize("method", [*HASHERS, "Gemb + ITQ"])


def quick(method, n_bits=12, **params):
    model = hl.make_model(method, n_bits=n_bits, random_state=0, **params)
    if method in ("AtlasHash", "BRE", "BA"):
        model.set_params(**dict.fromkeys(parameter_paths(model, "n_iter"), 4))
    if isinstance(model, hl.NeuralHasher):
        model.set_params(min_steps=30, device="cpu")
    return model


@parametrize_with_checks(
    [hl.Gemb(2, random_state=0)]
    + [quick(name, 1) for name in HASHERS if name == "IMH-tSNE" or not name.startswith("IMH")]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@every_method
def test_a_seed_fixes_the_codes_whatever_the_batch(method, blobs):
    X, y = blobs
    model = fit_fairly(quick(method), X, y)
    bits = model.transform(X)
    assert bits.shape == (240, 12)
    assert set(np.unique(bits)) == {0, 1}
    assert np.array_equal(hl.encode(model, X), hl.pack(bits))
    assert np.array_equal(fit_fairly(clone(model), X, y).transform(X), bits)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).transform(X), bits)
    values = hl.project(model, X)
    assert np.array_equal(values > 0, bits)
    for size in (1, 7):
        pieces = [hl.project(model, X[i : i + size]) for i in range(0, 35, size)]
        assert np.array_equal(np.vstack(pieces), values[:35])


@every_method
def test_quality_beats_chance_in_any_units(method, digits):
    def score(move):
        model = fit_fairly(
            quick(method, 24), move(digits.database.features), digits.database.labels
        )
        codes = [
            hl.encode(model, move(side.features)) for side in (digits.queries, digits.database)
        ]
        return digits.evaluate(*codes).map

    plain = score(lambda X: X)
    assert plain > 0.24
    assert score(lambda X: (X.astype(float) + 1e6) * 1e-20) == pytest.approx(plain, abs=0.04)


@every_method
@pytest.mark.filterwarnings("error")
def test_awkward_data_gives_valid_codes(method, blobs):
    X, y = blobs
    X[:60], X[60:70], X[:, 3], X[100], X[101] = X[0], 0, 7, 1e15, -1e300
    model = fit_fairly(quick(method), X, y)
    assert np.isfinite(hl.project(model, X)).all()
    assert len(np.unique(model.transform(X), axis=0)) >= 4
    for degenerate in (np.ones((240, 24)), np.eye(24)[y % 2]):
        assert np.isfinite(hl.project(fit_fairly(model, degenerate, y), X)).all()


@every_method
def test_only_supervised_methods_see_labels(method, blobs, rng):
    X, y = blobs
    first, second = (
        quick(method).fit(X, labels).transform(X) for labels in (y, rng.permutation(y))
    )
    assert np.array_equal(first, second) != is_supervised(quick(method))


@pytest.mark.parametrize("method", HASHERS)
def test_gemb_goes_in_front(method, blobs):
    model = fit_fairly(hl.make_model(f"gemb+{method}", n_bits=4, n_gaussians=6), *blobs)
    assert len(np.unique(hl.encode(model, blobs[0]))) > 1


@pytest.mark.parametrize("method", ["IMH", "ITQ", "LSH", "AtlasHash", "Gemb + ITQ"])
@pytest.mark.parametrize("n_bits", [1, 9, 1024])
def test_any_code_length(method, n_bits, blobs):
    model = quick(method, n_bits, **({"n_gaussians": 5} if "Gemb" in method else {}))
    assert model.fit_transform(blobs[0]).shape == (240, n_bits)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (hl.IMH(0), "n_bits .* got 0"),
        (hl.ITQ(8.5), "got 8.5"),
        (hl.ITQ(random_state="x"), "random_state .* got 'x'"),
        (hl.IMH(n_base=400), "n_base=400 .* n_samples=240"),
        (hl.IMH(n_base=10, n_neighbors=11), "n_neighbors=11 .* n_base=10"),
        (hl.IMH(embedding="umap"), "got 'umap'"),
        (hl.IMH(64, n_base=64, embedding="le"), "n_bits=64 .* n_base=64"),
        (hl.IMH(supervised=True), "y is None"),
        (hl.PCAH(25), "n_bits=25 .* n_features=24"),
        (hl.Gemb(241), "n_gaussians=241 .* n_samples=240"),
        (hl.Gemb(alpha=0), "alpha .* got 0"),
        (hl.AtlasHash(balance=1.5), "got 1.5"),
    ],
)
def test_impossible_parameters_are_quoted(model, message, blobs):
    with pytest.raises(ValueError, match=message):
        model.fit(blobs[0])
    with pytest.raises(NotFittedError):
        model.transform(blobs[0])


@pytest.mark.parametrize(("value", "name"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_bad_values_are_located(value, name, rng, tmp_path):
    X = rng.random((40_000, 3))
    model = hl.ITQ(2, max_samples=None).fit(X)
    before = model.transform(X[:50])
    X[35_001, 2] = value
    np.save(tmp_path / "X.npy", X)
    for call in (model.fit, model.transform, lambda X: hl.encode(model, X)):
        for array in (X, np.load(tmp_path / "X.npy", mmap_mode="r")):
            with pytest.raises(ValueError, match=f"{name}.* row 35001, column 2"):
                call(array)
    assert np.array_equal(model.transform(X[:50]), before)


def test_wrong_shapes_are_quoted(blobs):
    model = hl.ITQ(8).fit(blobs[0])
    for X, message in [(np.ones((2, 5)), "5 features.* 24"), (np.ones((0, 24)), "0 sample")]:
        with pytest.raises(ValueError, match=message):
            hl.encode(model, X)


def test_input_types_agree_and_stay_untouched(blobs):
    X = np.round(blobs[0] * 5 + 100)
    expected = hl.encode(hl.IMH(16, random_state=0).fit(X), X)
    for same in (
        X.astype(np.uint8),
        X.astype("f4"),
        np.asfortranarray(X),
        pd.DataFrame(X),
        X.tolist(),
    ):
        assert np.array_equal(hl.encode(hl.IMH(16, random_state=0).fit(same), same), expected)
        assert np.array_equal(same, X)


def test_grid_search(digits):
    pipeline = make_pipeline(hl.Gemb(16, random_state=0), hl.ITQ(random_state=0), RidgeClassifier())
    search = GridSearchCV(pipeline, {"itq__n_bits": [1, 32]}, cv=2)
    search.fit(digits.database.features, digits.database.labels)
    assert search.best_params_ == {"itq__n_bits": 32}


@pytest.mark.parametrize("method", [*HASHERS, "Gemb + ITQ", make_pipeline(PCA(50), hl.IMH())])
def test_a_seed_gives_the_same_codes_with_one_thread_or_many(method, mnist):
    X, y, models = mnist.database.features[:1500], mnist.database.labels[:1500], []
    try:
        for n_threads in (1, 3):
            hl.set_threads(n_threads)
            # In a thread of its own, as the dashboard fits.
            with ThreadPoolExecutor(1) as pool:
                model = pool.submit(fit_fairly, quick(method, 32), X, y).result()
            models.append(model)
        assert {library["num_threads"] for library in threadpool_info()} == {3}
    finally:
        hl.set_threads(None)
    assert np.array_equal(*(hl.project(model, X) for model in models))


def test_an_entry_in_the_registry_is_all_that_a_new_method_needs(blobs, monkeypatch, tmp_path):
    novel = type("Novel", (hl.LSH,), {})
    monkeypatch.setattr(registry, "Novel", novel, raising=False)
    monkeypatch.setitem(METHODS, "Novel", Method(novel, "Fresh planes", "Newcomers"))
    assert hl.Novel is novel
    assert "Novel" in dir(hl)
    assert type(hl.load(hl.save(hl.make_model("novel").fit(blobs[0]), tmp_path / "m"))) is novel
    state = hl.lab.Dashboard(hl.Dataset(*blobs)).state
    assert re.search("Newcomers.*Novel.*Fresh planes", method_chips(state).html, re.S)
    supervised = {name for name, method in METHODS.items() if method.supervised}
    assert supervised == {"IMH-supervised", "CCA-ITQ", "SDH", "CSQ", "OrthoHash"}


def test_a_subclass_keeps_its_parents_parameters_and_limits(blobs):
    @estimator
    class Derived(hl.ITQ):
        max_samples: int = 50
        twist: float = 1

    assert Derived(8, twist=2).get_params() == hl.ITQ(8, max_samples=50).get_params() | {"twist": 2}
    with pytest.raises(ValueError, match=r"n_iter .* got -1"):
        Derived(n_iter=-1).fit(blobs[0])
    with pytest.raises(TypeError, match="positional"):
        hl.ITQ(8, 5)
