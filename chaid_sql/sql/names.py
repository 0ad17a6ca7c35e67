"""The names that exported SQL gives to a tree's columns, when no database is there to ask."""

import re
from dataclasses import replace

from chaid_sql.model.tree import TreeModel
from chaid_sql.model.variables import Variable
from chaid_sql.sql.dialects import Dialect


def exported_name(name: str, tree: TreeModel, dialect: Dialect) -> str:
    """Spell a column as an ordinary table stores it, unless the tree was grown on such an engine and so knows."""
    is_plain = re.fullmatch(r"[A-Za-z_][\w$]*", name, flags=re.ASCII)
    is_folded = dialect.folds_columns_to_upper and is_plain and not tree.has_stored_names
    return name.upper() if is_folded else name


def exported_variables(tree: TreeModel, dialect: Dialect) -> dict[str, Variable]:
    """Return the tree's variables by their names in it, each renamed by ``exported_name``."""
    return {name: replace(each, name=exported_name(name, tree, dialect)) for name, each in tree.variables.items()}
