import numpy as np
import pytest
from scipy.special import logsumexp
from sklearn.mixture import GaussianMixture

import hashlab as hl
from hashlab.parts import mixture


def as_scikit_learn(ours, **params):
    whiteners = ours.whiteners.astype(float)
    weights = np.exp(ours.log_heights) / np.linalg.det(whiteners)
    return GaussianMixture(
        len(weights), weights_init=weights / weights.sum(), means_init=ours.means,
        precisions_init=whiteners.transpose(0, 2, 1) @ whiteners, **params,
    )  # fmt: skip


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("d", [1, 15, 16, 24])
def test_em_and_tiny_posteriors_are_scikit_learns(blobs, d):
    X = np.ascontiguousarray(blobs[0][:, :d], np.float32)
    ours = mixture.fit_mixture(X, 4, 0.3, 1, seed=0)
    theirs = as_scikit_learn(ours, reg_covar=0.3, max_iter=3, tol=0).fit(X.astype(float))
    for _ in range(3):
        ours = mixture.em_step(X, ours, 0.3)
    assert np.allclose(ours.means, theirs.means_, atol=5e-3)
    logs = theirs._estimate_weighted_log_prob(X.astype(float))
    expected = logs - logsumexp(logs, axis=1, keepdims=True)
    assert np.allclose(mixture.log_posteriors(X, ours), expected, rtol=1e-2, atol=2e-2)


def test_output_is_the_centred_power_of_the_posteriors(blobs):
    model = hl.Gemb(5, alpha=0.05, random_state=0).fit(blobs[0])
    powered = np.exp(0.05 * model.predict_log_proba(blobs[0]))
    assert np.allclose(model.transform(blobs[0]), powered - powered.mean(axis=0), atol=1e-4)


def test_literal_settings(blobs):
    X = blobs[0] * 40
    model = hl.Gemb(5, absolute_ridge=1e-3, normalize=False, n_iter=10).fit(X)
    assert model.ridge_ * model.scale_**2 == pytest.approx(1e-3)
    shares = np.cumsum(np.linalg.eigvalsh(np.cov(X.T))[::-1]) / X.var(axis=0, ddof=1).sum()
    assert model.axes_.shape[1] == np.count_nonzero(shares < 0.85) + 2


@pytest.mark.parametrize("n_bits", [16, 32, 64])
def test_beats_itq_on_5000_digits(mnist, n_bits):
    plain, embedded = (
        mnist.score(mnist.fit(hl.make_model(name, n_bits=n_bits, random_state=0))).map
        for name in ("ITQ", "Gemb + ITQ")
    )
    assert plain > 0.39
    assert embedded > plain + 0.05


@pytest.mark.parametrize("n_rows", [100, 240])
def test_few_rows_for_each_gaussian_do_not_merge_the_gaussians(mnist, n_rows):
    few = hl.Split(mnist.queries, mnist.database.take(slice(0, None, 4500 // n_rows)))
    model = few.fit(hl.make_model("Gemb + ITQ", n_bits=32, random_state=0))
    assert few.score(model).map > 0.35  # merged, they score about 0.2


@pytest.mark.parametrize("n_gaussians", [2, 7, 128])
@pytest.mark.parametrize("n_bits", [1, 16, 200])
def test_every_pair_of_sizes(digits, n_gaussians, n_bits):
    model = hl.make_model("Gemb + ITQ", n_bits=n_bits, n_gaussians=n_gaussians, random_state=0)
    assert digits.score(digits.fit(model)).map > 0.12
