"""The notebooks as pages: executed, with outputs that need no kernel."""

import json
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient

FIGURE, WIDGET = "application/vnd.plotly.v1+json", "application/vnd.jupyter.widget-view+json"
LIVE = """```{note}
Here the notebook has a widget, which needs a running Python. Run `hashlab course` to try it, or
open <a href="../demo.html">the demo</a>, which has the dashboard's sliders.
```"""


def write_notebook(path: Path, folder: Path, execute: bool) -> None:
    """Write a notebook into the manual's sources."""
    notebook = nbformat.read(path, as_version=4)
    notebook.cells = [
        nbformat.v4.new_markdown_cell(f"```python\n{cell.source}\n```\n\n{LIVE}")
        if "live" in cell.metadata.get("tags", ())
        else cell
        for cell in notebook.cells
        if not {"install", "check"} & set(cell.metadata.get("tags", ()))  # a reader cannot run them
    ]
    if execute:
        with TemporaryDirectory() as work:
            client = NotebookClient(notebook, timeout=600, resources={"metadata": {"path": work}})
            client.widget_registry.clear()  # what `interact` shows first then goes to the cell
            client.execute()
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [still(output) for output in cell.outputs if is_shown(output)]
    folder.mkdir(exist_ok=True)
    nbformat.write(notebook, folder / path.name)


def is_shown(output: nbformat.NotebookNode) -> bool:
    """Leave out sliders and progress bars. An error under a slider stops the build."""
    if output.output_type == "error":
        raise RuntimeError(f"A notebook failed: {output.ename}: {output.evalue}")
    return WIDGET not in output.get("data", ()) and output.get("name") != "stderr"


def still(output: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """Turn a figure into HTML, which draw.js fills with the site's own copy of Plotly."""
    if figure := output.get("data", {}).get(FIGURE):
        output.data = {"text/html": f'<div data-figure="{escape(json.dumps(figure))}"></div>'}
    return output
