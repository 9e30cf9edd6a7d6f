"""The rows of the tab Compare, which its downloads share."""

import pandas as pd

from ..._runtime.memo import Memo
from ...experiments.sweeps import sweep
from ...methods.registry import make_model
from .catalog import Catalog
from .messages import in_page_words
from .settings import LETTERS, MAX_METHODS, Setup
from .workspace import settings_of


class Comparison:
    """One page's rows. They are kept, so that a download has the very timings that were shown."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._rows = catalog, Memo(4 * MAX_METHODS, size_of=lambda _: 1)

    def row(self, setup: Setup, method: str) -> pd.DataFrame:
        """Return a method's row of `sweep`, with its data, settings and chance's mAP beside it."""
        own = settings_of(method, setup.settings)

        def measure() -> pd.DataFrame:
            workspace = self._catalog.workspace(setup.data, setup.descriptor)
            row = sweep(
                workspace.data, {method: make_model(method, **own)}, seeds=setup.seeds,
                progress=False, standardize=workspace.split.standardize,
            )  # fmt: skip
            words = [f"{LETTERS[name]} {value}" for name, value in own.items()]
            words += ["saw labels"] * bool(row["supervised"].any() and row["error"].isna().all())
            return row.drop(columns="by_query", errors="ignore").assign(
                data=workspace.split.protocol_record.data,
                settings=", ".join(words),
                chance=workspace.chance(),
                error=row["error"].map(in_page_words, na_action="ignore"),
                **own,
            )

        key = setup.data, setup.descriptor, setup.seeds, method, *own.items()
        return self._rows.get(key, measure)
