"""GreedyHash, in its unsupervised form."""

from typing import Any, ClassVar

from .._runtime.checks import check_choice, check_number
from ..parts.tensors import pair_cosines, straight_through
from .base import checked
from .neural import NeuralHasher


class GreedyHash(NeuralHasher):
    """GreedyHash: an unsupervised head whose codes keep the cosines between the features.

    With the head's output h, the loss is computed on the bits ``b = sign(h)``, and their gradient
    is passed to h unchanged. For two items with the features ``x_i`` and ``x_j``::

        loss = (cos(b_i, b_j) - cos(x_i, x_j))^2 + quantization * abs(abs(h) - 1)^3

    Parameters
    ----------
    n_bits : int, default 64
        The code length.
    quantization : float, default 0.1
        The weight of the term that pulls h towards -1 and 1.
    pairs : {"all", "halves"}, default "all"
        "all" takes every pair in a batch. "halves" pairs each item with one from the other half of
        the batch. The expected loss is the same, but "all" is less noisy, and so gives better codes
        in fewer steps.
    **others
        The parameters of `NeuralHasher`, with the defaults ``learning_rate=0.01``,
        ``batch_size=64`` and ``min_steps=1200``.

    Attributes
    ----------
    authors : dict
        The authors' settings, as in ``GreedyHash(64, **GreedyHash.authors)``.

    References
    ----------
    Su, Zhang, Han and Tian, "Greedy Hash: Towards Fast Optimization for Accurate Hash Coding in
    CNN", NeurIPS 2018.

    Examples
    --------
    >>> import hashlab as hl
    >>> split = hl.split(hl.datasets.load("digits"))
    >>> split.score(split.fit(hl.GreedyHash(32, random_state=0))).map > 0.55
    True
    """

    authors: ClassVar[dict[str, Any]] = {
        "pairs": "halves", "rescale": False, "optimizer": "sgd", "learning_rate": 1e-4,
        "weight_decay": 5e-4, "batch_size": 32, "n_epochs": 60, "decay_every": 60,
    }  # fmt: skip

    quantization: float = checked(0.1, check_number)
    pairs: str = checked("all", check_choice, ["all", "halves"])
    learning_rate: float = 0.01
    batch_size: int = 64
    min_steps: int = 1200

    def loss(self, h: Any, x: Any, y: Any) -> Any:
        bits = straight_through(h, h.sign())
        errors = pair_cosines(bits, self.pairs) - pair_cosines(x, self.pairs)
        return errors.square().mean() + self.quantization * (h.abs() - 1).abs().pow(3).mean()
