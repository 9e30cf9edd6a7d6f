"""Which of a file's arrays are the database, the queries and the training set."""

import re
from collections.abc import Collection
from pathlib import Path

from .choices import Choices, likely, listed, plain

_PARTS = {
    "database": "database|dataset|retrieval|gallery|base|db",
    "train": "training|train|trn|tr",
    "queries": "queries|query|test|tst|te",
}
PLAIN_NAMES = {"queries": "test", "train": "train"}
# What is left of an array's name without its part, the likeliest first. In files that have arrays
# named with L too, those with Y hold text features and not labels.
_STEMS = {
    "features": ("", "x", "i", "features", "feats", "fea", "embeddings", "emb", "vectors",
                 "binary", "codes", "v", "images"),
    "label": ("l", "gnd", "labels", "label", "targets", "target", "classes", "y"),
    "id": ("ids", "id", "names", "paths"),
}  # fmt: skip


def own_parts(names: Collection[str], choices: Choices, path: Path) -> dict[str, dict[str, str]]:
    """Return the array for each role in each part, if the file has queries and a database.

    The user's choices name the database's arrays, and the other parts follow them. A part is left
    out if its features, or its plain name, are to be ignored.
    """
    # Of two names for one thing, such as query_x and test_x, one has to be ignored.
    found = {_split(name): name for name in sorted(names, key=lambda n: n not in choices.ignore)}
    chosen = {role: getattr(choices, role) for role in _STEMS}
    chosen = {r: _split(c if isinstance(c, str) else "".join(c)) for r, c in chosen.items() if c}
    stems = _STEMS | {"label": _STEMS["label"][: -1 if "YDatabase" in names else None]}
    stems |= {role: (stem,) for role, (_, stem) in chosen.items()}
    if "features" not in chosen and any(not _split(n)[0] for n in likely("features", names)):
        return {}  # the whole set stands beside its parts
    for stem in stems["features"]:
        parts = [part for part in _PARTS if (part, stem) in found]
        if "queries" in parts[1:] and chosen.get("features", parts)[0] == parts[0]:
            break
    else:
        return {}
    for part in parts:
        rivals = [n for n in names if _split(n) == (part, stem) and n not in choices.ignore]
        if len(rivals) > 1:
            raise ValueError(f"{path} has both {listed(rivals)}; leave one out with --ignore.")
    kept = [p for p in parts[1:] if not {found[p, stem], PLAIN_NAMES[p]} & set(choices.ignore)]

    def arrays_of(part: str) -> dict[str, str]:
        sides = ((role, s) for role in ("label", "id") for s in stems[role][::-1] if s != stem)
        named = {role: found[part, s] for role, s in sides if (part, s) in found}
        return named | {"features": found[part, stem]}

    # Without a database, the training set is searched.
    return {part: arrays_of(part) for part in kept} | {"database": arrays_of(parts[0])}


def _split(name: str) -> tuple[str, str]:
    """Return the part that stands at either end of a name, and the rest."""
    for form in ("(?:{})(.*)", "(.*?)(?:{})"):
        for part, words in _PARTS.items():
            if match := re.fullmatch(form.format(words), plain(name)):
                return part, "" if match[1] == "data" else match[1]
    return "", plain(name)
