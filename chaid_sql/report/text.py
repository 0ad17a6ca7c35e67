"""A tree as plain text for a terminal."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from chaid_sql.analysis.branches import change_parts, is_by_split
from chaid_sql.analysis.records import risks
from chaid_sql.analysis.wording import branch_text, condition_text, introduced, name_of, printable
from chaid_sql.model.tree import Node, Risk, TreeModel
from chaid_sql.model.variables import Kind, Variable
from chaid_sql.report import captions, notes
from chaid_sql.report.figures import amount, counted, figures_of, fit_text
from chaid_sql.report.markets import drivers_by_market
from chaid_sql.report.terminal import aligned, joined, listing, paragraph
from chaid_sql.report.typeset import shortened
from chaid_sql.targets.registry import target_of

MOST_CATEGORIES = 5
_MOST_DRIVERS = 4
# About 45 letters, and about 25.
_LABEL_EMS, _CLASS_EMS = 24, 14

_Columns = list[tuple[str, Callable[[Node], str]]]


def tree_text(tree: TreeModel) -> str:
    """Lead with each segment's size and figures, then say how good the tree is and what to know about it."""
    columns = _columns(tree)
    rows = [[*(heading for heading, _ in columns), "segment"]]
    for node, drawing in _outline(tree, tree.root, "", ""):
        rows.append([*(cell(node) for _, cell in columns), drawing + _segment(tree, node)])
    remarks = [*_predictors(tree), *notes.tree_notes(tree), *notes.warnings(tree)]
    footer = [*quality_lines(tree, risks(tree)), *map(paragraph, remarks)]
    return joined(map(paragraph, _title(tree)), aligned(rows), _drivers(tree), footer)


def quality_lines(tree: TreeModel, by_sample: dict[str, Risk]) -> list[str]:
    """Give each sample's risk beside that of no tree, and then its figures of fit. A lone sample may have no name."""
    target = target_of(tree)
    losses, fits = [], []
    for sample, each in by_sample.items():
        error = "" if each.standard_error is None else f" (SE {amount(each.standard_error, digits=2)})"
        baseline = "" if each.baseline is None else f", no tree {amount(each.baseline)}"
        losses.append(f"{sample} {amount(each.estimate)}{error}{baseline}".lstrip())
        if each.fit:
            headline, *others = target.FIT_NAMES
            rest = ", ".join(f"{target.FIT_NAMES[name]} {fit_text(name, each.fit.get(name))}" for name in others)
            text = f"{sample} {fit_text(headline, each.fit.get(headline))}".lstrip()
            fits.append(f"{text} ({rest})" if rest else text)
    lines = [listing(f"Risk ({target.words.risk})", losses)]
    if fits:
        lines.append(listing(next(iter(target.FIT_NAMES.values())), fits))
    return lines


def _title(tree: TreeModel) -> list[str]:
    """Name the tree, and say what any column that could be misread means."""
    figures, target = figures_of(tree), target_of(tree)
    sizes = f"{counted(tree.root.n, 'case')}, {counted(len(tree.leaves), 'segment')}"
    lines = [f"{captions.heading(tree)} ({target.description}): {sizes}"]
    if figures.is_comparison:
        baseline, other = captions.compared_groups(tree)
        unit = ", in points" if target.words.is_share else ""
        whole = "share of the overall diff" if figures.has_clear_change else "part of the overall diff"
        lines.append(f"diff = {other} minus {baseline} in the {captions.measured(tree)}{unit}")
        lines.append(f"mix, rate = the {whole} that comes from a segment's size, and from its own diff")
    elif captions.measured(tree) != f"{target.words.response} {name_of(tree.target)}":
        lines.append(f"{target.words.response} = {captions.measured(tree)}")
    return lines


def _columns(tree: TreeModel) -> _Columns:
    figures, target = figures_of(tree), target_of(tree)
    columns: _Columns = [("node", lambda node: str(node.id)), ("n", lambda node: f"{node.n:,}")]
    if figures.is_comparison:
        columns += _comparison_columns(tree)
    else:
        columns.append((target.words.response, lambda node: figures.response(node.totals)))
    if target.has_lift:
        columns.append(("lift", lambda node: figures.lift(node.totals)))
    if tree.root.test:
        columns.append(("test", lambda node: figures.brief(target.response(node.test))))
    if captions.shows_prediction(tree):
        columns.append(("predicts", lambda node: shortened(captions.prediction(tree, node), 1, _CLASS_EMS)))
    return columns


def _comparison_columns(tree: TreeModel) -> _Columns:
    figures = figures_of(tree)
    baseline, other = captions.compared_groups(tree, brief=True)

    def margin(node: Node) -> str:
        low, high = figures.target.interval(node.totals)
        return figures.brief((high - low) / 2).removeprefix("+")

    def part(value: float) -> str:
        return figures.part_of_change(value) if figures.has_clear_change else figures.brief(value)

    return [
        (baseline, lambda node: figures.group_scale.text(figures.comparison(node.totals).responses[0])),
        (other, lambda node: figures.group_scale.text(figures.comparison(node.totals).responses[1])),
        ("diff", lambda node: figures.brief(figures.target.response(node.totals))),
        ("±95%", margin),
        ("mix", lambda node: part(change_parts(tree, node)[0])),
        ("rate", lambda node: part(change_parts(tree, node)[1])),
    ]


def _outline(tree: TreeModel, node: Node, own: str, inherited: str) -> Iterator[tuple[Node, str]]:
    yield node, own
    for child in node.children:
        joint, line = ("└─ ", "   ") if child == node.children[-1] else ("├─ ", "│  ")
        yield from _outline(tree, tree.nodes[child], inherited + joint, inherited + line)


def _segment(tree: TreeModel, node: Node) -> str:
    """Word a node's branch, and then its own split in square brackets."""
    text = _branch(tree, node)
    if node.name:
        text += f'  "{printable(node.name)}"'
    if node.split is None:
        return f"{text}  [no split: {node.stop_reason}]" if node.parent is None else text
    column = _short_name(tree, node.split.column)
    if is_by_split(tree, node):
        return f"{text}  [a tree for each {column}]"
    if node.winner is None:
        return text
    doubt = f", {captions.MAY_BE_CHANCE}" if node.winner.may_be_chance else ""
    return f"{text}  [{introduced(column, captions.statistic_text(tree, node.winner))}{doubt}]"


def _branch(tree: TreeModel, node: Node) -> str:
    if node.parent is None:
        return branch_text(tree, node)
    condition = tree.branches[node.id]
    return condition_text(condition, _with_short_label(tree.variables[condition.column]), most=MOST_CATEGORIES)


def _short_name(tree: TreeModel, column: str) -> str:
    return name_of(_with_short_label(tree.variables[column]))


def _with_short_label(variable: Variable) -> Variable:
    """Shorten a label, which in a survey may be a whole question."""
    return replace(variable, label=shortened(variable.label, 1, _LABEL_EMS)) if variable.label else variable


def _drivers(tree: TreeModel) -> list[str]:
    """Set the main predictors of each branch of ``by`` side by side."""
    rows = []
    for node, shares in drivers_by_market(tree).items():
        main = [f"{_short_name(tree, name)} {share:.0%}" for name, share in shares.items()][:_MOST_DRIVERS]
        rows.append([_branch(tree, tree.nodes[node]), ", ".join(main) or "none"])
    return aligned([["branch", "drivers, with their importance"], *rows]) if rows else []


def _predictors(tree: TreeModel) -> list[str]:
    """Say what kind each predictor was taken to be, and which columns were left out. Options take these names."""
    lines = []
    for kind in Kind:
        of_kind = [each for each in tree.predictors if each.kind is kind]
        names = [printable(each.name) + (" (rare values pooled)" if each.pooled else "") for each in of_kind]
        if names:
            lines.append(f"{kind.capitalize()}: {', '.join(names)}")
    return lines + [f"Left out: {printable(each.column)} ({printable(each.reason)})" for each in tree.left_out]
