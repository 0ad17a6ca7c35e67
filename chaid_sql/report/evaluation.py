"""A tree's evaluation as plain text for a terminal."""

from chaid_sql.analysis.drift import predictor_drift, segment_drift
from chaid_sql.analysis.risk import risk
from chaid_sql.analysis.wording import name_of, rule_text
from chaid_sql.model.tree import Counted, TreeModel
from chaid_sql.report import notes
from chaid_sql.report.captions import column_name
from chaid_sql.report.figures import counted, figure, figures_of
from chaid_sql.report.terminal import aligned, joined, paragraph
from chaid_sql.report.text import MOST_CATEGORIES, quality_lines


def evaluation_text(tree: TreeModel, test: Counted) -> str:
    """Say how a tree does on other cases, and how far they have moved. Without the target, say only the latter."""
    drift = f"Stability index {segment_drift(tree, test.totals):.3f}."
    summary = [f"{counted(test.totals[0].n, 'case')}. {drift}"]
    if test.has_target:
        summary += quality_lines(tree, {"": risk(tree, test.totals)})
    else:
        summary.append(f"There is no {name_of(tree.target)} to check, so these figures show only how the cases moved.")
    summary += map(paragraph, [*_unseen(tree, test), *notes.dropped_notes(tree, test.dropped)])
    return joined(summary, _segments(tree, test), _predictors(tree, test))


def _unseen(tree: TreeModel, test: Counted) -> list[str]:
    return [
        f"{column_name(tree, each.column)}: {counted(cases, 'case')} with {what}, never seen in training."
        for each in test.unseen
        for cases, what in ((each.new_values, "a new category"), (each.new_missing, "a missing value"))
        if cases
    ]


def _segments(tree: TreeModel, test: Counted) -> list[str]:
    figures = figures_of(tree)
    measure = figures.target.words.response
    headings = [f"train {measure}", f"test {measure}"] if test.has_target else []
    rows = [["node", "train share", "test share", *headings, "segment"]]
    for leaf in tree.leaves:
        tested = test.totals[leaf.id]
        shares = [leaf.totals.weight / tree.root.totals.weight, tested.weight / test.totals[0].weight]
        responses = [figures.response(leaf.totals), figures.response(tested)] if test.has_target else []
        rule = rule_text(tree, leaf, most=MOST_CATEGORIES)
        rows.append([str(leaf.id), *(f"{share:.1%}" for share in shares), *responses, rule])
    return aligned(rows)


def _predictors(tree: TreeModel, test: Counted) -> list[str]:
    rows = [
        [
            figure(record["stability_index"], "{:.3f}"),
            figure(record["train_missing"], "{:.1%}"),
            figure(record["test_missing"], "{:.1%}"),
            column_name(tree, record["predictor"]),
        ]
        for record in predictor_drift(tree, test)
    ]
    return aligned([["stability index", "train missing", "test missing", "predictor"], *rows]) if rows else []
