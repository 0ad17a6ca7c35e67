"""A tree as SQL text, which needs no connection."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from chaid_sql.backends.registry import find_dialect
from chaid_sql.model.errors import unknown_name
from chaid_sql.model.files import PathLike
from chaid_sql.model.tree import Node, TreeModel
from chaid_sql.scoring.scorer import Scorer
from chaid_sql.sources.opening import exported_from_clause
from chaid_sql.sql.expressions import all_of
from chaid_sql.sql.layout import laid_out
from chaid_sql.sql.names import exported_variables
from chaid_sql.targets.outputs import outputs


def select_sql(tree: TreeModel, source: PathLike, dialect: str, *, reader: Mapping[str, Any] | None = None) -> str:
    """Select a source's columns, then ``chaid_node``, ``chaid_prediction`` and the probabilities.

    A file is read as the tree's own file was, unless ``reader`` gives other options.
    """
    scorer = _scorer(tree, dialect)
    relation = exported_from_clause(source, scorer.dialect, reader or {}, tree)
    return laid_out(scorer.select(relation), scorer.dialect)


def case_sql(tree: TreeModel, output: str, dialect: str) -> str:
    """Write the bare CASE for one of the columns that scoring adds, named with or without ``chaid_``."""
    scorer, columns = _scorer(tree, dialect), outputs(tree)
    by_leaf = columns.get(output) or columns.get(f"chaid_{output}")
    if by_leaf is None:
        raise unknown_name("output", output, columns)
    return laid_out(scorer.case(lambda leaf: by_leaf[leaf.id]), scorer.dialect)


def where_writer(tree: TreeModel, dialect: str) -> Callable[[Node], str]:
    """Return a function that writes the condition which selects a node's rows."""
    scorer = _scorer(tree, dialect)
    # Nodes share most of their conditions, so each is written once.
    written = cache(lambda condition: scorer.dialect.render(all_of([scorer.condition(condition)])))
    return lambda node: " AND ".join(map(written, tree.path(node))) or scorer.dialect.render(all_of([]))


def _scorer(tree: TreeModel, dialect: str) -> Scorer:
    found = find_dialect(dialect)
    return Scorer(tree, found, exported_variables(tree, found))
