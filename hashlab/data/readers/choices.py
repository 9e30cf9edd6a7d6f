"""Which of a file's named columns or arrays are the features, the labels and the ids."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

_NAMES = {
    "label": r"(class|true|train)?(labels?|class(es)?|targets?|category)(id|name)?|y|gnd|species",
    "id": r"(item|image|img|doc|row|sample|file)?(ids?|names?|paths?)|file|key|uuid|index|idx|row|",
    "features": r"features?|feats?|fea|x|data|embeddings?|vectors?|train|base|descriptors?|images",
}


@dataclass(frozen=True)
class Choices:
    """What the user has said of a file's contents; "none" says that there is no label or id."""

    label: str | None = None
    id: str | None = None
    features: str | None = None
    ignore: Sequence[str] = ()

    def pick(self, role: str, names: Sequence[str], path: Path) -> str | None:
        """Return the name that fills a role: the one given, or else the only likely one."""
        given = getattr(self, role)
        if given is not None:
            none = str(given).lower() == "none" and given not in names
            return None if none else find(str(given), names, path)
        taken = [
            plain(str(name)) for name in (self.label, self.id, *self.ignore) if name is not None
        ]
        found = [name for name in likely(role, names) if plain(name) not in taken]
        found = [name for name in found if plain(name)] or found
        if len(found) > 1:
            raise ambiguous(path, role, found)
        return found[0] if found else None


def plain(name: str) -> str:
    """Drop what varies in the spelling of a name."""
    return re.sub(r"[\W_]", "", name).lower()


def likely(role: str, names: Sequence[str]) -> list[str]:
    """Return the names that suggest a role."""
    coordinates = role == "label" and "x" in [name.strip() for name in names] and len(names) > 2
    return [
        name
        for name in names
        if (re.fullmatch(_NAMES[role], plain(name)) and not (coordinates and plain(name) == "y"))
        or (role == "id" and _is_some_id(name) and not re.fullmatch(_NAMES["label"], plain(name)))
    ]


def _is_some_id(name: str) -> bool:
    return bool(re.search(r"[\s_.-](?i:id)\s*$|[a-z]I[dD]$|^Unnamed: 0$|^__index_level", name))


def find(wanted: str, names: Sequence[str], path: Path) -> str:
    """Return the name that the user means, whatever its letter case."""
    matches = [name for name in names if plain(name) == plain(wanted)]
    if wanted in names or len(matches) == 1:
        return wanted if wanted in names else matches[0]
    raise ValueError(f"{path} has no {wanted!r}; it has {listed(names)}.")


def ambiguous(path: Path, role: str, names: Iterable[str]) -> ValueError:
    """Return the error that asks the user to choose."""
    return ValueError(
        f"{path}: the {role} could be {listed(names)}. "
        f"Choose with --{role} NAME (in Python, {role}=)."
    )


def listed(names: Iterable[str]) -> str:
    """List names, leaving out the middle of a long list."""
    quoted = [repr(name[:40]) for name in names]
    return (
        ", ".join(quoted if len(quoted) <= 12 else [*quoted[:7], "...", *quoted[-4:]]) or "nothing"
    )
