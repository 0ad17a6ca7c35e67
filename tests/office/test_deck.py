"""The deck says what the tree holds, in shapes that can be edited, and LibreOffice sets it with nothing cut off."""

import shutil
import subprocess
from collections import Counter
from dataclasses import replace
from io import BytesIO

import numpy as np
import pypdfium2
import pytest
from pptx import Presentation
from pptx.enum.shapes import MSO_SHAPE_TYPE
from pptx.util import Pt

from chaid_sql import Tree
from chaid_sql.report import captions
from chaid_sql.report.colours import HIGH, LOW
from tests.office.trees import tree_named
from tests.support import skip_outside_ci

RENDERED = ["titanic", "bushy", "long_labels", "awkward_classes", "huge_means", "widest_table", "endless_rule"]


def opened(tree, **options):
    return Presentation(BytesIO(tree.to_pptx(**options)))


def all_shapes(shapes):
    for shape in shapes:
        yield from all_shapes(shape.shapes) if shape.shape_type == MSO_SHAPE_TYPE.GROUP else [shape]


def texts_on(slide):
    """Yield each text with its box in points: left, top, right, bottom."""
    for shape in all_shapes(slide.shapes):
        if shape.has_text_frame and shape.text_frame.text:
            box = shape.left, shape.top, shape.left + shape.width, shape.top + shape.height
            yield shape.text_frame.text, np.array(box) / Pt(1)
        elif getattr(shape, "has_table", False):
            lefts = np.cumsum([shape.left, *(column.width for column in shape.table.columns)])
            tops = np.cumsum([shape.top, *(row.height for row in shape.table.rows)])
            for down, row in enumerate(shape.table.rows):
                for across, cell in enumerate(row.cells):
                    yield cell.text, np.array([lefts[across], tops[down], lefts[across + 1], tops[down + 1]]) / Pt(1)


def table_rows(deck, title):
    tables = [each.table for slide in deck.slides for each in slide.shapes if each.name == title]
    return [[cell.text for cell in row.cells] for table in tables for row in list(table.rows)[1:]]


def glyphs_on(page):
    """Return the visible characters of a rendered page, and the box of each one's ink."""
    text, height = page.get_textpage(), page.get_height()
    characters, boxes = [], []
    for at in range(text.count_chars()):
        character = chr(pypdfium2.raw.FPDFText_GetUnicode(text, at))
        left, bottom, right, top = text.get_charbox(at)
        if not character.isspace() and right > left:
            # PDFium marks a hyphen at the end of a line.
            characters.append("-" if character == "\x02" else character)
            boxes.append((left, height - top, right, height - bottom))
    return np.array(characters), np.array(boxes)


def inside(boxes, frame, slack):
    return (boxes[:, :2] >= frame[:2] - slack).all(axis=1) & (boxes[:, 2:] <= frame[2:] + slack).all(axis=1)


def collisions(characters, boxes):
    """Return the pairs of characters that share ink. The letters of a ligature have one box, and kerned ones touch."""
    shared = np.minimum(boxes[:, None, 2:], boxes[None, :, 2:]) - np.maximum(boxes[:, None, :2], boxes[None, :, :2])
    first, second = np.nonzero(np.triu((shared > 0.5).all(axis=2), k=3))
    return list(zip(characters[first], characters[second], strict=True))


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    """A folder with each deck, and the PDF that LibreOffice makes of it."""
    if not (soffice := shutil.which("soffice")):
        skip_outside_ci("LibreOffice is not installed")
    folder = tmp_path_factory.mktemp("decks")
    for name in RENDERED:
        tree_named(name).to_pptx(folder / f"{name}.pptx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [soffice, profile, "--headless", "--convert-to", "pdf", *(f"{name}.pptx" for name in RENDERED)]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder


@pytest.mark.xdist_group("libreoffice")
@pytest.mark.parametrize("name", RENDERED)
def test_no_text_is_cut_off_or_overlaps(rendered, name):
    slides, pages = Presentation(rendered / f"{name}.pptx").slides, pypdfium2.PdfDocument(rendered / f"{name}.pdf")
    for number, (slide, page) in enumerate(zip(slides, pages, strict=True), 1):
        characters, boxes = glyphs_on(page)
        assert inside(boxes, np.array([0, 0, *page.get_size()]), slack=-4).all(), number
        assert collisions(characters, boxes) == [], number
        for text, frame in texts_on(slide):
            # Which other scripts can be read back depends on the fonts at hand.
            written = Counter(each for each in text if each.isascii() and not each.isspace())
            assert not written - Counter(characters[inside(boxes, frame, slack=1.5)]), (number, text)


@pytest.mark.xdist_group("libreoffice")
def test_the_charts_show_every_curve(rendered):
    slides = Presentation(rendered / "widest_table.pptx").slides
    [number] = [
        at for at, slide in enumerate(slides) if any(getattr(each, "has_chart", False) for each in slide.shapes)
    ]
    page = pypdfium2.PdfDocument(rendered / "widest_table.pdf")[number]
    plots = page.render(scale=2, rev_byteorder=True).to_numpy()[240:900, :, :3]
    for colour in (HIGH, LOW):
        assert (plots == list(bytes.fromhex(colour[1:]))).all(axis=2).sum() > 1000


@pytest.mark.parametrize("name", ["titanic", "edited", "markets"])
def test_every_node_is_a_group_of_shapes_glued_to_its_parent(name):
    tree, links = tree_named(name), set()
    for slide in opened(tree).slides:
        cards = [each for each in slide.shapes if each.name.startswith("Node ")]
        node_of = {str(card.shapes[0].shape_id): int(card.name.split()[1]) for card in cards}
        for connector in slide.element.xpath(".//p:cNvCxnSpPr"):
            links.add(tuple(node_of[end.get("id")] for end in connector))
        for card in cards:
            node = tree.model.nodes[int(card.name.split()[1])]
            assert any(each.text_frame.text.count(f"{node.n:,} case") for each in card.shapes)
        sizes = [int(size) for size in slide.element.xpath(".//a:rPr/@sz")]
        assert min(sizes) >= 700
    assert links == {(node.parent, node.id) for node in tree.model.nodes[1:]}


def test_a_branch_continues_on_the_slide_that_its_note_names():
    slides, followed = opened(tree_named("edited").grow_from(None, 2, levels=3)).slides, 0
    for number, slide in enumerate(slides, 1):
        for text, _ in texts_on(slide):
            if text.startswith(("continues: slide", "more branches: slide")):
                assert slides[int(text.split()[-1]) - 1].shapes.title.text.endswith(f"continued from slide {number}")
                followed += 1
    assert followed


def test_the_summary_the_segments_and_the_gains_have_the_trees_figures():
    tree = tree_named("titanic")
    deck, rules = opened(tree, title="Who <survived> & why"), tree.rules()
    summary = [text for text, _ in texts_on(deck.slides[0])]
    assert summary[0] == deck.core_properties.title == "Who <survived> & why"
    assert any("Of 2,201 cases, 32.3% have survived" in text for text in summary)
    rows = table_rows(deck, "Segments")
    assert [(row[0], row[2], row[4]) for row in rows] == [
        (str(each.node), f"{each.n:,}", f"{each.rate:.1%}") for each in rules.itertuples()
    ]
    gains, _ = (each.chart for slide in deck.slides for each in slide.shapes if getattr(each, "has_chart", False))
    curve = {series.name: series.values for series in gains.series}["training"]
    assert set(tree.gains().cumulative_gain_share) <= set(curve)


def test_notes_stand_under_the_accuracy_or_on_slides_of_their_own():
    tree = tree_named("sampled")
    last = opened(tree).slides[-1]
    assert last.shapes.title.text == "Accuracy"
    assert any("come from a sample" in text for text, _ in texts_on(last))
    notes = tuple(f"Skipped line {number}." for number in range(40))
    rows = table_rows(opened(Tree(replace(tree.model, notes=notes))), "Notes")
    assert set(notes) < {text for [text] in rows}


def test_a_rule_that_is_longer_than_a_slide_is_whole():
    tree = tree_named("endless_rule")
    written = "".join("".join(row[1].split()) for row in table_rows(opened(tree), "Segments"))
    for leaf in tree.model.leaves:
        assert "".join(captions.rule(tree.model, leaf)[0].split()) in written


@pytest.mark.parametrize("name", ["one_row", "root_only", "no_focus_left", "negative_means", "ratio", "labelled"])
def test_an_unusual_tree_has_a_row_for_each_segment(name):
    tree = tree_named(name)
    assert {row[0] for row in table_rows(opened(tree), "Segments")} == {str(leaf.id) for leaf in tree.model.leaves}
