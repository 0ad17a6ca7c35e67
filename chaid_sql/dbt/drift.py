"""Queries that return rows when scored data has moved away from the training data."""

from sqlglot import Expr, exp

from chaid_sql.model.tree import TreeModel
from chaid_sql.model.variables import Variable
from chaid_sql.sql.dialects import Dialect
from chaid_sql.sql.expressions import (
    all_of,
    any_of,
    as_text,
    column,
    constant_rows,
    is_in,
    is_missing,
    literal,
    negated,
    number,
    operand,
)
from chaid_sql.sql.names import exported_variables
from chaid_sql.sql.templates import template
from chaid_sql.targets.outputs import NODE


def shifted_shares(tree: TreeModel, scored: Expr, most: float, frequency: str | None) -> Expr:
    """Compare the segments' shares of the cases. ``frequency`` names the column that says how many a row stands for."""
    return template(
        "drift_shares",
        training=constant_rows([NODE, "training_n"], [(leaf.id, leaf.n) for leaf in tree.leaves]),
        training_cases=number(tree.root.n),
        cases=column(frequency) if frequency else number(1),
        scored=scored.copy(),
        most=number(most),
    )


def unseen_values(tree: TreeModel, scored: Expr, dialect: Dialect) -> Expr | None:
    """List the values that are new to the predictors in use. None if no value could be."""
    variables = exported_variables(tree, dialect)
    selects = [
        template(
            "drift_unseen",
            predictor=literal(variable.name, dialect),
            text=as_text(column(variables[variable.name].name), variable.value_type, dialect),
            scored=scored.copy(),
            condition=condition,
        )
        for variable in tree.used_predictors
        if (condition := _is_unseen(variables[variable.name], dialect))
    ]
    return exp.union(*selects, distinct=False, copy=False) if len(selects) > 1 else next(iter(selects), None)


def _is_unseen(variable: Variable, dialect: Dialect) -> Expr | None:
    missing = is_missing(operand(variable, dialect), variable.value_type, dialect)
    if variable.has_thresholds or variable.pooled:
        return None if variable.has_missing else missing
    is_new = negated(is_in(operand(variable, dialect), [literal(value, dialect) for value in variable.values]))
    return all_of([is_new, negated(missing)]) if variable.has_missing else any_of([is_new, missing])
