"""What a hasher's score should be read against: other ways to store an item in a few bytes."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy.special import log_softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from .._runtime.checks import check_integer
from .._runtime.extras import require
from .._runtime.heaps import first_rows
from .._runtime.threads import run_all, spans, thread_count
from ..codes.index import HammingIndex
from ..codes.packing import MAX_BITS, count_distinct, pack, unpack
from ..methods.base import RowTransformer, Seed, checked, draw_seed, estimator
from ..methods.registry import METHODS, full_name, label_of, plain_name
from ..metrics.histograms import score_ranking
from ..metrics.rankings import Ranking, score_hamming
from ..metrics.relevance import Relevance
from ..metrics.scores import Scores
from ..parts.anchors import weight_matrix
from ..parts.classes import with_label_matrix
from ..parts.features import standardize
from ..parts.products import product
from .preparation import Steps, prepared

EXACT = "Exact search"


class Reference(RowTransformer):
    """A row of a sweep that is no hasher. It stores bytes of its own, and ranks in its own way.

    A subclass's ``_project`` gives those bytes, and its ``_measure`` the distances to them.
    """

    ranks_by: ClassVar[str]
    cites: ClassVar[str] = ""  # keys of references.bib
    max_samples: int | None = 65_536  # as many as faiss takes

    def transform(self, X: Any) -> np.ndarray:
        """Return the bytes that are stored for each row, of shape (n, n_bytes)."""
        return self._apply(X, self._project, np.uint8, self._width())

    def ranking(self, steps: Steps) -> Ranking:
        """Return its ranking, once it is fitted behind a split's steps."""

        def of_queries(_: Any, X: np.ndarray) -> np.ndarray:
            return standardize(prepared(steps, X), self.mean_, self.scale_)

        return Ranking(self.ranks_by, of_queries, lambda whole, X: whole.transform(X), self._score)

    def nearest(self, queries: np.ndarray, codes: np.ndarray, k: int) -> np.ndarray:
        """Return the first k rows of its ranking for each standardised query, ties by row."""
        distances_of, first = self._measure(queries, codes), partial(first_rows, k=k)
        blocks = spans(len(queries), 2**24 // len(codes) + 1)
        return np.vstack([run_all(first, list(distances_of(block))) for block in blocks])

    def _score(self, queries: Any, codes: Any, truth: Relevance, k: int, radius: int) -> Scores:
        """Score the ranking of the stored bytes for standardised queries."""
        k = truth.checked_k(queries, codes, k)
        scores = score_ranking(self._measure(queries, codes), truth, k, type(self).__name__)
        return replace(scores, n_distinct=count_distinct(codes))

    def _measure(self, queries: np.ndarray, codes: np.ndarray) -> Callable[[slice], np.ndarray]:
        """Return the function from a block of the queries to their distances from all codes."""
        raise NotImplementedError


@estimator
class Sign(Reference):
    """One bit a feature: whether it is above zero, as vector databases quantise embeddings.

    A feature that is never on both sides of zero, such as a pixel, is cut at its mean instead.
    """

    ranks_by = "Hamming distance, with one bit a feature"
    center = False

    random_state: Seed = None

    def _fit(self, X: np.ndarray, y: Any, rng: np.random.Generator) -> None:
        self._n_features_out = -(-X.shape[1] // 8)
        if X.shape[1] > MAX_BITS:
            raise ValueError(f"Codes have at most {MAX_BITS:,} bits, got {X.shape[1]:,} features.")
        has_both = (X.min(axis=0) < 0) & (X.max(axis=0) > 0)
        self.thresholds_ = np.where(has_both, 0, X.mean(axis=0, dtype=float))

    def _project(self, X: np.ndarray) -> np.ndarray:
        return pack(self.thresholds_ < X)

    def nearest(self, queries: np.ndarray, codes: np.ndarray, k: int) -> np.ndarray:
        """Return the k nearest rows by Hamming distance."""
        return HammingIndex(codes).search(self._project(queries), k)[1]

    def _score(self, queries: Any, codes: Any, truth: Relevance, k: int, radius: int) -> Scores:
        return score_hamming(self._project(queries), codes, truth, k, radius)


@estimator
class Classifier(Reference):
    """Logistic regression. An item is stored as its predicted class, or set of classes.

    Items rank by the chance that the query has one of their classes (Sablayrolles et al., 2017).
    """

    ranks_by = "the query's probability of an item's predicted class"
    cites = "sablayrolles2017how"
    supervised = True

    random_state: Seed = None

    def _fit(self, X: np.ndarray, y: Any, rng: np.random.Generator) -> None:
        X, Y = with_label_matrix(X, y)
        self.several_ = bool(Y.sum(axis=1).max() > 1)
        # The penalty is that of alpha = 1 for features with a mean variance of 1.
        regression, planes = LogisticRegression(alpha=1 / X.shape[1], max_iter=300), []
        for target in Y.T if self.several_ else [Y.argmax(axis=1)]:
            if target.min() == target.max():  # every item has this label
                planes.append(np.r_[np.zeros(X.shape[1]), 30][None])
                continue
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                regression.fit(X, target)
            planes.append(np.column_stack([regression.coef_, regression.intercept_]))
        if len(stacked := np.vstack(planes)) == 1:  # two classes share one plane
            stacked = np.vstack([0 * stacked, stacked])
        self.weights_, self.intercept_ = stacked[:, :-1].T, stacked[:, -1]
        n_bits = len(stacked) if self.several_ else (len(stacked) - 1).bit_length()
        self._n_features_out = -(-n_bits // 8)

    def _logits(self, X: np.ndarray) -> np.ndarray:
        return product(X, self.weights_) + self.intercept_.astype(float)

    def _project(self, X: np.ndarray) -> np.ndarray:
        logits = self._logits(X)
        if self.several_:
            return pack((logits > 0) | (logits == logits.max(axis=1, keepdims=True)))
        return logits.argmax(axis=1)[:, None].astype(f"<u{self._width()}").view(np.uint8)

    def _measure(self, queries: np.ndarray, codes: np.ndarray) -> Callable[[slice], np.ndarray]:
        logits = self._logits(queries)
        if self.several_:  # the logarithm of the chance that the query has none of a set
            sets, own = np.unique(codes, axis=0, return_inverse=True)
            logs, sets = -np.logaddexp(0, logits), unpack(sets, logits.shape[1]).T.astype(float)
            return lambda block: (logs[block] @ sets)[:, own]
        costs, own = -log_softmax(logits, axis=1), codes.view(f"<u{self._width()}")[:, 0]
        return lambda block: costs[block][:, own]


@estimator
class PQ(Reference):
    """faiss's product quantiser, with up to 256 centroids a byte. The query is not quantised."""

    ranks_by = "faiss's distance from the unquantised query"
    cites = "jegou2011product douze2024faiss"

    n_bits: int = checked(64, check_integer, 1, MAX_BITS)
    random_state: Seed = None

    def _fit(self, X: np.ndarray, y: Any, rng: np.random.Generator) -> None:
        require("faiss", type(self).__name__)
        import faiss

        self.transforms_, self.index_ = self._untrained(faiss, X, draw_seed(rng))
        self._n_features_out = self.index_.sa_code_size()
        before = faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(thread_count())  # holding BLAS to one thread held faiss too
        try:
            for transform in self.transforms_:
                if not transform.is_trained:
                    transform.train(X)
                X = transform.apply(X)
            self.index_.train(X)
        finally:
            faiss.omp_set_num_threads(before)
        matrices = sum(one.A.size() for one in self.transforms_ if hasattr(one, "A"))
        self.nbytes = faiss.serialize_index(self.index_).nbytes + 4 * matrices

    def _untrained(self, faiss: Any, X: np.ndarray, seed: int) -> tuple[list, Any]:
        """Return faiss's transforms and the index behind them."""
        n_parts = -(-int(self.n_bits) // 8)
        depth = int(self.n_bits) // n_parts  # 12 bits are two parts of 6
        if len(X) < 2**depth:
            raise ValueError(f"{2**depth} centroids need as many training rows, got {len(X)}.")
        width = -(-X.shape[1] // n_parts) * n_parts  # zeros are spread in to make the parts equal
        index = faiss.IndexPQ(width, n_parts, depth)
        index.pq.cp.seed, index.pq.cp.min_points_per_centroid = seed, 1  # or faiss prints advice
        return [faiss.RemapDimensionsTransform(X.shape[1], width, True)], index

    def _transformed(self, X: np.ndarray) -> np.ndarray:
        for transform in self.transforms_:
            X = transform.apply(X)
        return X

    def _project(self, X: np.ndarray) -> np.ndarray:
        return self.index_.sa_encode(self._transformed(X))

    def _measure(self, queries: np.ndarray, codes: np.ndarray) -> Callable[[slice], np.ndarray]:
        """Add up faiss's tables of distances. Its search would sort them too, which is slow."""
        from faiss import swig_ptr, unpack_bitstrings

        pq, queries = self.index_.pq, self._transformed(queries)
        entries = unpack_bitstrings(codes, pq.M, pq.nbits) + pq.ksub * np.arange(pq.M)
        picks = weight_matrix(entries, np.ones(entries.shape, np.float32), pq.M * pq.ksub)

        def distances_of(block: slice) -> np.ndarray:
            tables = np.empty((len(part := queries[block]), picks.shape[1]), np.float32)
            pq.compute_distance_tables(len(part), swig_ptr(part), swig_ptr(tables))
            return np.ascontiguousarray((picks @ tables.T).T)

        return distances_of


class OPQ(PQ):
    """faiss's product quantiser behind its learnt rotation."""

    cites = "ge2013optimized douze2024faiss"

    def _untrained(self, faiss: Any, X: np.ndarray, seed: int) -> tuple[list, Any]:
        transforms, index = super()._untrained(faiss, X, seed)
        rotation = faiss.OPQMatrix(index.d, index.pq.M)
        # The rotation is learnt with a quantiser of its own, and only points to it.
        rotation.pq = self._learner = faiss.ProductQuantizer(index.d, index.pq.M, index.pq.nbits)
        self._learner.cp = index.pq.cp
        return [*transforms, rotation], index


class RaBitQ(PQ):
    """faiss's RaBitQ. Two factors take 8 of its bytes, and the rest are signs.

    Those are of the top principal coordinates, or of padded features, under a random rotation.
    """

    cites = "gao2024rabitq douze2024faiss"

    def _untrained(self, faiss: Any, X: np.ndarray, seed: int) -> tuple[list, Any]:
        if (n_signs := int(self.n_bits) - 64) < 1:
            raise ValueError(
                f"RaBitQ stores 64 bits of factors beside its signs, so it needs more than 64 bits "
                f"in all; got n_bits={self.n_bits}."
            )
        n_axes = min(n_signs, *X.shape)
        rotation = faiss.RandomRotationMatrix(n_axes, n_signs)
        rotation.init(seed)
        index = faiss.IndexRaBitQ(n_signs)
        index.qb = 0  # the query keeps its floats
        return [faiss.PCAMatrix(X.shape[1], n_axes), rotation], index

    def _measure(self, queries: np.ndarray, codes: np.ndarray) -> Callable[[slice], np.ndarray]:
        queries = self._transformed(queries)
        self.index_.reset()
        self.index_.add_sa_codes(codes)

        def distances_of(block: slice) -> np.ndarray:
            ordered, rows = self.index_.search(queries[block], len(codes))
            np.put_along_axis(distances := np.empty_like(ordered), rows, ordered, axis=1)
            return distances

        return distances_of


REFERENCES = {kind.__name__: kind for kind in (Sign, Classifier, PQ, OPQ, RaBitQ)}


def row_name(method: Any) -> str:
    """Return the name under which a sweep shows a method or a reference."""
    if not isinstance(method, str):
        return label_of(method)
    known = {"exact": EXACT} | {plain_name(name): name for name in (EXACT, *REFERENCES)}
    try:
        return full_name(method)
    except ValueError:
        if plain_name(method) not in known:
            raise
        return known[plain_name(method)]


def resolved(method: Any) -> Any:
    """Return what `make_model` takes for a row of a sweep, or None for exact search."""
    if isinstance(method, str) and (name := row_name(method)) not in METHODS:
        method = None if name == EXACT else REFERENCES.get(name, name)
    return method() if isinstance(method, type) else method
