"""A tree as SQL that people read and keep: conditions, the CASE expression and the scoring statement."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from sqlglot import Expr, exp

from chaid_sql.model.splits import Condition
from chaid_sql.model.tree import Node, TreeModel
from chaid_sql.model.values import Value
from chaid_sql.model.variables import Variable
from chaid_sql.sql.dialects import Dialect
from chaid_sql.sql.expressions import (
    SOURCE,
    all_of,
    any_of,
    binary,
    case,
    internal_column,
    is_in,
    is_missing,
    is_nan,
    literal,
    named,
    negated,
    number,
    operand,
    shallow,
)
from chaid_sql.sql.templates import template
from chaid_sql.targets.outputs import NODE, outputs


@dataclass(frozen=True)
class Scorer:
    """Writes a tree in one dialect. ``variables`` says, by predictor name, how the source at hand holds each."""

    tree: TreeModel
    dialect: Dialect
    variables: Mapping[str, Variable]
    table: str | None = None

    def where(self, node: Node) -> Expr:
        """Select exactly the rows that reach a node."""
        return all_of(self.condition(each) for each in self.tree.path(node))

    def case(self, result: Callable[[Node], Value | None] = lambda leaf: leaf.id) -> Expr:
        """Return nested CASEs, shaped like the tree, that give each row its leaf's result."""

        def branch(node: Node) -> Expr:
            if node.split is None:
                return self._literal(result(node))
            # ELSE takes the child for unseen values, so it needs no condition.
            last = node.children[node.split.open_child]
            tested = (child for child in node.children if child != last)
            whens = [(self.condition(self.tree.branches[child]), branch(self.tree.nodes[child])) for child in tested]
            return case(whens, branch(self.tree.nodes[last]))

        return shallow(branch(self.tree.root), max(node.depth for node in self.tree.nodes), self.dialect)

    def select(self, relation: Expr) -> Expr:
        """Select a source's columns, then the node, the prediction and the probabilities."""
        columns = []
        for name, by_leaf in outputs(self.tree).items():
            if name != NODE:
                whens = [(number(leaf), self._literal(value)) for leaf, value in by_leaf.items()]
                columns.append(named(case(whens, on=internal_column(NODE)), name))
        node = (replace(self, table=SOURCE) if self.dialect.qualifies else self).case()
        return template("score", source=relation.copy(), node=node, outputs=columns)

    def _literal(self, value: Value | None) -> Expr:
        return exp.Null() if value is None else literal(value, self.dialect)

    def condition(self, condition: Condition) -> Expr:
        """Select the rows that meet one column's condition."""
        variable, dialect = self.variables[condition.column], self.dialect

        def value() -> Expr:
            return operand(variable, dialect, self.table)

        def among(values: Sequence[Value]) -> Expr:
            return is_in(value(), [literal(each, dialect) for each in values])

        missing = is_missing(value(), variable.value_type, dialect)
        if condition.allowed == ():
            return missing if condition.takes_missing else exp.false()
        tests = []
        if condition.above is not None:
            tests.append(binary(exp.GT, value(), literal(condition.above, dialect)))
        if condition.up_to is not None:
            tests.append(binary(exp.LTE, value(), literal(condition.up_to, dialect)))
        if condition.allowed:
            tests.append(among(condition.allowed))
        if condition.excluded:
            tests.append(negated(among(condition.excluded)))
        if condition.takes_missing:
            return any_of([all_of(tests), missing]) if tests else exp.true()
        if not tests:
            return negated(missing)
        # NaN is above every number on some engines, and is in no list on any.
        is_open = condition.up_to is None and condition.allowed is None
        nan = is_nan(value(), variable.value_type, dialect) if is_open else None
        return all_of([*tests, nan and negated(nan)])
