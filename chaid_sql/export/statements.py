"""A tree as SQL text, which needs no connection."""

import os
from collections.abc import Callable
from functools import cache

from chaid_sql.model.errors import InputError, unknown_name
from chaid_sql.model.files import PathLike
from chaid_sql.model.outputs import outputs
from chaid_sql.model.sources import FileSource, Source, TableSource, named_source
from chaid_sql.model.tree import Node, TreeModel
from chaid_sql.sources.paths import file_format
from chaid_sql.sql.dialects import find_dialect
from chaid_sql.sql.expressions import all_of
from chaid_sql.sql.layout import laid_out
from chaid_sql.sql.relations import relation_of
from chaid_sql.sql.scoring import Scorer


def select_sql(tree: TreeModel, source: PathLike, dialect: str) -> str:
    """Select a source's columns, then ``chaid_node``, ``chaid_prediction`` and the probabilities."""
    scorer = _scorer(tree, dialect)
    if not isinstance(source, str | os.PathLike):
        raise InputError("The source of exported SQL is a table's name, a SELECT or, for DuckDB, a path.")
    named: Source = named_source(os.fspath(source))
    if isinstance(named, TableSource) and dialect == "duckdb" and (found := file_format(named.name)):
        named = FileSource(named.name, found, {"sample_size": -1} if found == "csv" else {})
    return laid_out(scorer.select(relation_of(named, scorer.dialect)), scorer.dialect)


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
    return Scorer(tree, find_dialect(dialect), tree.variables)
