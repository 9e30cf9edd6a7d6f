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
    copies_of: Callable[[int, bool], dict[int, Match] | None],
    compare: Callable[[int, int], Match | None],
    at_once: int = 1,
    sizes: Sequence[Any] = (),
) -> Groups:
    """Go through the items in `order`, best first. Each that is no copy itself takes its copies.

    A copy of two items goes to the closer one, or stays with the earlier one if their `sizes`
    differ. If a copy has a group already, as an enlarged crop may, it is taken only if
    ``compare(item, member)`` matches each member too.

    ``copies_of(item, True)`` is called for `at_once` items in parallel. For an item with very many
    copies it may return None, as the other items of the batch are likely among them. If that item
    is still free in its turn, ``copies_of(item, False)`` is called for the full answer.
    """
    groups: Groups = {}
    first_of: dict[int, int] = {}

    def take(first: int, copy: int, match: Match) -> None:
        if (holder := first_of.get(copy)) is not None:
            is_peer = not sizes or sizes[first] == sizes[holder]
            if not is_peer or groups[holder][copy].distance <= match.distance:
                return
            del groups[holder][copy]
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
            found = run_all(lambda item: copies_of(item, True), free)
            for first, copies in zip(free, found, strict=True):
                if first not in first_of:
                    copies = copies_of(first, False) if copies is None else copies
                    for copy, match in (copies or {}).items():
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
    """Turn groups of positions in `items` into groups of those items, and add their `twins`.

    An item's twins are its identical copies, which were left out of the search.
    """
    joined = {items[i]: {items[j]: how for j, how in groups[i].items()} for i in groups}
    first_of = {copy: first for first, copies in joined.items() for copy in copies}
    for item, equals in twins.items():
        copies = joined.setdefault(first_of.get(item, item), {})
        copies |= {twin: copies.get(item, match) for twin, match in equals.items()}
    return joined
