"""Similarity distribution calibration."""

from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
from scipy.special import betaincinv

from .._runtime.checks import check_number
from ..parts.tensors import pair_cosines, unit_rows
from .base import checked
from .neural import SCHEDULE, NeuralHasher


class SDC(NeuralHasher):
    """An unsupervised head that keeps the order of the cosines, and spreads them over [-1, 1].

    Pairs are sorted by their features' cosine, and the k-th gets the matching quantile T_k of a
    symmetric beta distribution as its target. The paper's term for augmented images is left out::

        loss = |cos(h_i, h_j) - T_k| + quantization * (1 - cos(h, sign(h)))

    Parameters
    ----------
    n_bits : int, default 64
    beta : float, default 5
        Both parameters of the distribution.
    quantization : float, default 1
    **others
        As for `NeuralHasher`. Here the head has a hidden layer and ends in batch normalisation,
        and the rate is higher.

    Attributes
    ----------
    authors : dict
        The authors' settings, as in ``SDC(64, **SDC.authors)``.

    References
    ----------
    Ng et al., "Unsupervised Hashing with Similarity Distribution Calibration", BMVC 2023.

    Examples
    --------
    >>> import hashlab as hl
    >>> split = hl.split(hl.datasets.load("digits"))
    >>> split.score(split.fit(hl.SDC(32, random_state=0))).map > 0.55
    True
    """

    authors: ClassVar[dict[str, Any]] = SCHEDULE | {"n_hidden": None, "activation": "gelu"}

    beta: float = checked(5.0, check_number, above=True)
    quantization: float = checked(1.0, check_number)
    n_layers: int = 1
    batch_norm: bool = True
    learning_rate: float = 0.01

    def loss(self, h: Any, x: Any, y: Any) -> Any:
        cosines = pair_cosines(h)[pair_cosines(x).argsort()]
        errors = cosines - h.new_tensor(_quantiles(self.beta, len(cosines)))
        agreement = (unit_rows(h) * h.detach().sign()).sum(dim=1) / self.n_bits**0.5
        return errors.abs().mean() + self.quantization * (1 - agreement.mean())


@lru_cache(8)
def _quantiles(beta: float, n_pairs: int) -> np.ndarray:
    return 2 * betaincinv(beta, beta, (np.arange(n_pairs) + 0.5) / n_pairs) - 1
