"""Gaussian mixture embedding."""

import numpy as np
from numpy.typing import ArrayLike

from .._runtime.checks import check_integer, check_number, check_rows
from .._runtime.threads import run_all
from ..parts.features import FEW_FEATURES, row_blocks, unit_length
from ..parts.mixture import Mixture, fit_mixture, log_posteriors
from ..parts.pca import principal_axes
from ..parts.products import product
from .base import RowTransformer, Seed, checked, draw_seed, estimator


@estimator
class Gemb(RowTransformer):
    """Gaussian mixture embedding: a transformer to put before any hasher.

    It reduces the features by PCA and fits a mixture of N Gaussians. An item x is then replaced by
    its posterior probability under each Gaussian j. These are raised to a small power, so that
    Gaussians other than the likeliest count too::

        z_j(x) = p(j | x) ** alpha,    p(j | x) = pi_j N(x; mu_j, S_j) / sum_i pi_i N(x; mu_i, S_i)

    Parameters
    ----------
    n_gaussians : int, default 32
        The number N of Gaussians, and of output features; 2 to 1024. The paper sets it to the
        code length.
    alpha : float, default 0.15
        The power, above 0 and at most 1. The authors use 0.15 for GIST and 0.05 for VGG-FC7.
    variance : float, default 0.85
        The share of the variance that PCA keeps. The authors use 0.85 for GIST and 0.65 for
        VGG-FC7.
    max_components : int or None, default 128
        The most dimensions that PCA keeps, as the cost grows with their square. None sets no limit.
    ridge : float or str, default "auto"
        What is added to the diagonals of the covariances, as a share of the mean variance after
        PCA. "auto" is ``0.2 + n_components * n_gaussians / n_rows``, limited so that it adds at
        most half the mean of the four largest variances.
    absolute_ridge : float or None, default None
        A ridge in the features' own squared units (after ``normalize``), in place of ``ridge``. The
        authors use 1e-3.
    n_iter : int, default 20
        Rounds of EM. The authors run 10.
    normalize : bool, default True
        If there are 16 features or more, first subtract each feature's first percentile and scale
        the rows to unit length. The authors do not.
    max_samples : int or None, default 60000
        The fit draws at most this many rows. None uses all rows.
    random_state : int, RandomState, Generator or None
        Seeds the fit. With an int, each fit gives the same model.

    Attributes
    ----------
    axes_ : array of shape (n_features, n_components)
        The principal directions.
    means_ : array of shape (n_gaussians, n_components)
        The Gaussians' means, in principal coordinates.
    whiteners_ : array of shape (n_gaussians, n_components, n_components)
        Inverse Cholesky factors of the covariances.
    ridge_ : float
        The ridge that was used, in standardised units.

    References
    ----------
    Hoang, Do, Le Tan and Cheung, "Enhancing Feature Discrimination for Unsupervised Hashing",
    ICIP 2017.

    Examples
    --------
    >>> import hashlab as hl
    >>> X = hl.datasets.load("digits").features
    >>> hl.ITQ(32).fit_transform(hl.Gemb(32).fit_transform(X)).shape
    (1797, 32)
    """

    n_gaussians: int = checked(32, check_integer, 2, 1024)
    alpha: float = checked(0.15, check_number, 0, 1, above=True)
    variance: float = checked(0.85, check_number, 0, 1, above=True)
    max_components: int | None = checked(128, check_integer, unless=[None])
    ridge: float | str = checked("auto", check_number, unless=["auto"])
    absolute_ridge: float | None = checked(None, check_number, unless=[None])
    n_iter: int = checked(20, check_integer)
    normalize: bool = True
    max_samples: int | None = 60_000
    random_state: Seed = None

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return the posteriors raised to ``alpha``, minus their mean over the training rows.

        Parameters
        ----------
        X : array of shape (n, n_features)
            Features, with the columns of the training data.

        Returns
        -------
        Z : float32 array of shape (n, n_gaussians)
            The new features, for a hasher to take.
        """
        return self._apply(X, self._project, np.float32, self._width())

    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        """Return the logarithms of the posteriors, before the power is applied.

        Parameters
        ----------
        X : array of shape (n, n_features)
            Features, with the columns of the training data.

        Returns
        -------
        logs : float64 array of shape (n, n_gaussians)
            ``log p(j | x)`` for each row x and Gaussian j.
        """
        return self._apply(X, lambda x: self._logs(self._scores(x)), np.float64, self._width())

    def _fit(self, X: np.ndarray, y: np.ndarray | None, rng: np.random.Generator) -> None:
        check_rows("n_gaussians", self.n_gaussians, len(X))
        self.unit_length_ = bool(self.normalize) and X.shape[1] >= FEW_FEATURES
        if self.unit_length_:
            self._measure_from_quantile(X, 0.01)
            unit_length(X)

        # 1. PCA. Like the authors, keep one direction more than reaches the share of the variance.
        self.centre_ = X.mean(axis=0, dtype=np.float64).astype(np.float32)
        X -= self.centre_
        axes, variances = principal_axes(X, self.max_components or X.shape[1])
        total = np.einsum("ij,ij->i", X, X).mean(dtype=np.float64)
        kept = np.searchsorted(np.cumsum(variances), self.variance * total) + 2
        self.axes_ = np.ascontiguousarray(axes[:, :kept])
        scores = product(X, self.axes_)

        # 2. A mixture of Gaussians with full covariances.
        self.ridge_ = float(self._choose_ridge(variances[:kept], len(X)))
        self.means_, self.whiteners_, self.log_heights_ = fit_mixture(
            scores, self.n_gaussians, self.ridge_, self.n_iter, draw_seed(rng)
        )

        # 3. The training mean of the powered posteriors, which `transform` subtracts.
        self.alpha_, self._n_features_out = float(self.alpha), self.n_gaussians
        blocks = row_blocks(scores, self.n_gaussians)
        sums = run_all(lambda rows: self._powered(scores[rows]).sum(axis=0), blocks)
        self.offset_ = np.sum(sums, axis=0) / len(X)

    def _choose_ridge(self, variances: np.ndarray, n_rows: int) -> float:
        if self.absolute_ridge is not None:
            unit = 1 if self.unit_length_ else self.scale_
            return self.absolute_ridge / unit / unit
        if self.ridge != "auto":
            return float(self.ridge) * variances.mean()
        wanted = (0.2 + len(variances) * self.n_gaussians / n_rows) * variances.mean()
        return min(wanted, variances[:4].mean() / 2)  # a larger one makes all Gaussians merge

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return product((unit_length(X) if self.unit_length_ else X) - self.centre_, self.axes_)

    def _logs(self, scores: np.ndarray) -> np.ndarray:
        return log_posteriors(scores, Mixture(self.means_, self.whiteners_, self.log_heights_))

    def _powered(self, scores: np.ndarray) -> np.ndarray:
        # From the logarithm, as a posterior that underflows can still have a sizeable power.
        return np.exp(np.maximum(self.alpha_ * self._logs(scores), -60))

    def _project(self, X: np.ndarray) -> np.ndarray:
        return self._powered(self._scores(X)) - self.offset_
