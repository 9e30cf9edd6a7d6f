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

    It lowers ``|x - f(z)|^2 + penalty * |z - h(x)|^2`` over a decoder f, an encoder h and codes z.
    Starting from ITQ, it alternates between a linear decoder, one linear SVM a bit as the encoder,
    and free codes that suit both. A round is kept only if it finds more true neighbours of 200
    training rows than the best before it.

    Parameters
    ----------
    n_bits : int, default 64
    n_iter : int, default 12
        Rounds, with the penalty doubled after each. With 1, the encoder imitates ITQ, as in Gemb's
        demo.
    penalty : float, default 1e-3
        The first weight on the difference between the free codes and the encoder's, for features
        whose largest range is 1.
    max_samples : int or None, default 10000
        The fit draws at most this many rows.
    random_state : int, RandomState, Generator or None

    Attributes
    ----------
    weights_ : array of shape (n_features, n_bits)
    intercept_ : array of shape (n_bits,)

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
