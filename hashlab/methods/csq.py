"""Central similarity quantisation."""

from typing import Any, ClassVar

import numpy as np

from .._runtime.checks import check_choice, check_number
from ..parts.classes import CENTERS, SIGNS, class_codes
from .base import checked
from .neural import NeuralHasher


class CSQ(NeuralHasher):
    """Central similarity quantisation: a supervised head that pulls each item to its class's code.

    Each class has a fixed code, its centre. An item's target t is the sign of the sum of its
    classes' centres. With the head's output h and ``u = tanh(h)``::

        loss = cross_entropy((u + 1) / 2, (t + 1) / 2) + quantization * (|u| - 1)^2

    Parameters
    ----------
    n_bits : int, default 64
        The code length.
    quantization : float, default 1e-4
        The weight of the term that pulls u towards -1 and 1.
    centers : {"spread", "hadamard", "random"}, default "spread"
        How the centres are chosen. "spread" draws rows from a Hadamard matrix. "hadamard" takes its
        first rows, which makes many bits copies of each other if there are few classes. "random"
        draws each bit on its own.
    **others
        The parameters of `NeuralHasher`, with the defaults ``n_layers=1``, ``dropout=0.3``,
        ``batch_norm=True`` and ``min_steps=600``.

    Attributes
    ----------
    centers_ : array of shape (n_classes, n_bits)
        Each class's centre, of -1 and 1.
    authors : dict
        The authors' settings, as in ``CSQ(64, **CSQ.authors)``.

    References
    ----------
    Yuan et al., "Central Similarity Quantization for Efficient Image and Video Retrieval",
    CVPR 2020.

    Examples
    --------
    >>> import hashlab as hl
    >>> split = hl.split(hl.datasets.load("digits"))
    >>> split.score(split.fit(hl.CSQ(32, random_state=0))).map > 0.9
    True
    """

    supervised = True
    authors: ClassVar[dict[str, Any]] = {
        "quantization": 0.05, "n_layers": 2, "n_hidden": None, "dropout": 0.5, "rescale": False,
        "learning_rate": 1e-3, "weight_decay": 0, "batch_size": 64, "n_epochs": 90,
        "decay_every": 10, "decay": 0.7, "centers": "hadamard", "batch_norm": False,
    }  # fmt: skip

    quantization: float = checked(1e-4, check_number)
    centers: str = checked("spread", check_choice, CENTERS)
    n_layers: int = 1
    dropout: float = 0.3
    batch_norm: bool = True
    min_steps: int = 600

    def prepare(self, n_classes: int, rng: np.random.Generator) -> None:
        self.centers_ = class_codes(n_classes, self.n_bits, self.centers, rng)
        self.tie_breaks_ = rng.choice(SIGNS / 2, self.n_bits)

    def loss(self, h: Any, x: Any, y: Any) -> Any:
        targets = (y @ h.new_tensor(self.centers_) + h.new_tensor(self.tie_breaks_)).sign()
        # As (tanh(h) + 1) / 2 is sigmoid(2 h), this is the cross-entropy, and cannot overflow.
        entropy = (-2 * targets * h).logaddexp(h.new_zeros(()))
        return (entropy + self.quantization * (h.tanh().abs() - 1).square()).mean()
