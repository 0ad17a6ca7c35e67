"""What a drawing is made of, in pixels."""

from dataclasses import dataclass, field
from typing import NamedTuple

from chaid_sql.report.colours import INK
from chaid_sql.report.typeset import shortened, width_of

_SMALLEST = 9


class Text(NamedTuple):
    x: float
    y: float
    text: str
    size: float
    colour: str
    bold: bool
    anchor: str


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    colour: str
    radius: float


@dataclass
class Sketch:
    """Text over boxes, added from the top down. ``height`` is how far down they have reached."""

    height: int = 0
    boxes: list[Box] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)

    def box(self, x: float, y: float, width: float, height: float, colour: str, radius: float = 0) -> None:
        self.boxes.append(Box(round(x, 1), round(y, 1), round(width, 1), round(height, 1), colour, radius))

    def write(
        self,
        x: float,
        text: str,
        size: float,
        colour: str = INK,
        *,
        down: int = 0,
        bold: bool = False,
        anchor: str = "",
        room: float | None = None,
    ) -> None:
        """Move ``down`` and write on that baseline. Text wider than ``room`` shrinks, and then loses its middle."""
        self.height += down
        if room and (width := width_of(text, size)) > room:
            size = max(int(10 * size * room / width) / 10, _SMALLEST)
            text = shortened(text, size, room)
        self.texts.append(Text(round(x, 1), self.height, text, size, colour, bold, anchor))
