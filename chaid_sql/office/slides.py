"""A wide presentation, and the plain text and boxes that go on its slides. Lengths are in points."""

from collections.abc import Sequence
from datetime import UTC, datetime
from io import BytesIO
from typing import Any, NamedTuple

from pptx import Presentation
from pptx.dml.color import RGBColor
from pptx.enum.shapes import MSO_SHAPE, PP_PLACEHOLDER
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.util import Emu, Pt

from chaid_sql.report.colours import INK, MUTED
from chaid_sql.report.typeset import shortened, width_of, wrapped

# report.typeset knows this font's widths.
FONT = "Arial"
# The height of a line, as a multiple of the font size.
LEADING = 1.2

_SLIDE_WIDTH, _SLIDE_HEIGHT, _MARGIN = 960, 540, 36
_TITLE_ONLY_LAYOUT = 5
_TITLE_SIZE, _LONG_TITLE_SIZE = 24, 16


class Area(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    def below(self, height: float) -> "Area":
        """Return what is left under a strip of that height."""
        return Area(self.left, self.top + height, self.width, self.height - height)

    def inset(self, margin: float) -> "Area":
        return Area(self.left + margin, self.top + margin, self.width - 2 * margin, self.height - 2 * margin)

    def columns(self, count: int, gap: float) -> list["Area"]:
        width = (self.width - gap * (count - 1)) / count
        return [Area(self.left + at * (width + gap), self.top, width, self.height) for at in range(count)]

    def in_emu(self) -> list[Emu]:
        """Return the four lengths in the file's own unit."""
        return [emu(length) for length in self]


_TITLE = Area(_MARGIN, 16, _SLIDE_WIDTH - 2 * _MARGIN, 42)
BODY = Area(_MARGIN, 62, _TITLE.width, 450)
FOOTER = Area(_MARGIN, 516, BODY.width - 70, 16)
_NUMBER = Area(_SLIDE_WIDTH - _MARGIN - 60, 516, 60, 16)


class Paragraph(NamedTuple):
    """Text that wraps. Text that needs more than ``most_lines`` loses its middle."""

    text: str
    size: float
    colour: str = INK
    bold: bool = False
    space_after: float = 0
    most_lines: int | None = None

    def lines(self, width: float) -> list[str]:
        return wrapped(self.fitted(width), self.size, width)

    @property
    def line_height(self) -> float:
        return self.size * LEADING

    def height(self, width: float) -> float:
        return len(self.lines(width)) * self.line_height + self.space_after

    def fitted(self, width: float) -> str:
        """Return the text to write. It has no line breaks of ours, and so stays easy to edit."""
        if self.most_lines is None:
            return self.text
        text, length = self.text, self.most_lines * width
        while len(wrapped(text, self.size, width)) > self.most_lines:
            text = shortened(self.text, self.size, length)
            length *= 0.95
        return text


class Slides:
    """A presentation in the making. Titles and slide numbers are placeholders, so a client's theme can restyle them."""

    def __init__(self, title: str) -> None:
        self._presentation = Presentation()
        self._widen()
        self._layout: Any = self._presentation.slide_layouts[_TITLE_ONLY_LAYOUT]
        properties = self._presentation.core_properties
        properties.title = title[:255]
        properties.author = properties.last_modified_by = properties.comments = ""
        properties.created = properties.modified = datetime.now(UTC)

    def __len__(self) -> int:
        return len(self._presentation.slides)

    @staticmethod
    def area_under(note: str) -> Area:
        """Return the room on a slide that has this note under its title."""
        return BODY.below(_note(note).height(BODY.width)) if note else BODY

    def add(self, title: str, note: str = "") -> Any:
        """Start a slide, and return its shapes."""
        shapes: Any = self._presentation.slides.add_slide(self._layout).shapes
        size = _TITLE_SIZE if width_of(title, _TITLE_SIZE) <= _TITLE.width else _LONG_TITLE_SIZE
        _place(shapes.title, _TITLE)
        fill_frame(shapes.title.text_frame, [Paragraph(title, size, bold=True, most_lines=2)], _TITLE.width)
        shapes.title.text_frame.vertical_anchor = MSO_ANCHOR.MIDDLE
        if note:
            add_text(shapes, BODY, [_note(note)])
        self._add_number(shapes)
        return shapes

    def to_bytes(self) -> bytes:
        file = BytesIO()
        self._presentation.save(file)
        return file.getvalue()

    def _widen(self) -> None:
        """Stretch the library's 4:3 template, so that slides which a client adds fit too."""
        presentation: Any = self._presentation
        stretch = emu(_SLIDE_WIDTH) / presentation.slide_width
        presentation.slide_width, presentation.slide_height = emu(_SLIDE_WIDTH), emu(_SLIDE_HEIGHT)
        for template in (presentation.slide_master, *presentation.slide_layouts):
            for position in template.element.xpath(".//p:sp//a:xfrm"):
                position.x, position.cx = round(position.x * stretch), round(position.cx * stretch)

    def _add_number(self, shapes: Any) -> None:
        """The tree's slides refer to each other by number."""
        templates = {each.placeholder_format.type: each for each in self._layout.placeholders}
        shapes.clone_placeholder(templates[PP_PLACEHOLDER.SLIDE_NUMBER])
        number = shapes[-1]
        _place(number, _NUMBER)
        fill_frame(number.text_frame, [Paragraph(str(len(self)), 10, MUTED)], _NUMBER.width, PP_ALIGN.RIGHT)
        # The library has no fields. A field is a run with another tag.
        run = number.element.xpath(".//a:r")[0]
        run.tag = run.tag.removesuffix("r") + "fld"
        run.attrib.update({"id": "{B6F15528-21DE-4FAA-801E-634DDDAF4B2B}", "type": "slidenum"})


def emu(points: float) -> Emu:
    return Emu(round(points * Pt(1)))


def rgb(colour: str) -> Any:
    return RGBColor.from_string(colour.removeprefix("#"))  # type: ignore[no-untyped-call]


def add_text(shapes: Any, area: Area, paragraphs: Sequence[Paragraph], align: PP_ALIGN = PP_ALIGN.LEFT) -> Any:
    """Add a text box at the top of an area, as tall as its text."""
    box = shapes.add_textbox(*area._replace(height=height_of(paragraphs, area.width)).in_emu())
    fill_frame(box.text_frame, paragraphs, area.width, align)
    return box


def height_of(paragraphs: Sequence[Paragraph], width: float) -> float:
    return sum(paragraph.height(width) for paragraph in paragraphs)


def fill_frame(frame: Any, paragraphs: Sequence[Paragraph], width: float, align: PP_ALIGN = PP_ALIGN.LEFT) -> None:
    frame.word_wrap, frame.auto_size = True, MSO_AUTO_SIZE.NONE
    frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
    for at, paragraph in enumerate(paragraphs):
        written = frame.add_paragraph() if at else frame.paragraphs[0]
        written.alignment, written.space_after = align, emu(paragraph.space_after)
        run = written.add_run()
        # An empty line would be set in the template's large type.
        run.text = paragraph.fitted(width) or " "
        set_font(run.font, paragraph.size, paragraph.colour, bold=paragraph.bold)


def set_font(font: Any, size: float, colour: str, *, bold: bool = False) -> None:
    font.name, font.size, font.bold = FONT, emu(size), bold
    font.color.rgb = rgb(colour)


def add_box(shapes: Any, area: Area, colour: str, radius: float = 0, outline: str | None = None) -> Any:
    box = shapes.add_shape(MSO_SHAPE.ROUNDED_RECTANGLE if radius else MSO_SHAPE.RECTANGLE, *area.in_emu())
    remove_theme_effects(box)
    if radius:
        box.adjustments[0] = min(radius / min(area.width, area.height), 0.5)
    box.fill.solid()
    box.fill.fore_color.rgb = rgb(colour)
    if outline:
        box.line.color.rgb, box.line.width = rgb(outline), emu(0.75)
    else:
        box.line.fill.background()
    return box


def remove_theme_effects(shape: Any) -> None:
    """The template's theme would give a shape a shadow."""
    shape.element.remove(shape.element.xpath("p:style")[0])


def _note(text: str) -> Paragraph:
    return Paragraph(text, 12, MUTED, space_after=10, most_lines=5)


def _place(placeholder: Any, area: Area) -> None:
    placeholder.left, placeholder.top, placeholder.width, placeholder.height = area.in_emu()
