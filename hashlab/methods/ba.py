"""The binary autoencoder."""

import numpy as np

from .._runtime.checks import check_integer, check_number
from ..codes.index import HammingIndex
from ..codes.packing import pack
from ..parts.anchors import nearest_anchors
from ..parts.binary_quadratic import minimize_binary
from ..parts.products import inner, matmul
from ..parts.rotation import itq_weights
from ..parts.svm import BitClassifiers
from .base import LinearHasher, Seed, checked, draw_seed, estimator


@estimator
class BA(LinearHasher):
    """Binary autoencoder.

    It lowers ``|x - f(z)|^2 + penalty * |z - h(x)|^2`` over a linear decoder f, an encoder h with
    one linear SVM for each bit, and the training codes z. It starts from ITQ's codes and improves
    the three in turn. The result is the encoder of the round that finds the most true neighbours of
    200 training rows.

    Parameters
    ----------
    n_bits : int, default 64
        The code length.
    n_iter : int, default 12
        The most rounds. The penalty doubles after each. With 1, the encoder imitates ITQ, as in the
        demo code of Gemb's authors.
    penalty : float, default 1e-3
        The penalty of the first round. It applies to features that are scaled so that the widest
        spans 1.
    max_samples : int or None, default 10000
        The fit draws at most this many rows. None uses all rows.
    random_state : int, RandomState, Generator or None
        Seeds the fit. With an int, each fit gives the same model.

    Attributes
    ----------
    weights_ : array of shape (n_features, n_bits)
        Each bit's hyperplane, for centred and scaled rows.
    intercept_ : array of shape (n_bits,)
        The constant that is added to each bit's real value.

    References
    ----------
    Carreira-Perpinan and Raziperchikolaei, "Hashing with Binary Autoencoders", CVPR 2015.

    Examples
    --------
    >>> import hashlab as hl
    >>> split = hl.split(hl.datasets.load("digits"))
    >>> split.score(split.fit(hl.BA(16, random_state=0))).map > 0.5
    True
    """

    n_bits: int = 64
    n_iter: int = checked(12, check_integer, 1, 100)
    penalty: float = checked(1e-3, check_number, above=True)
    max_samples: int | None = 10_000
    random_state: Seed = None

    def _fit(self, X: np.ndarray, y: np.ndarray | None, rng: np.random.Generator) -> None:
        span = float(np.ptp(X, axis=0).max()) or 1.0
        X /= span
        codes = matmul(X, itq_weights(X, self.n_bits, 50, draw_seed(rng))) > 0
        encoder, probes = BitClassifiers(X, C=100), rng.permutation(len(X))[:200]
        k = min(len(X), max(len(X) // 500, 10) + 1)
        truth = nearest_anchors(X[probes], np.ascontiguousarray(X.T), k)[0]
        best = -1.0
        for penalty in self.penalty * 2.0 ** np.arange(self.n_iter):
            weights, intercept = encoder.fit(codes)
            encoded = matmul(X, weights) + intercept > 0
            found = HammingIndex(pack(encoded)).search(pack(encoded[probes]), k)[1]
            precision = (found[:, :, None] == truth[:, None, :]).any(axis=2).mean()
            if precision > best:
                best = precision
                self._set_planes(weights / span, intercept)
            codes = _best_codes(X, codes, encoded, penalty)
            if np.array_equal(codes, encoded):
                break


def _best_codes(
    X: np.ndarray, codes: np.ndarray, encoded: np.ndarray, penalty: float
) -> np.ndarray:
    """Fit the decoder f; return the z minimising ``|x - f(z)|^2 + penalty |z - h|^2``."""
    design = np.column_stack([codes, np.ones(len(X))]).astype(np.float32)
    solution = np.linalg.lstsq((design.T @ design).astype(float), inner(design, X), rcond=1e-10)[0]
    decoder, offset = solution[:-1], solution[-1]
    quadratic = decoder @ decoder.T + penalty * np.eye(len(decoder))
    linear = matmul(X, decoder.T.astype(np.float32)) - offset @ decoder.T + penalty * encoded
    return minimize_binary(quadratic, linear, codes)
