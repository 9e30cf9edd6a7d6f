"""Self-taught hashing."""

import numpy as np

from .._runtime.checks import check_integer, check_number
from ..parts.affinities import cosine_graph
from ..parts.features import unit_length
from ..parts.spectral import laplacian_eigenvectors
from ..parts.svm import BitClassifiers
from .base import LinearHasher, Seed, checked, estimator


@estimator
class STH(LinearHasher):
    """Self-taught hashing.

    The training rows are linked to their nearest neighbours by cosine. Their codes are the
    Laplacian eigenvectors of that graph, each cut at its median. One linear SVM for each bit then
    learns to predict those codes.

    Parameters
    ----------
    n_bits : int, default 64
        The code length. It must be below the number of training rows.
    n_neighbors : int, default 25
        The neighbours of each row in the graph, limited to a third of the rows.
    C : float, default 1.0
        The SVMs' penalty.
    max_samples : int or None, default 10000
        The fit draws at most this many rows, as the cost of the graph grows with their square. None
        uses all rows.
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
    Zhang, Wang, Cai and Lu, "Self-Taught Hashing for Fast Similarity Search", SIGIR 2010.

    Examples
    --------
    >>> import hashlab as hl
    >>> split = hl.split(hl.datasets.load("digits"))
    >>> split.score(split.fit(hl.STH(16, random_state=0))).map > 0.4
    True
    """

    n_bits: int = 64
    n_neighbors: int = checked(25, check_integer)
    C: float = checked(1.0, check_number, above=True)
    max_samples: int | None = 10_000
    random_state: Seed = None

    def _fit(self, X: np.ndarray, y: np.ndarray | None, rng: np.random.Generator) -> None:
        if self.n_bits >= len(X):
            raise ValueError(
                f"n_bits={self.n_bits} needs more rows than that, got n_samples={len(X)}."
            )
        graph = cosine_graph(unit_length(X.copy()), min(self.n_neighbors, max(1, len(X) // 3)))
        vectors = laplacian_eigenvectors(graph, self.n_bits, rng)
        self._set_planes(*BitClassifiers(X, self.C).fit(vectors > np.median(vectors, axis=0)))
