"""Sphinx's settings for the manual, which `make docs` builds."""

import pygpured

project, release = "pygpured", pygpured.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc"]
root_doc = "contents"
default_role = "code"  # as docstrings quote it
myst_heading_anchors = 3
autodoc_typehints = "none"


def _list_members(app, page, source):
    """Autodoc would pass over the ufuncs, and take in the names that are NumPy's own."""
    lines = []
    for name, member in sorted(vars(pygpured).items()):
        module = getattr(member, "__module__", None) or type(member).__module__
        if name.startswith("_") or not callable(member) or not module.startswith("pygpured"):
            continue
        if name != member.__name__:
            lines += [f".. py:data:: {name}", "", f"   Another name for `{member.__name__}`.", ""]
        elif isinstance(member, type):
            lines += [f".. autoclass:: pygpured.{name}", "   :members:"]
        else:
            lines.append(f".. autofunction:: pygpured.{name}")
    source[0] = source[0].replace(".. every public name", "\n".join(lines))


def setup(app):
    app.connect("source-read", _list_members)
