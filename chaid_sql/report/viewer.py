"""The tree that can be folded, panned and zoomed, which the report and the explorer share.

A page includes ``stylesheet()``, ``frame()`` and ``script()``, makes a ``TreeView``, and loads a ``drawing()`` into it.
"""

from chaid_sql.model.tree import TreeModel
from chaid_sql.report.layout import laid_out
from chaid_sql.report.rendering import render


def stylesheet() -> str:
    """Return the colours, the base styles, and those of the viewer and the charts."""
    return "\n".join(render(f"viewer/{name}.css") for name in ("base", "viewer", "charts"))


def script() -> str:
    """Return the JavaScript that defines the class ``TreeView``."""
    return "\n".join(render(f"viewer/{name}.js") for name in ("folding", "viewport", "tree_view"))


def frame(drawing: str = "") -> str:
    """Return the toolbar and the viewport, which holds a drawing if one is given."""
    return render("viewer/frame.html", drawing=drawing)


def drawing(tree: TreeModel) -> str:
    """Return the tree as an ``<svg>`` element for a ``TreeView``."""
    return render("viewer/drawing.svg", tree=tree, layout=laid_out(tree))
