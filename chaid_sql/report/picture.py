"""A tree as a picture that stands alone: a heading, a key, any warnings, and the cards."""

from chaid_sql.analysis.wording import label, printable, response_name
from chaid_sql.model.tree import TreeModel
from chaid_sql.report import captions
from chaid_sql.report.cards import has_columns
from chaid_sql.report.colours import HIGH, LOW, MUTED, WARNING, WARNING_WASH, class_colours
from chaid_sql.report.layout import Direction, laid_out
from chaid_sql.report.notes import counted, leak_notes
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
    subject = response_name(tree) if tree.is_regression else f"share with {response_name(tree)}"
    text = f"The large figure is the {subject}."
    if tree.response(tree.root.totals) > 0:
        text += f" Lift compares it with {captions.response(tree, tree.root.totals)} overall."
    if any(node.winner and node.winner.log_p_adjusted > node.winner.log_p for node in tree.nodes):
        text += " Each p is adjusted for the groupings tried."
    if tree.settings.weight:
        text += " Figures are weighted; counts of cases are not."
    return text + " The columns are the classes, in this order:" * has_columns(tree)


def key(tree: TreeModel) -> list[tuple[str, str]]:
    """Return each colour of the cards' charts, with its meaning."""
    if tree.is_regression:
        return [(HIGH, "above the overall mean"), (LOW, "below it")]
    colours = class_colours(tree)
    of = f"{printable(tree.target.name)} = " * (len(colours) == 2)
    return [(colour, of + label(tree.target.values[code], tree.target)) for code, colour in colours.items()]


def _header(tree: TreeModel, width: int) -> Sketch:
    header = Sketch()
    header.write(0, captions.heading(tree), 18, down=16, bold=True, room=width)
    header.height += 4
    sizes = f"{counted(tree.root.n, 'case')} in {counted(len(tree.leaves), 'segment')}."
    for line in wrapped(f"{sizes} {explanation(tree)}", _SIZE, width):
        header.write(0, line, _SIZE, MUTED, down=16)
    header.height += 21
    left = 0.0
    for colour, meaning in key(tree):
        meaning = shortened(meaning, _SIZE, 220)
        needed = 15 + width_of(meaning, _SIZE)
        if left + needed > width:
            left, header.height = 0, header.height + 17
        header.box(left, header.height - 9.5, 10, 10, colour, 2)
        header.write(left + 15, meaning, _SIZE)
        left += needed + 14
    for note in leak_notes(tree):
        lines = wrapped(note, _SIZE, width - 20)
        header.height += 12
        header.box(0, header.height, width, 16 * len(lines) + 10, WARNING_WASH, 5)
        header.height += 1
        for line in lines:
            header.write(10, line, _SIZE, WARNING, down=16)
        header.height += 5
    header.height += 18
    return header
