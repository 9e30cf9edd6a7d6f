"""Which of a file's named columns or arrays are the features, the labels and the ids."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

_NAMES = {
    "label": r"(class|true|train)?(labels?|class(es)?|targets?|category)(id|name)?|y|gnd|species"
    "|lall",
    "id": r"(item|image|img|doc|row|sample|file)?(ids?|names?|paths?)|file|key|uuid|index|idx|row",
    "features": r"fea(t|ture)?s?|x|data|emb(edding)?s?|vectors?|train|base|descriptors?|images"
    "|iall",
}
# What pandas and R call the row numbers that they write.
_UNNAMED = r"Unnamed: 0|__index_level_\d+__|column 1"


@dataclass(frozen=True)
class Choices:
    """What the user has said of a file's contents, as `read` takes it."""

    label: str | None = None
    id: str | None = None
    features: Sequence[str] | None = None
    ignore: Sequence[str] = ()
    header: bool | None = None
    decimal: str | None = None
    metric: str | None = None

    def __post_init__(self) -> None:
        ignore = [self.ignore] if isinstance(self.ignore, str | int) else self.ignore or ()
        object.__setattr__(self, "ignore", tuple(map(str, ignore)))
        for role in ("label", "id"):
            if getattr(self, role) is not None:
                object.__setattr__(self, role, str(getattr(self, role)))
        if not isinstance(self.features, str | None):
            object.__setattr__(self, "features", tuple(map(str, self.features)))  # type: ignore[union-attr]
        if self.decimal not in (None, "", ".", ","):
            raise ValueError(f"--decimal must be '.' or ',', got {self.decimal!r}.")

    def given(self) -> dict[str, Any]:
        """Return the choices that were made, by name."""
        return {name: value for name, value in vars(self).items() if value not in (None, ())}

    def over(self, earlier: dict[str, Any]) -> Choices:
        """Fill the gaps with earlier choices. An empty text takes an earlier one back."""
        merged = earlier | self.given()
        kept = {name: value for name, value in merged.items() if value not in ("", ("",))}
        return Choices(**kept)

    def as_flags(self) -> list[str]:
        """Return the choices as a command's arguments."""
        flags = [] if self.header is None else ["--header" if self.header else "--no-header"]
        for name, value in self.given().items():
            if name == "features" and not isinstance(value, str):
                value = ",".join(value)
            for one in value if name == "ignore" else [value] * (name != "header"):
                flags += [f"--{name}", one]
        return flags

    def named_features(self, names: Sequence[str], path: Path) -> list[str]:
        """Return the columns that were chosen as features, if any were."""
        wanted = self.features or ()
        if isinstance(wanted, str):
            wanted = [wanted] if wanted in names else wanted.split(",")
        ignored = find(self.ignore, names, path) if wanted else []
        return [name for name in find(wanted, names, path) if name not in ignored]

    def pick(
        self, role: str, names: Sequence[str], path: Path, values_of: Callable[[str], Any],
        among_features: bool = False,
    ) -> tuple[str | None, list[str]]:  # fmt: skip
        """Return the name that fills a role, and all names that suggest it and so are no features.

        If a column's name suggests the role but its values do not, and it stands `among_features`,
        an error asks the user what it is.
        """
        given, other = getattr(self, role), self.id if role == "label" else self.label
        none = is_none(given) and given not in names
        suggested = [n for n in likely(role, names) if other is None or plain(n) != plain(other)]
        if given is not None and not among_features:
            return None if none else find([given], names, path)[0], suggested
        if role == "id" and not among_features:
            return _the_only(suggested, role, path), suggested
        numbers = {name: _as_numbers(values_of(name)) for name in suggested}
        if role == "label" and among_features and (none or {"x", "z"} & set(map(plain, names))):
            suggested = [n for n in suggested if plain(n) != "y" or not numbers[n].size]
        doubtful = [name for name in suggested if _could_be_feature(role, name, numbers[name])]
        if role == "label" and among_features:  # labels stand first or last, unlike CMYK's Y
            inner = names[1 + len(likely("id", names[:1])) : -1]
            doubtful += [n for n in suggested if plain(n) == "y" and numbers[n].size and n in inner]
        found = [name for name in suggested if name not in doubtful]
        if given is not None:
            return None if none else find([given], names, path)[0], found
        if doubtful and among_features:
            cause = f"is named like the {role}s, but its values are not"
            raise undecided(path, doubtful[0], cause, role)
        return _the_only(found, role, path), found


def _the_only(found: list[str], role: str, path: Path) -> str | None:
    best = [name for name in found if not re.fullmatch(_UNNAMED, name)] or found
    if len(best) > 1:
        raise ambiguous(path, role, best)
    return best[0] if best else None


def is_none(choice: str | None) -> bool:
    """Tell whether a choice says that there is no such column."""
    return choice is not None and choice.lower() == "none"


def plain(name: str) -> str:
    """Drop what varies in the spelling of a name."""
    return re.sub(r"[\W_]", "", name).lower()


def likely(role: str, names: Iterable[str]) -> list[str]:
    """Return the names that suggest a role."""
    return [
        name
        for name in names
        if re.fullmatch(_NAMES[role], plain(name))
        or (role == "id" and _is_some_id(name) and not re.fullmatch(_NAMES["label"], plain(name)))
    ]


def _is_some_id(name: str) -> bool:
    return bool(
        re.search(r"[\s_.-](?i:id)\s*$|[a-z]I[dD]$|^FAll$", name) or re.fullmatch(_UNNAMED, name)
    )


def _as_numbers(values: Any) -> np.ndarray:
    """Return some of a column's values as floats, or none if it holds text."""
    sample = np.asarray(values[:: len(values) // 5000 + 1]).ravel()[:5000].tolist()
    try:
        return np.array([float(str(value).replace(",", ".")) for value in sample])
    except ValueError:
        return np.empty(0)


def _could_be_feature(role: str, name: str, values: np.ndarray) -> bool:
    """Tell a measurement, such as a refractive index or a target price, from ids and classes."""
    if not values.size or not np.isfinite(values).all():
        return False
    fractions, distinct = bool((values % 1).any()), len(np.unique(values))
    if role == "id":
        is_vague = plain(name) in ("index", "idx", "key", "row", "path")
        return fractions or (is_vague and distinct < values.size)
    varied = 2 * distinct > max(values.size, 20)
    if plain(name) == "y":
        return fractions or varied
    return fractions and (varied or plain(name).startswith("target"))


def find(wanted: Sequence[str], names: Sequence[str], path: Path) -> list[str]:
    """Return the names that the user means, whatever their letter case."""
    spellings: dict[str, list[str]] = {}
    for name in names if wanted else ():
        spellings.setdefault(plain(name), []).append(name)
    found = []
    for name in wanted:
        matches = spellings.get(plain(name), [])
        matches = [match for match in matches if match.strip().lower() == name] or matches
        if name not in matches and len(matches) != 1:
            raise ValueError(f"{path} has no {name!r}; it has {listed(names)}.")
        found.append(name if name in matches else matches[0])
    return found


def ambiguous(path: Path, role: str, names: Iterable[str]) -> ValueError:
    """Return the error that asks the user to choose a column for a role."""
    return ValueError(
        f"{path}: the {role} could be {listed(names)}. "
        f"Choose with --{role} NAME (in Python, {role}=)."
    )


def undecided(path: Path, name: str, cause: str, role: str) -> ValueError:
    """Return the error that asks the user to choose a role for a column."""
    return ValueError(
        f"{path}: column {name!r} {cause}. Pass --label {name!r}, --id {name!r} or --ignore "
        f"{name!r}, or --{role} none to keep it as a feature (in Python, label=, id= or ignore=)."
    )


def columns(names: Sequence[str]) -> str:
    """Name some columns in a summary; no text for none."""
    return f"column{'s' * (len(names) > 1)} {listed(names, 4)}" if len(names) else ""


def listed(names: Iterable[str], most: int = 12) -> str:
    """List names, leaving out the middle of a long list."""
    quoted = [repr(name[:40]) for name in names]
    shown = quoted if len(quoted) <= most else [*quoted[: most // 2], "...", *quoted[-most // 2 :]]
    return ", ".join(shown) or "nothing"
