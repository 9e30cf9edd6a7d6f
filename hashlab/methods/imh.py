"""Inductive manifold hashing."""

from typing import Any

import numpy as np

from .._runtime.checks import check_choice, check_integer, check_number
from .anchored import AnchoredHasher
from .anchors import anchor_weights, blend
from .base import Seed, draw_seed
from .embeddings import discriminant, learners
from .rotation import learn_rotation


class IMH(AnchoredHasher):
    """Inductive manifold hashing (Shen, Shen, Shi, van den Hengel and Tang, CVPR 2013).

    A manifold learner embeds a few hundred base points in ``n_bits`` dimensions. Any item is placed
    at a weighted mean of its nearest base points' embeddings, and its code is the signs.

    Parameters
    ----------
    n_bits : int, default 64
        For the spectral embeddings it must be below `n_base`.
    n_base : int or None, default None
        The number m of base points. None means 400, or half of the rows if that is fewer.
    n_neighbors : int, default 5
        The number k of base points that place an item.
    embedding : str or transformer, default "tsne"
        "tsne", "sne", "le" (Laplacian eigenmaps with the base-to-training-set term), "le-b"
        (without it), "lle", "elastic", "diffusion" or "pca". Or any transformer: a clone of it is
        fitted to the base, with ``n_components`` set to `n_bits` if it has that parameter.
    base : str, default "kmeans"
        "kmeans" (10 iterations) or "random" training rows.
    rotate : bool, default False
        Turn the embedding as ITQ does before taking signs.
    supervised : bool, default False
        Use ``y``: choose base points within each class, and apply discriminant analysis to their
        embedding. Its directions are spread over the bits by a learnt rotation.
    perplexity : float, default 10.0
        For t-SNE, SNE and the elastic embedding.
    n_iter : int, default 150
        Steps of those three. The authors run t-SNE for 1000, which gives a slightly lower mAP.
    center : bool, default True
        Measure from the data's own origin before scaling rows to unit length, so that a shift of
        the features changes nothing. False measures from zero, as the authors do.
    max_samples : int, "auto" or None, default "auto"
        The fit draws at most this many rows. "auto" is 100,000, or 30,000 for "le", whose mAP is
        a point higher with that.
    random_state : int, RandomState, Generator or None

    Attributes
    ----------
    base_ : array of shape (n_features, n_base)
    embedding_ : array of shape (n_base, n_bits)
    sigma_ : float
    base_labels_ : array of shape (n_base,) or None
        In the supervised variant, each base point's class, counted in sorted order.
    """

    def __init__(
        self,
        n_bits: int = 64,
        *,
        n_base: int | None = None,
        n_neighbors: int = 5,
        embedding: Any = "tsne",
        base: str = "kmeans",
        rotate: bool = False,
        supervised: bool = False,
        perplexity: float = 10.0,
        n_iter: int = 150,
        center: bool = True,
        max_samples: int | str | None = "auto",
        random_state: Seed = None,
    ) -> None:
        self.n_bits = n_bits
        self.n_base = n_base
        self.n_neighbors = n_neighbors
        self.embedding = embedding
        self.base = base
        self.rotate = rotate
        self.supervised = supervised
        self.perplexity = perplexity
        self.n_iter = n_iter
        self.center = center
        self.max_samples = max_samples
        self.random_state = random_state

    def _check_params(self) -> None:
        super()._check_params()
        check_integer("n_neighbors", self.n_neighbors)
        check_integer("n_iter", self.n_iter)
        check_number("perplexity", self.perplexity, 1)
        if not hasattr(self.embedding, "fit_transform"):
            check_choice("embedding", self.embedding, learners.LEARNERS)

    def _max_samples(self) -> Any:
        if self.max_samples == "auto":
            return 30_000 if self.embedding == "le" else 100_000
        return self.max_samples

    def _supervised(self) -> bool:
        return self.supervised

    def _embeds_training_rows(self) -> bool:
        return self.embedding == "le" or self.rotate or self.supervised

    def _n_vectors(self) -> int:
        return self.n_bits if self.embedding in learners.SPECTRAL else 0

    def _choose_base(
        self, X: np.ndarray, y: np.ndarray | None, n_base: int, seed: int
    ) -> np.ndarray:
        choose = super()._choose_base
        self.base_labels_ = None
        if y is None:
            return choose(X, y, n_base, seed)
        classes, sizes = discriminant.share_base(y, n_base)
        self.base_labels_ = np.repeat(np.arange(len(classes)), sizes)
        parts = [
            choose(X[y == c], None, int(size), seed) for c, size in zip(classes, sizes, strict=True)
        ]
        return np.hstack(parts)

    def _embed(
        self, indices: np.ndarray, squares: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        self.embedding_seed_ = draw_seed(rng)
        problem = learners.Problem(
            self.base_.T, self.n_bits, self.perplexity, self.n_iter, self.embedding_seed_,
            indices, squares, self.sigma_,
        )  # fmt: skip
        table = learners.embed(self.embedding, problem)
        if self.base_labels_ is not None:
            table = discriminant.project(table, self.base_labels_)
        if self.rotate or self.supervised:
            placed = blend(indices, anchor_weights(squares, self.sigma_), table)
            # Weights sum to 1, so the mean and the rotation fold into the table.
            mean = placed.mean(axis=0)
            return (table - mean) @ learn_rotation(placed - mean, self.n_bits, 50, draw_seed(rng))
        if table.shape[1] != self.n_bits:
            raise ValueError(
                f"The embedding gave {table.shape[1]} dimensions for n_bits={self.n_bits}. "
                "Make them equal, or pass rotate=True."
            )
        return table
