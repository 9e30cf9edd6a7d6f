"""Sphinx's settings. The site asks no other host for anything."""

from docutils import nodes

project = html_title = "hashlab"
root_doc = "README"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme, html_show_copyright, html_copy_source = "furo", False, False
html_static_path, html_css_files, html_js_files = ["static"], ["manual.css"], ["draw.js"]
smartquotes = False  # the docstrings' quotes are Python's
html_math_renderer = "katex"

myst_enable_extensions, myst_heading_anchors = ["dollarmath"], 3
nb_execution_mode = "off"  # notebooks.py has run them
nb_merge_streams = True

default_role = "py:obj"
autodoc_default_options = {"members": True, "member-order": "bysource", "show-inheritance": True}
autodoc_typehints, autodoc_inherit_docstrings = "none", False
napoleon_google_docstring, napoleon_use_ivar = False, True
strip_signature_backslash = True  # or an attribute such as `mean_` would lose its underscore
napoleon_use_param = napoleon_use_rtype = False


def write_formula(writer, node):
    """Leave the TeX for draw.js, as Sphinx's own renderer fetches MathJax from another host."""
    tag = "span" if isinstance(node, nodes.math) else "div"
    writer.body.append(f'<{tag} class="formula">{writer.encode(node.astext())}</{tag}>')
    raise nodes.SkipNode


def add_scripts(app, page, template, context, tree):
    if page.startswith("notebooks/"):
        app.add_js_file("plotly.min.js")
    if context.get("has_maths_elements"):
        app.add_css_file("katex/katex.min.css")
        app.add_js_file("katex/katex.min.js")


def is_inherited(app, kind, name, *_):
    """scikit-learn writes these methods into each estimator."""
    return name.endswith("_request") or None


def setup(app):
    app.add_html_math_renderer("katex", (write_formula, None), (write_formula, None))
    app.connect("html-page-context", add_scripts)
    app.connect("autodoc-skip-member", is_inherited)
