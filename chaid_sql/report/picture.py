"""A tree as a picture that stands alone: a heading, a key, any warnings, and the cards."""

from chaid_sql.analysis.wording import label, name_of
from chaid_sql.model.tree import TreeModel
from chaid_sql.report import captions
from chaid_sql.report.cards import has_columns
from chaid_sql.report.colours import HIGH, LOW, MUTED, WARNING, WARNING_WASH, class_colours
from chaid_sql.report.figures import counted, figures_of
from chaid_sql.report.layout import Direction, laid_out
from chaid_sql.report.notes import leak_notes, sample_notes
from chaid_sql.report.rendering import render
from chaid_sql.report.shapes import Sketch
from chaid_sql.report.typeset import shortened, width_of, wrapped

_LEAST_WIDTH = 460
_SIZE = 12


def svg(tree: TreeModel, direction: str = Direction.RIGHT) -> str:
    """Return the picture as an SVG document."""
    layout = laid_out(tree, direction)
    width = max(layout.width, _LEAST_WIDTH)
    return render("picture.svg", tree=tree, layout=layout, width=width, header=_header(tree, min(width, 960)))


def notebook_html(tree: TreeModel) -> str:
    """Put the picture in a frame that scrolls, so that a large tree is not shrunk."""
    return render("notebook.html", picture=svg(tree))


def explanation(tree: TreeModel) -> str:
    """Say how to read a card."""
    figures = figures_of(tree)
    if figures.is_comparison:
        baseline, other = captions.compared_groups(tree)
        sentences = [
            f"The large figure is {other} minus {baseline} in the {captions.measured(tree)}.",
            "A segment's part of the overall change comes from its share of the cases (mix) "
            "and from the difference within it (rate).",
        ]
    else:
        sentences = [f"The large figure is the {captions.measured(tree)}."]
    if figures.target.has_lift:
        sentences.append(f"Lift compares it with {figures.response(tree.root.totals)} overall.")
    if any(node.winner and node.winner.log_p_adjusted > node.winner.log_p for node in tree.nodes):
        sentences.append("Each p is adjusted for the groupings tried.")
    if tree.settings.weight:
        sentences.append("Figures are weighted; counts of cases are not.")
    sentences += sample_notes(tree)
    if has_columns(tree):
        sentences.append("The columns are the classes, in this order:")
    return " ".join(sentences)


def compact_explanation(tree: TreeModel) -> str:
    """Say how to read a compact card."""
    if figures_of(tree).is_comparison:
        baseline, other = captions.compared_groups(tree)
        subject, usual = f"{other} minus {baseline} in the {captions.measured(tree)}", "zero"
    else:
        subject, usual = f"the {captions.measured(tree)}", "the overall figure"
    text = f"A card's figure is {subject}."
    if figures_of(tree).is_comparison or figures_of(tree).target.has_lift:
        text += f" Blue is above {usual}, and orange below."
    return text


def key(tree: TreeModel) -> list[tuple[str, str]]:
    """Return each colour of the cards' charts, with its meaning."""
    figures = figures_of(tree)
    if figures.is_comparison:
        baseline, other = captions.compared_groups(tree)
        return [(HIGH, f"higher in {other}"), (LOW, f"higher in {baseline}")]
    classes = figures.target.classes
    if not classes:
        return [(HIGH, f"above the overall {figures.target.words.response}"), (LOW, "below it")]
    prefix = f"{name_of(tree.target)} = " if len(classes) == 2 else ""
    return [(colour, prefix + label(classes[code], tree.target)) for code, colour in class_colours(tree).items()]


def legend(tree: TreeModel, width: float) -> Sketch:
    """Draw the explanation and the key of colours, with a little space under them."""
    sketch = Sketch()
    _add_legend(sketch, tree, explanation(tree), width)
    sketch.height += 12
    return sketch


def _header(tree: TreeModel, width: int) -> Sketch:
    header = Sketch()
    header.write(0, captions.heading(tree), 18, down=16, bold=True, room=width)
    header.height += 4
    sizes = f"{counted(tree.root.n, 'case')} in {counted(len(tree.leaves), 'segment')}."
    _add_legend(header, tree, f"{sizes} {explanation(tree)}", width)
    for note in leak_notes(tree):
        _add_warning(header, note, width)
    header.height += 18
    return header


def _add_legend(sketch: Sketch, tree: TreeModel, text: str, width: float) -> None:
    for line in wrapped(text, _SIZE, width):
        sketch.write(0, line, _SIZE, MUTED, down=16)
    sketch.height += 21
    left = 0.0
    for colour, whole_meaning in key(tree):
        meaning = shortened(whole_meaning, _SIZE, 220)
        needed = 15 + width_of(meaning, _SIZE)
        if left + needed > width:
            left = 0
            sketch.height += 17
        sketch.box(left, sketch.height - 9.5, 10, 10, colour, 2)
        sketch.write(left + 15, meaning, _SIZE)
        left += needed + 14


def _add_warning(sketch: Sketch, text: str, width: float) -> None:
    lines = wrapped(text, _SIZE, width - 20)
    sketch.height += 12
    sketch.box(0, sketch.height, width, 16 * len(lines) + 10, WARNING_WASH, 5)
    sketch.height += 1
    for line in lines:
        sketch.write(10, line, _SIZE, WARNING, down=16)
    sketch.height += 5
