"""GreedyHash, in its unsupervised form."""

from typing import Any, ClassVar

from .._runtime.checks import check_choice, check_number
from ..parts.tensors import pair_cosines, straight_through
from .base import checked
from .neural import NeuralHasher


class GreedyHash(NeuralHasher):
    """An unsupervised head whose codes keep the features' cosines.

    The loss sees the bits ``b = sign(h)`` themselves, and their gradient is handed on to h::

        loss = (cos(b_i, b_j) - cos(x_i, x_j))^2 + quantization * ||h| - 1|^3

    Parameters
    ----------
    n_bits : int, default 64
    quantization : float, default 0.1
    pairs : {"all", "halves"}
        Every pair in a batch, or each item with one from the other half. The expected loss is the
        same, but the first is less noisy, and so gives better codes in fewer steps.
    **others
        As for `NeuralHasher`. Here the batches are smaller, and the rate is higher.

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
