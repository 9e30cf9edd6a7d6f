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
    """Similarity distribution calibration: an unsupervised head that keeps the order of cosines.

    The pairs in a batch are sorted by the cosine between their features. The k-th pair gets as its
    target ``T_k``, the matching quantile of a symmetric beta distribution on [-1, 1]. So the
    cosines between the head's outputs h keep their order, and are spread over that range::

        loss = |cos(h_i, h_j) - T_k| + quantization * (1 - cos(h, sign(h)))

    The paper's term for augmented images is left out.

    Parameters
    ----------
    n_bits : int, default 64
        The code length.
    beta : float, default 5
        Both parameters of the beta distribution. A larger value keeps the targets nearer to 0.
    quantization : float, default 1
        The weight of the term that turns h towards its signs.
    **others
        The parameters of `NeuralHasher`, with the defaults ``n_layers=1``, ``batch_norm=True`` and
        ``learning_rate=0.01``.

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
