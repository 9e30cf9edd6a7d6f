"""The Python that gives the numbers on screen."""

import json

from ...methods.user_files import defining_file
from ..compute.messages import shown_path
from ..compute.workspace import settings_of
from .state import State

_RESULTS = """\
# The results
split = hl.split(data, seed=0{rules})
for name, model in models.items():
    scores = split.score(split.fit(model))
    print(f"{{name}}: mAP {{scores.map:.3f}}, {{scores.n_distinct:,}} distinct codes")
print(f"Exact search: mAP {{split.score_exact().map:.3f}}")
print(split.protocol)"""
_CURVES = """\
# The curves
varying = {{name: models[name] for name in {names}}}
curves = hl.sweep(data, varying, seeds=[0], {axis}={ladder}{rules})
print(curves[["method", "{axis}", "map"]])"""
_COMPARISON = """\
# The comparison
table = hl.sweep(data, models, seeds={seeds}{rules})
print(table[["method", "map", "map_std", "radius_f1", "neighbor_recall"]])"""


def python_for(state: State, methods: list[str]) -> str:
    """Return a script that prints the figures of the tabs Explore and Compare for some methods."""
    if not methods:
        return "# Choose a method that can run with these settings."
    taken = {method: settings_of(method, state.settings()) for method in methods}
    files = dict.fromkeys(filter(None, map(defining_file, methods)))
    setup = [
        f"hl.register_file({shown_path(f) if state.catalog.is_public else f!r})" for f in files
    ]
    setup += [f"data = {state.workspace.code}", "models = {"]
    for method, own in taken.items():
        arguments = "".join(f"{name}={value}, " for name, value in own.items())
        name = json.dumps(method)
        setup.append(f"    {name}: hl.make_model({name}, {arguments}random_state=0),")
    values = {"rules": ", standardize=True" * state.workspace.split.standardize}
    parts = ["import hashlab as hl", "\n".join([*setup, "}"]), _RESULTS.format(**values)]
    if varying := [method for method, own in taken.items() if state.axis in own]:
        ladder = list(state.workspace.ladder(state.axis))
        along = {"names": json.dumps(varying), "axis": state.axis, "ladder": ladder}
        parts.append(_CURVES.format(**along, **values))
    return "\n\n".join([*parts, _COMPARISON.format(seeds=state.seeds, **values)])
