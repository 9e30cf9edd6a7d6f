"""From matching pairs to groups in which every member matches the first."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from tqdm.auto import tqdm

from .._runtime.threads import run_all, spans


class Match(NamedTuple):
    """How an item differs from the first of its group: in a few words, and as a number."""

    kind: str
    distance: float


# For the first item of each group, its copies.
Groups = dict[int, dict[int, Match]]


def grouped(
    order: Sequence[int],
    copies_of: Callable[[int], dict[int, Match]],
    compare: Callable[[int, int], Match | None],
    at_once: int = 1,
) -> Groups:
    """Let each item that is no copy itself take its copies, the best item first.

    A copy of two items goes to the closer one. If a copy has a group already, as an enlarged crop
    may, it is taken only if ``compare(item, member)`` matches each member too. `at_once`
    items look for their copies side by side.
    """
    groups: Groups = {}
    first_of: dict[int, int] = {}

    def take(first: int, copy: int, match: Match) -> None:
        if copy in first_of:
            if groups[first_of[copy]][copy].distance <= match.distance:
                return
            del groups[first_of[copy]][copy]
        taken = {copy: match}
        for member in groups.get(copy, ()):
            if not (found := compare(first, member)):
                return
            taken[member] = found
        groups.pop(copy, None)
        groups.setdefault(first, {}).update(taken)
        first_of.update(dict.fromkeys(taken, first))

    with tqdm(desc="Comparing", total=len(order), unit="item", delay=1, leave=False) as bar:
        for part in spans(len(order), at_once):
            free = [item for item in order[part] if item not in first_of]
            for first, copies in zip(free, run_all(copies_of, free), strict=True):
                for copy, match in () if first in first_of else copies.items():
                    take(first, copy, match)
            bar.update(part.stop - part.start)
    return {first: copies for first, copies in groups.items() if copies}


def twins_among(items: Iterable[tuple[int, Hashable]], match: Match) -> Groups:
    """Group the (item, digest) pairs whose digests are equal, in their order."""
    firsts: dict[Hashable, int] = {}
    twins: Groups = {}
    for item, digest in items:
        if (first := firsts.setdefault(digest, item)) != item:
            twins.setdefault(first, {})[item] = match
    return twins


def with_twins(groups: Groups, twins: Groups, items: Any) -> Groups:
    """Return groups of places in `items` as groups of those items, each with its twins."""
    joined = {items[i]: {items[j]: how for j, how in groups[i].items()} for i in groups}
    first_of = {copy: first for first, copies in joined.items() for copy in copies}
    for item, equals in twins.items():
        copies = joined.setdefault(first_of.get(item, item), {})
        copies |= {twin: copies.get(item, match) for twin, match in equals.items()}
    return joined
