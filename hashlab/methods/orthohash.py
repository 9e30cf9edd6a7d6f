"""OrthoHash."""

from typing import Any, ClassVar

import numpy as np

from .._runtime.checks import check_choice, check_number
from ..parts.classes import CENTERS, class_codes
from ..parts.tensors import unit_rows
from .base import checked
from .neural import SCHEDULE, NeuralHasher


class OrthoHash(NeuralHasher):
    """OrthoHash: a supervised head whose one loss is a softmax over cosines to class codes.

    Each class k has a fixed code ``t_k``. With the head's output h and the labels y as 0 and 1, the
    loss is::

        loss = cross_entropy(softmax(scale * (cos(h, t_k) - margin * y_k)), y / sum(y))

    So an item with several classes gives each an equal weight. Batch normalisation balances the
    bits.

    Parameters
    ----------
    n_bits : int, default 64
        The code length.
    scale : float, default 8
        The factor on the cosines before the softmax.
    margin : float, default 0.2
        What is subtracted from the cosine to an item's own classes.
    centers : {"spread", "hadamard", "random"}, default "spread"
        How the classes' codes are chosen, as for `CSQ`.
    **others
        The parameters of `NeuralHasher`, with the defaults ``n_layers=1``, ``dropout=0.3``,
        ``batch_norm=True`` and ``min_steps=600``.

    Attributes
    ----------
    centers_ : array of shape (n_classes, n_bits)
        Each class's code, of -1 and 1.
    authors : dict
        The authors' settings, as in ``OrthoHash(64, **OrthoHash.authors)``.

    References
    ----------
    Hoe et al., "One Loss for All: Deep Hashing with a Single Cosine Similarity Based Learning
    Objective", NeurIPS 2021.

    Examples
    --------
    >>> import hashlab as hl
    >>> split = hl.split(hl.datasets.load("digits"))
    >>> split.score(split.fit(hl.OrthoHash(32, random_state=0))).map > 0.9
    True
    """

    supervised = True
    authors: ClassVar[dict[str, Any]] = SCHEDULE | {
        "centers": "random", "n_layers": 0, "batch_size": 256, "weight_decay": 5e-4,
    }  # fmt: skip

    scale: float = checked(8.0, check_number, above=True)
    margin: float = checked(0.2, check_number)
    centers: str = checked("spread", check_choice, CENTERS)
    n_layers: int = 1
    dropout: float = 0.3
    batch_norm: bool = True
    min_steps: int = 600

    def prepare(self, n_classes: int, rng: np.random.Generator) -> None:
        self.centers_ = class_codes(n_classes, self.n_bits, self.centers, rng)

    def loss(self, h: Any, x: Any, y: Any) -> Any:
        cosines = unit_rows(h) @ h.new_tensor(self.centers_).T / self.n_bits**0.5
        logs = (self.scale * (cosines - self.margin * y)).log_softmax(dim=1)
        return -((y * logs).sum(dim=1) / y.sum(dim=1)).mean()
