"""The metrics, each computed on first use from distance histograms."""

from dataclasses import dataclass
from functools import cached_property
from html import escape

import numpy as np

from .average_precision import average_precision_of_hits, expected_hits, precision_sums
from .protocol import Protocol

_LOOKUP_METRICS = ("radius_precision", "radius_recall", "radius_f1", "empty_lookups")
METRICS = ("map", "map_at_k", "precision_at_k", *_LOOKUP_METRICS, "neighbor_recall", "n_distinct")


@dataclass(frozen=True, eq=False)
class Scores:
    """The quality of a ranking, as `evaluate` and `Split.score` return it.

    Every score is a share from 0 to 1, averaged over the queries. It is the expected value over all
    orders of tied items, so it does not depend on the order of the database. A query with no
    relevant item in the database is left out of the scores that depend on relevance.

    Attributes
    ----------
    counts : array of shape (n_queries, n_groups)
        How many items each query has in each group, from near to far. Under Hamming distance, group
        d holds the items at distance d.
    relevant : array of shape (n_queries, n_groups)
        How many of those items are relevant.
    k : int
        How many results the scores at k look at.
    ranking : str
        What ordered the items.
    relevance : str
        What counted as relevant.
    neighbor_recall : float or None
        The share of the true neighbours found among the first k, if they were given.
    radius : int or None
        The Hamming distance for the scores within a radius. It is None for other distances, which
        have no such scores.
    n_distinct : int or None
        The number of different codes in the database. A low number means that many items share a
        code.
    setting : Protocol or None
        The protocol of the `Split`, if one gave the scores.
    """

    counts: np.ndarray
    relevant: np.ndarray
    k: int
    ranking: str
    relevance: str
    neighbor_recall: float | None = None
    radius: int | None = None
    n_distinct: int | None = None
    setting: Protocol | None = None

    @cached_property
    def average_precision(self) -> np.ndarray:
        """Each query's AP over the whole database, of shape (n_queries,); NaN if left out."""
        totals = self.relevant.sum(axis=1)
        sums = precision_sums(self.counts, self.relevant, self.counts[0].sum())
        return np.clip(sums / np.where(totals > 0, totals, np.nan), 0, 1)

    @property
    def map(self) -> float:
        """Mean average precision over the whole database."""
        return float(np.nanmean(self.average_precision))

    @cached_property
    def by_query(self) -> dict[str, np.ndarray]:
        """Each query's "map", "map_at_k" and "precision_at_k", of shape (n_queries,).

        A query that is left out has NaN.
        """
        at_k = np.full((2, len(self.counts)), np.nan)
        at_k[:, self.relevant.any(axis=1)] = [
            average_precision_of_hits(*self._judged, self.k).clip(0, 1),
            expected_hits(*self._judged, self.k) / self.k,
        ]
        return {"map": self.average_precision, "map_at_k": at_k[0], "precision_at_k": at_k[1]}

    @property
    def map_at_k(self) -> float:
        """mAP over the first k results, as deep-hashing papers define it.

        A query's sum of precisions is divided by the number of relevant items among those k, and a
        query with none scores 0. This ignores recall and runs far above `map`, so never compare the
        two.
        """
        return float(np.nanmean(self.by_query["map_at_k"]))

    @property
    def truncated_map(self) -> float:
        """Like `map_at_k`, but divided by the number of relevant items in the whole database."""
        counts, relevant = self._judged
        return float((precision_sums(counts, relevant, self.k) / relevant.sum(axis=1)).mean())

    @property
    def precision_at_k(self) -> float:
        """The share of the first k that is relevant."""
        return float(np.nanmean(self.by_query["precision_at_k"]))

    @property
    def radius_precision(self) -> float:
        """The relevant share of the items within the radius. A query that finds none scores 0."""
        found, hits = (self._in_radius(histogram) for histogram in self._judged)
        return float((hits / np.maximum(found, 1)).mean())

    @property
    def radius_recall(self) -> float:
        """The share of the relevant items that lies within the radius."""
        relevant = self._judged[1]
        return float((self._in_radius(relevant) / relevant.sum(axis=1)).mean())

    @property
    def radius_f1(self) -> float:
        """The harmonic mean of `radius_precision` and `radius_recall`."""
        precision, recall = self.radius_precision, self.radius_recall
        return 2 * precision * recall / (precision + recall) if recall else 0.0

    @property
    def empty_lookups(self) -> float:
        """The share of queries with no item within the radius."""
        return float((self._in_radius(self.counts) == 0).mean())

    def precision_recall_curve(self, n_points: int = 50) -> tuple[np.ndarray, np.ndarray]:
        """Return mean precision and recall as the list of results grows.

        Parameters
        ----------
        n_points : int, default 50
            The most points. Each is one length of the list, from 1 item to the whole database.

        Returns
        -------
        precision : array of shape (n_lengths,)
            The mean precision at each length.
        recall : array of shape (n_lengths,)
            The mean recall at each length.
        """
        counts, relevant = self._judged
        size = counts[0].sum()
        steps = np.linspace(0, 1, n_points) ** 3
        lengths = np.unique(np.round(1 + (size - 1) * steps).astype(np.int64))
        hits = np.array([expected_hits(counts, relevant, length) for length in lengths])
        return hits.mean(axis=1) / lengths, (hits / relevant.sum(axis=1)).mean(axis=1)

    @property
    def protocol(self) -> str:
        """How the scores were measured, in words."""
        sizes = len(self.counts), int(self.counts[0].sum())
        left_out = len(self.counts) - len(self._judged[0])
        record = self.setting or Protocol(*sizes, self.relevance, self.k, n_left_out=left_out)
        record = record._replace(k=self.k, ranking=self.ranking, radius=self.radius)
        return str(record._replace(n_neighbors=0) if self.neighbor_recall is None else record)

    def to_dict(self) -> dict[str, float]:
        """Return the scalar metrics by name."""
        names = [name for name in METRICS if self.radius is not None or name not in _LOOKUP_METRICS]
        values = {name: getattr(self, name) for name in names}
        return {name: value for name, value in values.items() if value is not None}

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={round(value, 4)}" for name, value in self.to_dict().items())
        return f"Scores({values})\nProtocol: {self.protocol}."

    def _repr_html_(self) -> str:
        rows = (
            f"<tr><th>{name}</th><td>{value:{',' if isinstance(value, int) else '.3f'}}</td></tr>"
            for name, value in self.to_dict().items()
        )
        return f"<table>{''.join(rows)}</table><p><small>{escape(self.protocol)}.</small></p>"

    @cached_property
    def _judged(self) -> tuple[np.ndarray, np.ndarray]:
        keep = self.relevant.any(axis=1)
        return (
            (self.counts, self.relevant) if keep.all() else (self.counts[keep], self.relevant[keep])
        )

    def _in_radius(self, histogram: np.ndarray) -> np.ndarray:
        if self.radius is None:
            raise ValueError(f"Radius scores need Hamming distance, not {self.ranking} distance.")
        return histogram[:, : self.radius + 1].sum(axis=1)
