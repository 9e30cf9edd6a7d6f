"""The Python that gives the numbers on screen."""

import json
from typing import Any

from ...methods.user_files import defining_file
from ..compute.messages import shown_path
from ..compute.workspace import Workspace, known_methods, settings_of
from .state import State

_RESULTS = """\
# The results
split = hl.split(data, seed=0{rules})
for name, model in models.items():
    scores = split.score(split.fit(model))
    print(f"{{name}}: mAP {{scores.map:.3f}}, {{scores.n_distinct:,}} distinct codes")
print(f"Exact search: mAP {{split.score_exact().map:.3f}}")
print(f"Chance: mAP {{split.score_chance().map:.3f}}")
print(split.protocol)"""
_CURVES = """\
# The curves
{models}
curves = hl.sweep(data, varying, seeds=[0], {axis}={ladder}{rules})
print(curves.filter(["method", "{axis}", "map", "error"]).to_string())"""
_COMPARISON = """\
# The comparison
table = hl.sweep(data, models, seeds={seeds}{rules})
columns = "method|^map(_std)?$|radius_f1|neighbor_recall|n_distinct$|seconds$|bytes|error"
print(table.filter(regex=columns).to_string())"""
_PINNED = """\
# The pinned run
{models}
pinned = hl.sweep(pinned_data, pinned_models, seeds={seeds}{rules})
print(pinned.filter(regex=columns).to_string())"""


def python_for(state: State, methods: list[str]) -> str:
    """Return a script that prints the figures of the tabs Explore and Compare for some methods."""
    if not methods:
        return "# Choose a method that can run with these settings."
    workspace, pinned, settings = state.workspace, state.pinned, state.settings()
    pinned_methods = known_methods(pinned.methods) if pinned else []
    files = dict.fromkeys(filter(None, map(defining_file, [*state.methods, *pinned_methods])))
    setup = [
        f"hl.register_file({shown_path(f) if state.catalog.is_public else f!r})" for f in files
    ]
    parts = [_RESULTS.format(rules=_rules(workspace))]
    if varying := [
        method for method in state.methods if state.axis in settings_of(method, settings)
    ]:
        ladder = list(workspace.ladder(state.axis))
        along = {
            "models": _models("varying", varying, settings),
            "axis": state.axis,
            "ladder": ladder,
        }
        parts.append(_CURVES.format(**along, rules=_rules(workspace)))
    parts.append(_COMPARISON.format(seeds=state.seeds, rules=_rules(workspace)))
    if pinned_methods:
        other = state.catalog.workspace(pinned.data, pinned.descriptor)
        setup.append(f"pinned_data = {other.code}")
        models = _models("pinned_models", pinned_methods, pinned.settings)
        parts.append(_PINNED.format(models=models, seeds=pinned.seeds, rules=_rules(other)))
    setup += [f"data = {workspace.code}", _models("models", methods, settings)]
    if failed := [method for method in state.methods if method not in methods]:
        setup.append(f"# Left out, as they cannot run with these settings: {json.dumps(failed)}")
    return "\n\n".join(["import hashlab as hl", "\n".join(setup), *parts])


def _rules(workspace: Workspace) -> str:
    return ", standardize=True" * workspace.split.standardize


def _models(variable: str, methods: list[str], settings: dict[str, Any]) -> str:
    lines = [f"{variable} = {{"]
    for method in methods:
        arguments = "".join(f"{k}={v}, " for k, v in settings_of(method, settings).items())
        name = json.dumps(method)
        lines.append(f"    {name}: hl.make_model({name}, {arguments}random_state=0),")
    return "\n".join([*lines, "}"])
