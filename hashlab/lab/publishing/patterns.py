"""The dashboard's own HTML for results, with {{gaps}} that a published page fills in."""

from dataclasses import replace
from typing import Any

from markupsafe import Markup

from ...plots.pictures import Strip, Tile, strip_macros
from ...plots.theme import Spec
from ..views.presenters import as_query, as_result

# How a table writes whether a result is right, and a pattern's name for it.
VERDICTS = {True: "y", False: "n", None: "?"}


def blank_of(tile: Tile) -> tuple[Any, ...]:
    """Return the fields of a tile with gaps for its own picture and words, where it has them."""
    return tile.image and "{{image}}", "{{label}}" * bool(tile.label), tile.is_missing


def tile_patterns(blank: tuple[Any, ...], form: str) -> dict[str, Any]:
    """Return an item as the query, and as a result of a hasher and of exact search, by verdict."""
    image, label, is_missing = blank
    tile = Tile(image, "{{name}}", differing="{{differing}}", label=label, is_missing=is_missing)

    def results(n_bits: str) -> dict[str, str]:
        return {
            letter: strip_macros().tile(
                as_result(tile, "{{item}}", "{{distance}}", right), form, n_bits, "{{tabindex}}"
            )
            for right, letter in VERDICTS.items()
        }

    query = strip_macros().tile(as_query(tile, form == "large"), form)
    return {"query": query, "hashed": results("{{n_bits}}"), "exact": results("")}


def strip_pattern(heading: Strip, marker: Spec) -> str:
    """Return a method's strip, with gaps for all that depends on the query."""
    strip = replace(heading, aside="{{aside}}", code="{{code}}", ones="{{ones}}")
    return strip_macros().strip(strip, marker, Markup("{{tiles}}"), has_buttons=True)


def frame_pattern(form: str, missing: bool) -> str:
    """Return what surrounds the query and the strips."""
    return strip_macros().frame(Markup("{{query}}"), Markup("{{strips}}"), form, missing)
