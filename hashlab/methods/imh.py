"""Inductive manifold hashing."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from .._runtime.checks import check_choice, check_integer, check_number
from ..parts.anchors import anchor_weights, bandwidth, blend, choose_anchors, nearest_anchors
from ..parts.classes import anchors_by_class, discriminant_scores
from ..parts.pca import check_enough_features, pad_columns, principal_scores
from ..parts.rotation import learn_rotation
from ..parts.sne import elastic, sne
from ..parts.spectral import diffusion_map, laplacian_eigenmaps, locally_linear, training_smoothness
from ..parts.tsne import tsne
from .base import AnchorHasher, Seed, checked, draw_seed, estimator

_ITERATIVE = {"tsne": tsne, "sne": sne, "elastic": elastic}
_SPECTRAL = {
    "le": laplacian_eigenmaps, "le-b": laplacian_eigenmaps, "lle": locally_linear,
    "diffusion": diffusion_map, "pca": principal_scores,
}  # fmt: skip
# The weight of the base-to-training-set term in IMH-LE.
_LAMBDA = 2


@estimator
class IMH(AnchorHasher):
    """Inductive manifold hashing.

    The training rows are summarised by m base points ``c_j``, by default k-means centres. A
    manifold learner such as t-SNE embeds each as ``y_j``, in ``n_bits`` dimensions. An item x is
    placed at a weighted mean over its k nearest base points, and the signs of that place are its
    code::

        h(x) = sign(sum_j w_j y_j / sum_j w_j),    w_j = exp(-|x - c_j|^2 / sigma^2)

    Parameters
    ----------
    n_bits : int, default 64
        The code length. The embeddings "le", "le-b", "lle", "diffusion" and "pca" need it to be
        below ``n_base``, and "pca" also needs at least as many features.
    n_base : int or None, default None
        The number m of base points, at most 10,000. None means 400, or half of the rows if that is
        fewer. For the five embeddings above, None means at least ``2 * n_bits``, or all rows if
        there are fewer.
    n_neighbors : int, default 5
        The number k of base points that place an item.
    embedding : str or transformer, default "tsne"
        The manifold learner: "tsne", "sne", "le", "le-b", "lle", "elastic", "diffusion" or "pca".
        "le-b" is Laplacian eigenmaps of the base points alone, and "le" adds the paper's term that
        ties the base points to the training rows. If you give a transformer, a clone of it is
        fitted to the base points, with ``n_components`` set to ``n_bits`` if it has that parameter.
    base : str, default "kmeans"
        How the base points are chosen: as centres of "kmeans" (10 iterations), or as "random"
        training rows.
    rotate : bool, default False
        Rotate the embedding as `ITQ` does before taking signs.
    supervised : bool, default False
        Use the labels: choose base points within each class, and apply discriminant analysis to
        their embedding. A learnt rotation spreads the discriminant directions over the bits.
    perplexity : float, default 10.0
        The perplexity of the embeddings "tsne", "sne" and "elastic".
    n_iter : int, default 150
        The number of steps of "tsne", "sne" and "elastic". The authors run t-SNE for 1000, which
        gives a slightly lower mAP.
    center : bool, default True
        Subtract each feature's lower quartile before scaling rows to unit length, so that a shift
        of the features changes nothing. Rows of under 16 features then keep their length. False
        scales all rows as they are, as the authors do.
    max_samples : int, "auto" or None, default "auto"
        The fit draws at most this many rows. None uses all rows. "auto" is 100,000, except that
        "le" takes 30,000, which raises its mAP by a point.
    random_state : int, RandomState, Generator or None
        Seeds the fit. With an int, each fit gives the same model.

    Attributes
    ----------
    base_ : array of shape (n_features, n_base)
        The base points as columns, in the space of the centred and scaled rows.
    embedding_ : array of shape (n_base, n_bits)
        The base points' embedding.
    sigma_ : float
        The width in the weights: the mean distance from a row to its k-th nearest base point.
    base_labels_ : array of shape (n_base,) or None
        With ``supervised=True``, each base point's class, numbered from 0 in sorted order.

    References
    ----------
    Shen, Shen, Shi, van den Hengel and Tang, "Inductive Hashing on Manifolds", CVPR 2013.

    Examples
    --------
    >>> import hashlab as hl
    >>> split = hl.split(hl.datasets.load("digits"))
    >>> split.score(split.fit(hl.IMH(32, random_state=0))).map > 0.7
    True
    """

    n_bits: int = 64
    n_base: int | None = None
    n_neighbors: int = checked(5, check_integer)
    embedding: Any = "tsne"
    base: str = "kmeans"
    rotate: bool = False
    supervised: bool = False
    perplexity: float = checked(10.0, check_number, 1)
    n_iter: int = checked(150, check_integer)
    center: bool = True
    max_samples: int | str | None = "auto"
    random_state: Seed = None

    def _max_samples(self) -> Any:
        if self.max_samples == "auto":
            return 30_000 if self.embedding == "le" else 100_000
        return self.max_samples

    def _fit(self, X: np.ndarray, y: np.ndarray | None, rng: np.random.Generator) -> None:
        if not hasattr(self.embedding, "fit_transform"):
            check_choice("embedding", self.embedding, [*_ITERATIVE, *_SPECTRAL])
        k, turns = self.n_neighbors, self.rotate or self.supervised
        m = self._base_size(len(X), k, self.n_bits if self.embedding in [*_SPECTRAL] else 0)
        X = self._to_unit_length(X)

        # 1. Choose the base points.
        if y is None:
            self.base_, self.base_labels_ = choose_anchors(X, m, self.base, draw_seed(rng)), None
        else:
            self.base_, self.base_labels_ = anchors_by_class(X, y, m, self.base, draw_seed(rng))

        # 2. Sigma is the mean distance to the k-th nearest. For that alone, a few rows will do.
        X = X if turns or self.embedding == "le" else X[:: len(X) // 5000 + 1]
        indices, squares = nearest_anchors(X, self.base_, k)
        self.sigma_ = bandwidth(squares)

        # 3. Embed the base, and centre the embedding.
        table = self._embed_base(indices, squares, draw_seed(rng))
        table = table - table.mean(axis=0)

        # 4. The journal's variants part the classes, and turn the embedding as ITQ does.
        if self.base_labels_ is not None:
            table = discriminant_scores(table, self.base_labels_)
        if turns:
            placed = blend(indices, anchor_weights(squares, self.sigma_), table)
            mean = placed.mean(axis=0)  # weights sum to 1, so it folds into the table
            table = (table - mean) @ learn_rotation(placed - mean, self.n_bits, 50, draw_seed(rng))
        elif table.shape[1] != self.n_bits:
            raise ValueError(
                f"The embedding gave {table.shape[1]} dimensions for n_bits={self.n_bits}. "
                "Make them equal, or pass rotate=True."
            )
        self.embedding_ = np.ascontiguousarray(table, np.float32)

    def _embed_base(self, indices: np.ndarray, squares: np.ndarray, seed: int) -> np.ndarray:
        points, n_dims = self.base_.T, self.n_bits
        if not isinstance(self.embedding, str):
            return _by_transformer(self.embedding, points, n_dims, seed)
        if self.embedding in _ITERATIVE:
            return _ITERATIVE[self.embedding](points, n_dims, self.perplexity, self.n_iter, seed)
        learner: Any = _SPECTRAL[self.embedding]
        if self.embedding == "le":
            term = training_smoothness(indices, squares, self.sigma_, len(points))
            learner = partial(learner, extra=_LAMBDA * term)
        elif self.embedding == "pca":
            check_enough_features(n_dims, points.shape[1])
        return pad_columns(learner(points, n_dims), n_dims)


def _by_transformer(given: Any, points: np.ndarray, n_dims: int, seed: int) -> np.ndarray:
    learner = clone(given, safe=False)
    params = learner.get_params() if hasattr(learner, "get_params") else {}
    if "n_components" in params:
        learner.set_params(n_components=n_dims)
    if params.get("random_state", 0) is None:
        learner.set_params(random_state=seed)
    table = np.asarray(learner.fit_transform(points.copy()))
    if not np.isfinite(table).all():
        raise ValueError(f"The embedding {learner!r} returned NaN or infinity.")
    return table
