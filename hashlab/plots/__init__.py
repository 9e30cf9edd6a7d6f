"""Pure functions from results to Plotly figures. A method has one colour everywhere."""

from .inspection import (
    bit_balance,
    bit_correlation,
    distance_histogram,
    posterior_histogram,
    posteriors,
)
from .maps import scatter_map
from .pictures import retrieved
from .results import bars, curves, frontier, precision_recall
from .theme import color_of

__all__ = [
    "bars",
    "bit_balance",
    "bit_correlation",
    "color_of",
    "curves",
    "distance_histogram",
    "frontier",
    "posterior_histogram",
    "posteriors",
    "precision_recall",
    "retrieved",
    "scatter_map",
]
