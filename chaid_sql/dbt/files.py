"""A tree as the files of a dbt project. The same tree always gives the same bytes."""

import csv
import io
import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import yaml

from chaid_sql.analysis.wording import label, name_of, printable, rule_text
from chaid_sql.dbt import drift
from chaid_sql.dbt.jinja import as_jinja, dbt_relation, jinja_string, jinja_text, seed_type
from chaid_sql.export.spreadsheet import as_text
from chaid_sql.export.statements import case_sql
from chaid_sql.model.tree import TreeModel
from chaid_sql.model.variables import Variable
from chaid_sql.scoring.scorer import Scorer
from chaid_sql.sql.dialects import Dialect
from chaid_sql.sql.names import exported_name, exported_variables
from chaid_sql.targets.outputs import NODE, PREDICTION, SEGMENT, outputs, prediction, probability_columns
from chaid_sql.targets.registry import target_of

_NOTICE = "Written by chaid-sql. To change it, write the tree again."
_WARN = "{{ config(severity='warn') }}"


@dataclass(frozen=True)
class DbtFiles:
    """A tree's files. ``name`` is the model's, and ``reference`` the ``ref()`` or ``source()`` that it scores."""

    tree: TreeModel
    name: str
    reference: str
    dialect: Dialect
    max_drift: float

    def texts(self) -> dict[tuple[str, str], str | None]:
        """Return each file's text, by the kind of its folder and its name. None if this tree has no use for it."""
        name = self.name
        model = Scorer(self.tree, self.dialect, exported_variables(self.tree, self.dialect)).select(dbt_relation())
        case = jinja_text(case_sql(self.tree, NODE, self.dialect.name))
        return {
            ("model", f"{name}.sql"): _sql_file(as_jinja(model, self.dialect, self.reference)),
            ("model", f"{name}_schema.yml"): self._schema(),
            ("macro", f"{name}_case.sql"): _sql_file(f"{{% macro {name}_case() -%}}", case, "{%- endmacro %}"),
            ("seed", f"{name}_rules.csv"): self._seed(),
            ("test", f"{name}_shifted_shares.sql"): self._shares_test(),
            ("test", f"{name}_unseen_values.sql"): self._unseen_test(),
        }

    @property
    def _scored(self) -> str:
        return f"ref('{self.name}')"

    @cached_property
    def _unlabelled(self) -> TreeModel:
        """The tree with stored names and codes only, as the project's tables hold them."""

        def bare(variable: Variable) -> Variable:
            return replace(variable, label=None, value_labels=())

        tree = self.tree
        return replace(
            tree,
            settings=replace(tree.settings, labels={}),
            target=bare(tree.target),
            predictors=tuple(map(bare, tree.predictors)),
            compared=tree.compared and bare(tree.compared),
        )

    @property
    def _response(self) -> str:
        """Say what a segment's response is, as in "rate of churned = yes"."""
        return target_of(self._unlabelled).response_definition(name_of, label)

    def _unseen_test(self) -> str | None:
        query = drift.unseen_values(self.tree, dbt_relation(), self.dialect)
        return _sql_file(_WARN, as_jinja(query, self.dialect, self._scored)) if query else None

    def _shares_test(self) -> str:
        def query(frequency: str | None) -> str:
            shifted = drift.shifted_shares(self.tree, dbt_relation(), self.max_drift, frequency)
            return as_jinja(shifted, self.dialect, self._scored)

        if not (frequency := self.tree.settings.frequency):
            return _sql_file(_WARN, query(None))
        # A tree grown on a table of counts often scores single rows.
        return _sql_file(
            _WARN,
            f"{{% set columns = adapter.get_columns_in_relation({self._scored}) if execute else [] %}}",
            f"{{% if {jinja_string(frequency.lower())} in columns | map(attribute='name') | map('lower') %}}",
            query(exported_name(frequency, self.tree, self.dialect)),
            "{% else %}",
            query(None),
            "{% endif %}",
        )

    def _seed_columns(self) -> dict[str, tuple[type, str, list[Any]]]:
        """Return each column's type, description and values."""
        tree, target = self._unlabelled, target_of(self._unlabelled)
        leaves = tree.leaves
        columns: dict[str, tuple[type, str, list[Any]]] = {
            NODE: (int, "The segment's node in the tree.", [leaf.id for leaf in leaves]),
            "segment_name": (str, "The segment's name, if it has one.", list(map(tree.segment_name, leaves))),
            "segment_rule": (str, "Who is in the segment.", [rule_text(tree, leaf) for leaf in leaves]),
            "training_n": (int, "Its cases in training.", [leaf.n for leaf in leaves]),
            "training_share": (
                float,
                "Its share of the training cases, by any weights.",
                [leaf.totals.weight / tree.root.totals.weight for leaf in leaves],
            ),
            f"training_{target.words.response}": (
                float,
                f"Its {self._response} in training.",
                [target.response(leaf.totals) for leaf in leaves],
            ),
            "training_lift": (
                float,
                "That figure as a multiple of the overall one, where that has a meaning.",
                [target.lift(leaf.totals) for leaf in leaves],
            ),
        }
        if target.comparison(target.overall):
            del columns["training_lift"]
            figures = [target.figures(leaf.totals) for leaf in leaves]
            for name, first in figures[0].items():
                about = f"The {name} of the tree's table of nodes, in training."
                columns[f"training_{name}"] = (type(first), about, [each[name] for each in figures])
        if target.classes:
            classes = [label(prediction(tree, leaf), tree.target) for leaf in leaves]
            columns["predicted_class"] = (str, "The class that it predicts, as text.", classes)
        return columns

    def _seed(self) -> str:
        def cell(value: Any) -> Any:
            if isinstance(value, float):
                # Rounded, so that the order in which a database summed does not show in a diff.
                return None if math.isnan(value) else float(f"{value:.9g}")
            return as_text(printable(value)) if isinstance(value, str) else value

        text, columns = io.StringIO(), self._seed_columns()
        rows = zip(*(map(cell, values) for _, _, values in columns.values()), strict=True)
        csv.writer(text, lineterminator="\n").writerows([list(columns), *rows])
        return text.getvalue()

    def _schema(self) -> str:
        tree, target = self._unlabelled, printable(self.tree.target.name)
        classes = target_of(tree).classes
        about = {
            NODE: f"The row's segment. {self.name}_rules describes each.",
            PREDICTION: f"The segment's predicted class of {target}."
            if classes
            else f"The segment's {self._response}.",
            SEGMENT: "The segment's name, if it has one.",
        }
        for column, value in zip(probability_columns(tree), classes, strict=True):
            about[column] = f"The segment's probability that {target} = {label(value, tree.target)}."
        leaves = {"values": [leaf.id for leaf in tree.leaves], "quote": False}
        nodes = {"accepted_values": {"name": f"{self.name}_known_nodes", "arguments": leaves}}
        used = ", ".join(printable(variable.name) for variable in tree.used_predictors) or "no column"
        model = _described(self.name, f"Each row with its segment, from a tree that explains {target} by {used}.")
        model["columns"] = [_described(column, about[column]) for column in outputs(tree)]
        model["columns"][0]["data_tests"] = ["not_null", nodes]

        columns = self._seed_columns()
        seed = _described(f"{self.name}_rules", f"A row for each segment of {self.name}.")
        types = {column: seed_type(kind, self.dialect) for column, (kind, _, _) in columns.items()}
        seed["config"] = {"column_types": types, "delimiter": ","}
        seed["columns"] = [_described(column, text) for column, (_, text, _) in columns.items()]
        seed["columns"][0]["data_tests"] = ["not_null", "unique"]

        macro = _described(f"{self.name}_case", f"The CASE expression behind {NODE} in {self.name}.")
        document = {"version": 2, "models": [model], "seeds": [seed], "macros": [macro]}
        return f"# {_NOTICE}\n" + yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=120)


def _described(name: str, description: str) -> dict[str, Any]:
    return {"name": name, "description": jinja_text(description)}


def _sql_file(*lines: str) -> str:
    return "\n".join([f"{{# {_NOTICE} #}}", *lines, ""])
