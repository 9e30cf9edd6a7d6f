"""How a score was measured."""

from typing import NamedTuple

METRIC_NAMES = {"euclidean": "Euclidean", "cosine": "cosine"}
SHARED_LABEL = "a shared label"


class Protocol(NamedTuple):
    """All that a score depends on, but for the method. As text, it is the line beside a score."""

    n_queries: int
    n_items: int
    relevant: str  # which items count as right answers
    k: int  # the list length for the scores at k
    n_neighbors: int = 0  # the true neighbours that recall counts, if it is measured
    data: str = ""
    split: str = ""
    n_train: int | None = None
    metric: str = "euclidean"
    standardize: bool = False
    n_among_items: int = 0  # queries that are in the database too
    n_left_out: int = 0  # queries with nothing relevant
    unprepared: bool = False  # the model was not fitted by the split, and takes rows as they come
    ranking: str = ""
    radius: int | None = None
    seeds: tuple[int, ...] = ()
    other_rankings: tuple[tuple[str, str], ...] = ()  # rows that rank otherwise, and by what
    shortlist: int | None = None  # that is re-ranked, if rows are measured as an index too

    @property
    def for_map(self) -> str:
        """The part of the sentence that bears on mAP over the whole database."""
        queries = f"{self.n_queries:,} queries"
        if self.n_among_items:
            queries += f" ({self.n_among_items:,} of them among the items)"
        elif self.split:
            queries = f"{self.n_queries:,} held-out queries"
        if self.n_left_out or self.relevant == SHARED_LABEL:
            count = self.n_left_out if self.n_left_out and len(self.seeds) < 2 else "any"
            queries += f" ({count} with nothing relevant left out)"
        clauses = [
            self.data,
            f"{self.split} split: " * bool(self.split)
            + f"{queries} against {self.n_items:,} items",
            self.n_train and f"a training set of {self.n_train:,}",
            self.standardize and "columns standardised",
            self.metric == "cosine" and "rows at unit length",
            self.unprepared and "the model was fitted to raw rows instead",
            f"relevant: {self.relevant}",
            "tie-aware mAP over the whole database",
        ]
        return "; ".join(str(clause) for clause in clauses if clause)

    def __str__(self) -> str:
        neighbors = f"{self.n_neighbors} {METRIC_NAMES[self.metric]} neighbours"
        clauses = [
            self.for_map,
            f"mAP@{self.k} divided by the hits found, and 0 with none",
            self.n_neighbors and f"recall: the share of the {neighbors} in the top {self.k}",
            self.ranking and f"{self.ranking} ranking",
            *(f"{rows} ranked by {rule}" for rows, rule in self.other_rankings),
            self.shortlist
            and f"recall@10: those neighbours in the top {self.n_neighbors}, with hashers ranked "
            f"asymmetrically, from codes alone and after re-ranking {self.shortlist}",
            self.radius is not None and f"lookups within radius {self.radius}",
            self.seeds and f"seeds {list(self.seeds)}",
        ]
        return "; ".join(str(clause) for clause in clauses if clause)
