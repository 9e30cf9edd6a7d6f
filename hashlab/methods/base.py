"""The base classes: they own checks, sampling, scaling, blocking and thresholding."""

from abc import ABCMeta, abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from .._runtime.checks import check_integer
from .._runtime.cluster import is_dask
from .._runtime.threads import run_all
from ..codes.packing import MAX_BITS
from .features import (
    NotFiniteError,
    check_features,
    check_finite,
    row_blocks,
    sample_rows,
    standardize,
    training_rows,
)

Seed = int | np.random.RandomState | np.random.Generator | None


class RowTransformer(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, metaclass=ABCMeta
):
    """A map that is learnt from a standardised sample and applied to each row on its own.

    Three parameters are understood here if a subclass has them: ``max_samples``, ``random_state``
    and ``center``.

    Attributes
    ----------
    mean_ : array of shape (n_features,)
    scale_ : float
        Subclasses see ``(X - mean_) / scale_``, so no default depends on units or origin.
    """

    _n_features_out: int

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn from the rows of X. A fit that fails leaves the model as it was.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)
            Of a memory map or a Dask array, only the sampled rows are read.
        y : array of shape (n_samples,), optional
            Withheld from every method but a supervised one.

        Returns
        -------
        self
        """
        before = dict(vars(self))
        try:
            self._check_params()
            self._fit_sample(X, y)
        except BaseException:
            self.__dict__ = before
            raise
        return self

    def _fit_sample(self, X: ArrayLike, y: ArrayLike | None) -> None:
        lazy = is_dask(X)
        features: Any = X if lazy else check_features(self, X, reset=True)
        n_rows = len(features)
        if n_rows < 2:
            raise ValueError(f"Fitting needs at least 2 rows, got n_samples={n_rows}.")
        if not lazy and not isinstance(X, np.memmap):
            check_finite(features)
        sampler, rng = as_generator(getattr(self, "random_state", 0)).spawn(2)
        limit = self._max_samples()
        limit = n_rows if limit is None else check_integer("max_samples", limit, 2)
        rows = sample_rows(n_rows, limit, sampler)
        labels = self._check_labels(y, n_rows)[rows] if self._supervised() else None
        if lazy:
            features = check_features(self, features[rows].compute(), reset=True)
            rows = np.arange(len(rows))
        sample, kept, self.mean_, self.scale_ = training_rows(
            features, rows, getattr(self, "center", True)
        )
        self._fit(sample, None if labels is None else labels[np.isin(rows, kept)], rng)

    @staticmethod
    def _check_labels(y: ArrayLike | None, n_rows: int) -> np.ndarray:
        if y is None:
            raise ValueError("A supervised fit requires y to be passed, but the target y is None.")
        if (y := np.asarray(y)).shape != (n_rows,):
            raise ValueError(f"y must hold one label for each of {n_rows} rows, got {np.shape(y)}.")
        return np.unique(y, return_inverse=True)[1]

    def _apply(
        self, X: ArrayLike, function: Callable[[np.ndarray], np.ndarray], dtype: Any, width: int
    ) -> np.ndarray:
        """Apply `function`, which gives `width` columns, to each standardised block of X."""
        features = check_features(self, X, reset=False)
        out = np.empty((len(features), width), dtype)

        def fill(rows: slice) -> None:
            try:
                out[rows] = function(standardize(features[rows], self.mean_, self.scale_))
            except NotFiniteError as error:
                raise error.moved(range(rows.start, rows.stop)) from None

        run_all(fill, row_blocks(features, width))
        return out

    def _measure_from_quantile(self, X: np.ndarray, quantile: float) -> None:
        """Move the origin of the sample X, and of later rows, to a low quantile of each feature.

        This precedes scaling to unit length. For sparse features such as pixels that origin is
        zero, yet it moves with the data. From the mean, a cluster that lies there would scatter.
        """
        probe = X[:: max(1, len(X) // 500)]
        place = int(quantile * len(probe))
        origin = np.partition(probe, place, axis=0)[place]
        X -= origin
        self.mean_ = self.mean_ + origin.astype(float) * self.scale_

    def _width(self) -> int:
        check_is_fitted(self)
        return self._n_features_out

    def _max_samples(self) -> Any:
        return getattr(self, "max_samples", None)

    def _supervised(self) -> bool:
        return False

    def _check_params(self) -> None:
        """Raise for parameters that are impossible whatever the data."""

    @abstractmethod
    def _fit(self, X: np.ndarray, y: np.ndarray | None, rng: np.random.Generator) -> None:
        """Learn from the standardised float32 sample X, which may be overwritten."""

    @abstractmethod
    def _project(self, X: np.ndarray) -> np.ndarray:
        """Map a standardised float32 block, which may be overwritten, to real values."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        tags.target_tags.required = self._supervised()
        return tags


class Hasher(RowTransformer):
    """The base class of all hashers.

    A subclass stores its parameters, ``n_bits`` among them, and supplies two methods. Both get
    float32 rows that are centred and of unit scale: ``_fit(X, y, rng)`` learns, and ``_project(X)``
    returns real values of shape (n, n_bits), positive where a bit is 1.

    Examples
    --------
    >>> class RandomSigns(Hasher):
    ...     def __init__(self, n_bits=64, *, random_state=None):
    ...         self.n_bits, self.random_state = n_bits, random_state
    ...     def _fit(self, X, y, rng):
    ...         self.planes_ = rng.choice([-1.0, 1.0], (X.shape[1], self.n_bits))
    ...     def _project(self, X):
    ...         return X @ self.planes_
    """

    n_bits: int

    def _fit_sample(self, X: ArrayLike, y: ArrayLike | None) -> None:
        self._n_features_out = check_integer("n_bits", self.n_bits, 1, MAX_BITS)
        super()._fit_sample(X, y)

    def project(self, X: ArrayLike) -> np.ndarray:
        """Return the real values whose signs are the bits.

        Parameters
        ----------
        X : array of shape (n, n_features)

        Returns
        -------
        values : float32 array of shape (n, n_bits)
        """
        return self._apply(X, self._project, np.float32, self._width())

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return the bits of each row. `hashlab.encode` gives them packed.

        Parameters
        ----------
        X : array of shape (n, n_features)

        Returns
        -------
        bits : uint8 array of shape (n, n_bits), of 0 and 1
        """
        return self._apply(X, lambda block: self._project(block) > 0, np.uint8, self._width())


def as_generator(seed: Seed) -> np.random.Generator:
    """Turn any of scikit-learn's forms of `random_state`, or a Generator, into a Generator."""
    if isinstance(seed, np.random.Generator):
        return seed
    if seed is not None and not isinstance(seed, np.random.RandomState):
        check_integer("random_state", seed, 0, 2**32 - 1)
    return np.random.default_rng(check_random_state(seed).randint(2**31 - 1))


def draw_seed(rng: np.random.Generator) -> int:
    """Draw a plain seed, by which a stage cache can recognise a random stage."""
    return int(rng.integers(2**31))
