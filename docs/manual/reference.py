"""The API reference: a page for each group of public names, which autodoc fills."""

from pathlib import Path

import hashlab as hl

# A name's group follows from the folder that defines it.
GROUPS = {
    "Hashers": ("methods",),
    "Codes and search": ("codes",),
    "Data": ("data",),
    "Splits and scores": ("experiments", "metrics"),
    "Indexes": ("index",),
    "Comparisons and reports": ("reports",),
    "Plots": ("plots", "parts"),
    "Dashboard and widgets": ("lab",),
    "Threads and caches": ("_runtime",),
}
# Functions return these, so they have no name in `hashlab`.
RETURNED = {
    "hashlab.reports.compare.Comparison": "reports",
    "hashlab.plots.typesetting.ResultsTable": "reports",
    "hashlab.parts.maps.Map": "parts",
}


def public_names() -> dict[str, object]:
    """Return all that the package offers, by its full name."""
    modules = (hl, hl.datasets, hl.plots, hl.lab)
    found = {f"{m.__name__}.{name}": getattr(m, name) for m in modules for name in m.__all__}
    return {name: member for name, member in found.items() if callable(member)}


def write_reference(source: Path) -> list[str]:
    """Write the pages into the manual's sources, and return their names."""
    members = public_names()
    folders = {name: member.__module__.split(".")[1] for name, member in members.items()} | RETURNED
    titles = {folder: title for title, own in GROUPS.items() for folder in own}
    pages = {title: f"{title}\n{'=' * len(title)}\n" for title in GROUPS}
    for name, folder in folders.items():
        kind = "class" if isinstance(members.get(name, object), type) else "function"
        pages[titles[folder]] += f"\n.. auto{kind}:: {name}\n"
    (source / "api").mkdir()
    for title, page in pages.items():
        (source / f"api/{GROUPS[title][0].strip('_')}.rst").write_text(page, "utf-8")
    return [f"api/{own[0].strip('_')}" for own in GROUPS.values()]
