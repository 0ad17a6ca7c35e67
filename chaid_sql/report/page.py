"""The report: one HTML file that needs nothing else."""

import base64
import json
import zlib
from dataclasses import replace
from typing import Any

from chaid_sql.analysis.risk import ByNode
from chaid_sql.analysis.wording import name_of
from chaid_sql.model.tree import TreeModel
from chaid_sql.report import appendix, cards, charts, notes, picture, segments, summary, viewer
from chaid_sql.report.details import details, facts
from chaid_sql.report.markets import market_table
from chaid_sql.report.parts import Part, cut
from chaid_sql.report.picker import focus_choices, focus_name
from chaid_sql.report.rendering import render
from chaid_sql.report.samples import with_test

# The room for a part of the tree that both A4 and Letter have, in the pixels of a card.
_PRINTED_PART = (710, 850)
# A tree of more nodes is printed on compact cards.
_MOST_FULL_CARDS = 24
# The sections that depend on the class in focus. Each has a template of that name.
_REDRAWN = ("summary", "markets", "legend", "segments", "gains", "risk", "sheets")
# What the sections' templates get their words and figures from.
_MODULES = {
    "appendix": appendix,
    "cards": cards,
    "charts": charts,
    "notes": notes,
    "picture": picture,
    "segments": segments,
    "summary": summary,
}


def html(tree: TreeModel, *, title: str | None = None, test: ByNode | None = None, dialect: str = "duckdb") -> str:
    """Return the report. ``test`` holds each node's totals on other cases, and takes the place of any holdout's."""
    tree = with_test(tree, test)
    choices = focus_choices(tree)
    compact = len(tree.nodes) > _MOST_FULL_CARDS
    parts = cut(tree, *_PRINTED_PART, compact=compact)
    views = [_view(replace(tree, focus=focus), parts, compact=compact) for focus in choices]
    chosen = choices.index(tree.focus)
    return render(
        "report.html",
        tree=tree,
        title=title and str(title),
        dialect=dialect,
        choices=[focus_name(tree, focus) for focus in choices] if len(choices) > 1 else [],
        chosen=chosen,
        target_name=name_of(tree.target),
        view=views[chosen],
        packed_views=_packed(views) if len(views) > 1 else "",
        details=details(tree, dialect),
        prints_apart=len(parts) > 1,
        appendix=appendix,
        viewer=viewer,
    )


def _view(tree: TreeModel, parts: list[Part], *, compact: bool) -> dict[str, Any]:
    """Draw everything that depends on the class in focus."""
    printed_cards = cards.CompactCards(tree) if compact else cards.Cards(tree)
    values = {
        "tree": tree,
        "markets": market_table(tree),
        "parts": [part.redrawn(printed_cards) for part in parts],
        "compact": compact,
        **_MODULES,
    }
    return {
        "sections": {name: render(f"sections/{name}.html", **values).strip() for name in _REDRAWN},
        "drawing": viewer.drawing(tree),
        "facts": facts(tree),
    }


def _packed(views: list[dict[str, Any]]) -> str:
    return base64.b64encode(zlib.compress(json.dumps(views).encode())).decode()
