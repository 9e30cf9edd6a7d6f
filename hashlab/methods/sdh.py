"""Supervised discrete hashing."""

from typing import Any, ClassVar

import numpy as np

from .._runtime.checks import check_choice, check_integer, check_number
from .._runtime.threads import checkpoint
from ..parts.anchors import random_anchors, squares_to_anchors
from ..parts.binary_quadratic import descend_by_columns
from ..parts.classes import SIGNS, class_codes, with_label_matrix
from ..parts.features import FEW_FEATURES, unit_length
from ..parts.products import matmul, product
from ..parts.ridge import ridge_solver
from .base import MAX_BASE, Hasher, Seed, checked, draw_seed, estimator


@estimator
class SDH(Hasher):
    """Supervised discrete hashing: codes from which a linear classifier can read the labels.

    Some training rows are drawn as anchors, and ``phi(x)`` is the Gaussian kernel between a row at
    unit length and each anchor. With the label matrix Y, the fit minimises the following over the
    classifier W, the projection P and the training codes B, which stay +1 or -1::

        |Y - B W|^2 + ridge |W|^2 + nu |B - phi(X) P|^2,    h(x) = sign(phi(x) P)

    Parameters
    ----------
    n_bits : int, default 64
        The code length.
    n_anchors : int, optional
        The number of anchors, limited to that of the rows. By default 1,500, or four for each class
        if that is more, up to 4,000.
    sigma : float, optional
        The kernel's width. By default, ``2 sigma^2`` is the mean squared distance to the anchors.
    ridge : float, default 1
        The penalty on the classifier W.
    nu : float, default 1e-5
        The weight of the term that ties the codes to the projection.
    n_iter : int, default 5
        The most rounds of improving W, B and P in turn.
    start : {"classes", "random"}, default "classes"
        The initial codes. "classes" gives each class one code, far from the others. "random" draws
        each item's bits, which can leave some classes with nearly the same code when codes are
        short.
    smoothing : float, default 0.003
        The ridge in the fit of P.
    center : bool, default True
        Subtract the mean before scaling rows to unit length. Rows of under 16 features then keep
        their length. False scales all rows as they are.
    max_samples : int or None, default 60000
        The fit draws at most this many rows. None uses all rows.
    random_state : int, RandomState, Generator or None
        Seeds the fit. With an int, each fit gives the same model.

    Attributes
    ----------
    anchors_ : array of shape (n_features, n_anchors)
        The anchors as columns, in the space of the centred and scaled rows.
    sigma_ : float
        The kernel's width that was used.
    weights_ : array of shape (n_anchors, n_bits)
        The projection P.
    intercept_ : array of shape (n_bits,)
        The constant that is added to each bit's real value.
    authors : dict
        The authors' settings, as in ``SDH(64, **SDH.authors)``.

    References
    ----------
    Shen, Shen, Liu and Shen, "Supervised Discrete Hashing", CVPR 2015.

    Examples
    --------
    >>> import hashlab as hl
    >>> split = hl.split(hl.datasets.load("digits"))
    >>> split.score(split.fit(hl.SDH(32, random_state=0))).map > 0.95
    True
    """

    supervised = True
    authors: ClassVar[dict[str, Any]] = {
        "n_anchors": 1000, "sigma": 0.4, "smoothing": 0.01, "start": "random", "center": False,
    }  # fmt: skip

    n_bits: int = 64
    n_anchors: int | None = checked(None, check_integer, 1, MAX_BASE, unless=[None])
    sigma: float | None = checked(None, check_number, above=True, unless=[None])
    ridge: float = checked(1.0, check_number, above=True)
    nu: float = checked(1e-5, check_number)
    n_iter: int = checked(5, check_integer)
    start: str = checked("classes", check_choice, ["classes", "random"])
    smoothing: float = checked(0.003, check_number, 1e-6)
    center: bool = True
    max_samples: int | None = 60_000
    random_state: Seed = None

    def _fit(self, X: np.ndarray, y: Any, rng: np.random.Generator) -> None:
        # 1. The kernel's features. Centring them stands in for the paper's constant.
        X, Y = with_label_matrix(self._directions(X), y)
        n_anchors = self.n_anchors or min(max(1500, 4 * Y.shape[1]), 4000)
        self.anchors_ = random_anchors(X, min(n_anchors, len(X)), draw_seed(rng))
        squares = squares_to_anchors(X, self.anchors_)
        self.sigma_ = self.sigma or max(float(squares.mean(dtype=float) / 2) ** 0.5, 1e-3)
        features = self._kernel(squares)
        features -= (mean := features.mean(axis=0, dtype=float))
        project_onto, Y = ridge_solver(features, self.smoothing), Y.astype(np.float32)

        # 2. From the first codes, improve the classifier, the codes and the projection in turn.
        B = rng.choice(SIGNS, (len(X), self.n_bits))
        if self.start == "classes":
            B = np.sign(Y @ class_codes(Y.shape[1], self.n_bits, "spread", rng) + B / 2)
        P = project_onto(B)
        for _ in range(self.n_iter):
            checkpoint()
            W = ridge_solver(B, self.ridge)(Y)
            wish = matmul(Y, W.T) + self.nu * (matmul(features, P) + B.mean(axis=0))
            if np.array_equal(better := descend_by_columns(W @ W.T, wish, B), B):
                break
            B, P = better, project_onto(better)
        self.weights_, self.intercept_ = P, (B.mean(axis=0) - mean @ P).astype(np.float32)

    def _directions(self, X: np.ndarray) -> np.ndarray:
        return unit_length(X) if X.shape[1] >= FEW_FEATURES or not self.center else X

    def _kernel(self, squares: np.ndarray) -> np.ndarray:
        squares *= np.float32(-0.5 / self.sigma_**2)
        return np.exp(np.maximum(squares, -60, out=squares), out=squares)

    def _project(self, X: np.ndarray) -> np.ndarray:
        features = self._kernel(squares_to_anchors(self._directions(X), self.anchors_))
        return product(features, self.weights_) + self.intercept_
