"""The base classes: they own checks, sampling, scaling, blocking and thresholding."""

from abc import ABCMeta, abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY, Field, dataclass, field, fields
from typing import Any, ClassVar, Self, dataclass_transform, get_origin

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from .._runtime.checks import check_choice, check_finite, check_integer, check_rows, taken_from
from .._runtime.cluster import is_dask
from .._runtime.threads import run_all, serial_blas
from ..codes.packing import MAX_BITS
from ..parts.anchors import anchor_weights, blend, nearest_anchors
from ..parts.classes import check_labels
from ..parts.features import (
    FEW_FEATURES,
    check_features,
    row_blocks,
    sample_rows,
    standardize,
    training_rows,
    unit_length,
)
from ..parts.products import product

Seed = int | np.random.RandomState | np.random.Generator | None


# Base embeddings hold several n_base x n_base matrices.
MAX_BASE = 10_000


def checked(default: Any, check: Any, *limits: Any, unless: Any = (), **more: Any) -> Any:
    """Declare a parameter that each fit passes to `check`, `unless` it has one of some values."""

    def run(name: str, value: Any) -> None:
        if value not in unless:
            check(name, value, *limits, **more)

    return field(default=default, metadata={"check": run})


@dataclass_transform(eq_default=False)
def estimator[Class: type](cls: Class) -> Class:
    """Give a class scikit-learn's kind of constructor, from its and its parents' annotations.

    All parameters but the first are given by name. One that gets a new default keeps its limits.
    """
    inherited = getattr(cls, "_parameters", {})
    for name, parent in inherited.items():
        if not isinstance(default := vars(cls).get(name, parent.default), Field):
            setattr(cls, name, field(default=default, metadata=parent.metadata))
    kinds = {name: one.type for name, one in inherited.items()} | cls.__annotations__
    first, *rest = [(n, kind) for n, kind in kinds.items() if get_origin(kind) is not ClassVar]
    cls.__annotations__ = dict([first, ("_", KW_ONLY), *rest])
    doc = cls.__doc__  # a dataclass without one would get its signature
    made: Any = dataclass(cls, eq=False, repr=False)
    made.__doc__ = doc
    made._parameters = {one.name: one for one in fields(made)}
    del made.__dataclass_fields__  # or Dask would tell models by their parameters alone
    return cls


class RowTransformer(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, metaclass=ABCMeta
):
    """A map that is learnt from a standardised sample and applied to each row on its own.

    Four attributes are understood here if a subclass has them: ``max_samples``, ``random_state``,
    ``center`` and ``supervised``.

    Attributes
    ----------
    mean_ : array of shape (n_features,)
    scale_ : float
        Subclasses see ``(X - mean_) / scale_``, so no default depends on units or origin.
    """

    supervised: bool = False
    _parameters: ClassVar[dict[str, Any]] = {}
    _n_features_out: int

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn from the rows of X. A fit that fails leaves the model as it was.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)
            The training features. If there are more than ``max_samples`` rows, a random sample is
            used, and only that sample is read from a memory map or a Dask array.
        y : array of shape (n_samples,) or (n_samples, n_classes), optional
            One label for each row, or a matrix of 0 and 1 with a column for each class. A
            supervised method needs it, and the others ignore it.

        Returns
        -------
        self : object
            The fitted model.
        """
        before = dict(vars(self))
        try:
            for name, parameter in self._parameters.items():
                if parameter.metadata:
                    parameter.metadata["check"](name, getattr(self, name))
            with serial_blas:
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
        labels = check_labels(y, n_rows)[rows] if self.supervised else None
        if lazy:
            features = check_features(self, features[rows].compute(), reset=True)
            rows = np.arange(len(rows))
        sample, kept, self.mean_, self.scale_ = training_rows(
            features, rows, getattr(self, "center", True)
        )
        self._fit(sample, None if labels is None else labels[np.isin(rows, kept)], rng)

    def _apply(
        self, X: ArrayLike, function: Callable[[np.ndarray], np.ndarray], dtype: Any, width: int
    ) -> np.ndarray:
        """Apply `function`, which gives `width` columns, to each standardised block of X."""
        features = check_features(self, X, reset=False)
        out = np.empty((len(features), width), dtype)

        def fill(rows: slice) -> None:
            with taken_from(rows):
                out[rows] = function(standardize(features[rows], self.mean_, self.scale_))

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

    @abstractmethod
    def _fit(self, X: np.ndarray, y: np.ndarray | None, rng: np.random.Generator) -> None:
        """Learn from the standardised float32 sample X, which may be overwritten."""

    @abstractmethod
    def _project(self, X: np.ndarray) -> np.ndarray:
        """Map a standardised float32 block, which may be overwritten, to real values."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        tags.target_tags.required = bool(self.supervised)
        return tags


class Hasher(RowTransformer):
    """The base class of all hashers: scikit-learn transformers from features to bits.

    To write a hasher, store its parameters in ``__init__``, ``n_bits`` among them, and supply two
    methods. ``_fit(X, y, rng)`` learns from the training rows, and draws any random numbers from
    the NumPy Generator ``rng``. ``_project(X)`` returns real values of shape (n, n_bits), which are
    positive where a bit is 1.

    Both methods get float32 rows of shape (n, n_features), which they may overwrite. The training
    mean has been subtracted from them, and all columns have been divided by one common scale. The
    base class also checks the input, and applies the parameters ``max_samples`` and
    ``random_state`` if the subclass has them.

    Attributes
    ----------
    supervised : bool, default False
        Set it to True, on the class or as a parameter, to pass the labels to ``_fit``. ``y`` then
        holds class numbers from 0, of shape (n,). Where an item can have several labels, it is a
        matrix of 0 and 1, of shape (n, n_classes). An unsupervised hasher gets None.

    Examples
    --------
    >>> import hashlab as hl
    >>> class RandomSigns(hl.Hasher):
    ...     def __init__(self, n_bits=64, *, random_state=None):
    ...         self.n_bits, self.random_state = n_bits, random_state
    ...     def _fit(self, X, y, rng):
    ...         self.planes_ = rng.choice([-1.0, 1.0], (X.shape[1], self.n_bits))
    ...     def _project(self, X):
    ...         return X @ self.planes_
    >>> RandomSigns(8).fit_transform([[0, 1], [1, 0]]).shape
    (2, 8)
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
            Features, with the columns of the training data.

        Returns
        -------
        values : float32 array of shape (n, n_bits)
            Positive where the bit is 1.
        """
        return self._apply(X, self._project, np.float32, self._width())

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return the bits of each row. `hashlab.encode` gives them packed.

        Parameters
        ----------
        X : array of shape (n, n_features)
            Features, with the columns of the training data.

        Returns
        -------
        bits : uint8 array of shape (n, n_bits)
            Each is 0 or 1.
        """
        return self._apply(X, lambda block: self._project(block) > 0, np.uint8, self._width())


class LinearHasher(Hasher):
    """A hasher whose values are ``x @ weights_ + intercept_``."""

    def _set_planes(self, weights: np.ndarray, intercept: np.ndarray | float = 0) -> None:
        self.weights_ = np.ascontiguousarray(weights, np.float32)
        self.intercept_ = np.full(self.n_bits, intercept, np.float32)

    def _project(self, X: np.ndarray) -> np.ndarray:
        values = product(X, self.weights_)
        values += self.intercept_
        return values


class AnchorHasher(Hasher):
    """A hasher whose values are ``sum_j w_j(x) * embedding_[j]`` over x's nearest base points.

    Its ``base_`` has a point in each column, in the space of standardised, unit-length rows.
    """

    n_base: int | None
    base: str
    center: bool
    base_: np.ndarray
    sigma_: float
    embedding_: np.ndarray

    def base_weights(self, X: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's nearest base points and their weights.

        Parameters
        ----------
        X : array of shape (n, n_features)
            Features, with the columns of the training data.

        Returns
        -------
        indices : int array of shape (n, n_neighbors)
            The base points' column numbers in ``base_``, nearest first.
        weights : array of shape (n, n_neighbors)
            The weight of each of those base points. Each row sums to 1.
        """
        check_is_fitted(self)
        k = self.n_neighbors_
        both = self._apply(X, lambda block: np.hstack(self._tie(block)), np.float64, 2 * k)
        return both[:, :k].astype(np.int64), both[:, k:]

    def _base_size(self, n_rows: int, k: int | None, n_vectors: int = 0) -> int:
        """Settle m and k, for a method that takes `n_vectors` eigenvectors of its base."""
        check_choice("base", self.base, ["kmeans", "random"])
        least = 2 if k is None else check_integer("n_neighbors", k)
        check_rows("n_neighbors", least, n_rows)
        n_base = min(n_rows, max(min(400, n_rows // 2), least, 2 * n_vectors, 2))
        if self.n_base is not None:
            n_base = check_integer("n_base", self.n_base, 2, MAX_BASE)
        check_rows("n_base", n_base, n_rows)
        if least > n_base:
            raise ValueError(f"n_neighbors={k} cannot exceed n_base={n_base}.")
        if n_vectors >= n_base:
            raise ValueError(
                f"n_bits={self.n_bits} takes {n_vectors} eigenvectors, which needs more base "
                f"points than that; got n_base={n_base} from n_samples={n_rows}."
            )
        self.n_neighbors_ = k or min(50, max(2, n_base // 8))
        return n_base

    def _to_unit_length(self, X: np.ndarray) -> np.ndarray:
        if self.center:
            self._measure_from_quantile(X, 0.25)
        self.unit_length_ = X.shape[1] >= FEW_FEATURES or not self.center
        return unit_length(X) if self.unit_length_ else X

    def _tie(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        X = unit_length(X) if self.unit_length_ else X
        indices, squares = nearest_anchors(X, self.base_, self.n_neighbors_)
        return indices, anchor_weights(squares, self.sigma_)

    def _project(self, X: np.ndarray) -> np.ndarray:
        return blend(*self._tie(X), self.embedding_)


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
