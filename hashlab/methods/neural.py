"""The base class of hashers that train a small network on frozen features."""

from abc import abstractmethod
from inspect import signature
from traceback import extract_tb
from typing import Any, dataclass_transform

import numpy as np

from .._runtime.checks import check_choice, check_integer, check_number
from .._runtime.extras import require
from ..parts.classes import with_label_matrix
from ..parts.heads import (
    ACTIVATIONS,
    OPTIMIZERS,
    as_layers,
    build_head,
    forward,
    repeatable,
    train,
)
from ..parts.tensors import as_arrays, moved, parameters_of
from .base import Hasher, Seed, checked, draw_seed, estimator

_FEWEST_EPOCHS = 10
# The schedule that the code of several papers shares.
SCHEDULE = {
    "rescale": False, "learning_rate": 1e-4, "batch_size": 64, "n_epochs": 100, "decay_every": 80,
}  # fmt: skip


@dataclass_transform(eq_default=False)
@estimator
class NeuralHasher(Hasher):
    """The base class of hashers that train a small network, the head, on frozen features.

    A subclass supplies `loss`, and sets ``supervised = True`` if it needs the labels. It may give
    any parameter a new default, and add its own as class attributes with a type annotation.
    `prepare` sets up anything else that the loss needs or learns.

    Fitting needs the ``torch`` extra. The fitted head is kept as plain arrays, so encoding, saving
    and loading need no torch.

    Parameters
    ----------
    n_bits : int, default 64
        The code length.
    n_layers : int, default 0
        The number of hidden layers. With none, the head is linear.
    n_hidden : int, "auto" or None, default "auto"
        The units in each hidden layer. "auto" is 256, or two for each class if that is more, up to
        4,096. None takes as many as there are features.
    activation : {"relu", "gelu"}, default "relu"
        The activation of the hidden layers.
    dropout : float, default 0
        The share of the first hidden layer that each step leaves out.
    batch_norm : bool, default False
        Whether the head ends in batch normalisation.
    optimizer : {"adam", "sgd", "rmsprop"}, default "adam"
        The optimiser. SGD has a momentum of 0.9.
    learning_rate : float, default 0.003
        The learning rate of the first step. ``decay_every`` says how it falls.
    weight_decay : float, default 1e-5
        An L2 penalty that is added to the gradient, and not decoupled as in AdamW.
    batch_size : int, default 128
        The number of rows in each step.
    n_epochs : int, optional
        The number of passes over the rows. By default 10, or more to reach ``min_steps``.
    min_steps : int, default 800
        Without ``n_epochs``, the fit takes at least this many steps, however few rows there are.
    decay_every : int, optional
        The number of epochs between drops of the learning rate. By default, the rate falls linearly
        to zero instead.
    decay : float, default 0.1
        The factor by which each drop multiplies the learning rate.
    rescale : bool, default True
        Give the head centred features with a mean variance of 1, so that the other settings do not
        depend on the features' units. False gives it the features as they are.
    device : str, optional
        One of torch's devices, such as "cpu" or "cuda:1". By default a GPU, if there is one.
    max_samples : int or None, default 60000
        The fit draws at most this many rows. None uses all rows.
    random_state : int, RandomState, Generator or None
        Seeds the fit, including the random numbers that `loss` draws from torch.

    Attributes
    ----------
    layers_ : list of [weights, biases]
        Each layer's arrays, of shapes (inputs, outputs) and (outputs,), with batch normalisation
        folded in.
    loss_curve_ : array of shape (n_steps,)
        The loss at each step.

    Examples
    --------
    >>> import hashlab as hl
    >>> class Pairwise(hl.NeuralHasher):
    ...     supervised = True
    ...     def loss(self, h, x, y):
    ...         agreement = h.tanh() @ h.tanh().T / self.n_bits
    ...         return (agreement - (y @ y.T).clamp(max=1)).square().mean()
    >>> split = hl.split(hl.datasets.load("digits"))
    >>> split.score(split.fit(Pairwise(32, random_state=0))).map > 0.8
    True
    """

    n_bits: int = 64
    n_layers: int = checked(0, check_integer, 0, 16)
    n_hidden: int | str | None = checked("auto", check_integer, 1, 2**14, unless=[None, "auto"])
    activation: str = checked("relu", check_choice, list(ACTIVATIONS))
    dropout: float = checked(0.0, check_number, 0, 0.99)
    batch_norm: bool = False
    optimizer: str = checked("adam", check_choice, OPTIMIZERS)
    learning_rate: float = checked(3e-3, check_number, above=True)
    weight_decay: float = checked(1e-5, check_number)
    batch_size: int = checked(128, check_integer, 2)
    n_epochs: int | None = checked(None, check_integer, unless=[None])
    min_steps: int = checked(800, check_integer)
    decay_every: int | None = checked(None, check_integer, unless=[None])
    decay: float = checked(0.1, check_number, 0, 1, above=True)
    rescale: bool = True
    device: str | None = None
    max_samples: int | None = 60_000
    random_state: Seed = None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "__init__" not in vars(cls):
            estimator(cls)
        elif any(one.kind is one.VAR_KEYWORD for one in signature(cls).parameters.values()):
            raise TypeError(
                f"A copy of {cls.__name__}, as sweeps make, would lose what its __init__ takes as "
                "**keywords. Leave __init__ out, and declare parameters as in `alpha: float = 1`."
            )

    @abstractmethod
    def loss(self, h: Any, x: Any, y: Any) -> Any:
        """Return the loss of a batch.

        Parameters
        ----------
        h : tensor of shape (batch_size, n_bits)
            The head's output, whose signs will be the bits.
        x : tensor of shape (batch_size, n_features)
            The head's input.
        y : tensor of shape (batch_size, n_classes), or None
            For a supervised hasher, 1.0 for each class that an item has and 0.0 for the others.

        Returns
        -------
        loss : tensor of shape ()
            The number that training lowers.
        """

    def prepare(self, n_classes: int, rng: np.random.Generator) -> None:
        """Set up, as attributes, what `loss` needs beside a batch. By default that is nothing.

        Tensors and modules are moved to the device, and their parameters are trained with the head.
        Afterwards a tensor is kept as an array, and a module as a dict of them.

        Parameters
        ----------
        n_classes : int
            The number of classes, or 0 for an unsupervised hasher.
        rng : numpy.random.Generator
            The fit's source of random numbers.
        """

    def _fit(self, X: np.ndarray, y: np.ndarray | None, rng: np.random.Generator) -> None:
        require("torch", f"Fitting {type(self).__name__}")
        if y is not None:
            X, y = with_label_matrix(X, y)
        n_rows, n_features = X.shape
        factor = n_features**0.5 if self.rescale else self.scale_
        shift = self.mean_ * (not self.rescale)
        X *= factor
        X += shift
        n_classes = 0 if y is None else y.shape[1]
        meant: Any = {"auto": min(max(256, 2 * n_classes), 4096), None: n_features}
        widths = [
            n_features,
            *[meant.get(self.n_hidden, self.n_hidden)] * self.n_layers,
            self.n_bits,
        ]
        batch_size = min(self.batch_size, n_rows)
        rates = self._rates(n_rows // batch_size)
        with repeatable(draw_seed(rng), self.device) as device:
            given = dict(vars(self))
            if early := [name for name, value in given.items() if parameters_of(value)]:
                raise ValueError(f"Make {early[0]} in prepare, so that each fit trains it anew.")
            self.prepare(n_classes, rng)
            for name, value in self._set_since(given).items():
                setattr(self, name, moved(value, device))
            head = build_head(widths, self.activation, self.dropout, self.batch_norm).to(device)
            self.loss_curve_ = train(
                head, parameters_of([*self._set_since(given).values()]), self._located_loss, X, y,
                rates, batch_size, self.optimizer, self.weight_decay,
            )  # fmt: skip
        self.__dict__.update(as_arrays(self._set_since(given)))
        self.layers_ = as_layers(head, factor, shift)
        if not all(np.isfinite(array).all() for layer in self.layers_ for array in layer):
            raise ValueError(
                f"{type(self).__name__}'s weights became NaN or infinite. Check its loss, or lower "
                f"learning_rate={self.learning_rate}."
            )

    def _set_since(self, before: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not before.get(name)}

    def _located_loss(self, h: Any, x: Any, y: Any) -> Any:
        """Call `loss`, and let an error name its place, as a sweep or a command shows one line."""
        try:
            return self.loss(h, x, y)
        except Exception as error:
            steps = extract_tb(error.__traceback__)
            lacks_y = y is None and "NoneType" in str(error)
            raise ValueError(
                f"{type(self).__name__}.loss, line {steps[:2][-1].lineno}: {error}"
                + ". To be given labels, set supervised = True." * lacks_y
            ) from error

    def _rates(self, n_batches: int) -> np.ndarray:
        """Return the learning rate of each step."""
        n_steps = n_batches * (self.n_epochs or _FEWEST_EPOCHS)
        steps = np.arange(n_steps if self.n_epochs else max(n_steps, self.min_steps))
        if self.decay_every is None:
            return self.learning_rate * (1 - steps / len(steps))
        return self.learning_rate * self.decay ** (steps // (n_batches * self.decay_every))

    def _project(self, X: np.ndarray) -> np.ndarray:
        return forward(X, self.layers_, self.activation)
