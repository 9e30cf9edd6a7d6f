"""Bi-half."""

from typing import Any, ClassVar

from .._runtime.checks import check_number
from ..parts.tensors import pair_cosines, straight_through
from .base import checked
from .neural import NeuralHasher


class BiHalf(NeuralHasher):
    """Bi-half: an unsupervised head in which each bit is 1 for half of the items.

    In training, a bit b is +1 for the half of the batch in which the head's output h is larger, and
    -1 for the rest. Its gradient is passed to h unchanged. For two items with the features ``x_i``
    and ``x_j``::

        loss = (cos(b_i, b_j) - cos(x_i, x_j))^2 + gamma / 2 * (h - b)^2

    Parameters
    ----------
    n_bits : int, default 64
        The code length.
    gamma : float, default 6
        The weight of the second term, whose gradient is the paper's ``gamma * (h - b)``.
    **others
        The parameters of `NeuralHasher`, with the defaults ``learning_rate=0.007``,
        ``batch_size=64`` and ``min_steps=1800``.

    Attributes
    ----------
    authors : dict
        The authors' settings, as in ``BiHalf(64, **BiHalf.authors)``.

    References
    ----------
    Li and van Gemert, "Deep Unsupervised Image Hashing by Maximizing Bit Entropy", AAAI 2021.

    Examples
    --------
    >>> import hashlab as hl
    >>> split = hl.split(hl.datasets.load("digits"))
    >>> split.score(split.fit(hl.BiHalf(32, random_state=0))).map > 0.55
    True
    """

    authors: ClassVar[dict[str, Any]] = {
        "rescale": False, "optimizer": "sgd", "learning_rate": 1e-4, "weight_decay": 5e-4,
        "batch_size": 32, "n_epochs": 300, "decay_every": 120,
    }  # fmt: skip

    gamma: float = checked(6.0, check_number)
    learning_rate: float = 7e-3
    batch_size: int = 64
    min_steps: int = 1800

    def loss(self, h: Any, x: Any, y: Any) -> Any:
        bits = 2.0 * (h > h.detach().median(dim=0).values) - 1
        errors = pair_cosines(straight_through(h, bits)) - pair_cosines(x)
        return errors.square().mean() + self.gamma / 2 * (h - bits).square().mean()
