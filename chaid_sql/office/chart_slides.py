"""The report's charts as PowerPoint charts, which carry their data and can be restyled."""

from itertools import chain, islice, repeat
from typing import Any

import numpy as np
from pptx.chart.data import XyChartData
from pptx.dml.chtfmt import ChartFormat
from pptx.enum.chart import (
    XL_CHART_TYPE,
    XL_LABEL_POSITION,
    XL_LEGEND_POSITION,
    XL_MARKER_STYLE,
    XL_TICK_LABEL_POSITION,
)
from pptx.enum.dml import MSO_LINE

from chaid_sql.office.number_formats import number_format
from chaid_sql.office.slides import BODY, Area, Paragraph, Slides, add_text, emu, rgb, set_font
from chaid_sql.report.charts import Chart, Curve, Mark
from chaid_sql.report.colours import HIGH, INK, LOW, MUTED, PAPER, TRACK

# Each curve's colour, dashes and width.
_LINES = {
    "random": (MUTED, MSO_LINE.SQUARE_DOT, 1.0),
    "training": (HIGH, MSO_LINE.SOLID, 2.25),
    "test": (LOW, MSO_LINE.DASH, 2.25),
}
_CAPTION_HEIGHT, _SIZE = 52, 11
# About half of a label's width, as a share of the plot.
_LABEL_REACH = 0.04


def add_chart_slide(slides: Slides, charts: list[Chart]) -> None:
    """Set the charts side by side, each under its title."""
    shapes = slides.add("What the best segments hold")
    for chart, area in zip(charts, BODY.columns(len(charts), gap=24), strict=True):
        caption = [Paragraph(chart.title, 16, bold=True), Paragraph(chart.meaning, 12, MUTED, most_lines=2)]
        add_text(shapes, area, caption)
        _add_chart(shapes, chart, area.below(_CAPTION_HEIGHT))


def _add_chart(shapes: Any, chart: Chart, area: Area) -> None:
    curves = {name: curve for name, curve in chart.curves.items() if curve}
    if not curves:
        return
    # A label needs a point. The marks lie on the last curve, so they do not change its shape.
    marks = chart.marks[::2]
    last = list(curves)[-1]
    curves[last] = sorted([*curves[last], *((mark.share, mark.value) for mark in marks)], key=lambda point: point[0])
    data: Any = XyChartData()  # type: ignore[no-untyped-call]
    longest = max(map(len, curves.values()))
    for name, curve in curves.items():
        series = data.add_series(name)
        # LibreOffice loses a series that is shorter than a later one, so each repeats its last point.
        for share, value in islice(chain(curve, repeat(curve[-1])), longest):
            series.add_data_point(share, value)
    frame = shapes.add_chart(XL_CHART_TYPE.XY_SCATTER_LINES_NO_MARKERS, *area.in_emu(), data)
    frame.name = f"{chart.title} chart"
    drawn = frame.chart
    set_font(drawn.font, _SIZE, MUTED)
    drawn.has_title, drawn.has_legend = False, True
    drawn.legend.position, drawn.legend.include_in_layout = XL_LEGEND_POSITION.BOTTOM, False
    _set_axes(drawn, chart)
    for series in drawn.series:
        colour, dashes, width = _LINES[series.name]
        line = series.format.line
        line.color.rgb, line.dash_style, line.width = rgb(colour), dashes, emu(width)
    for mark in marks:
        point = drawn.series[len(curves) - 1].points[curves[last].index((mark.share, mark.value))]
        _label(point, mark, _LINES[last][0], _clear_side(curves[last], mark))
    # Where two curves run close, no side is clear, so a label hides the lines behind it.
    for label in drawn.element.xpath(".//c:dLbl"):
        fill = ChartFormat(label).fill
        fill.solid()
        fill.fore_color.rgb = rgb(PAPER)


def _set_axes(drawn: Any, chart: Chart) -> None:
    across, up = drawn.category_axis, drawn.value_axis
    across.minimum_scale, across.maximum_scale, across.major_unit = 0, 1, 0.1
    across.tick_labels.number_format = "0%"
    across.tick_label_position = XL_TICK_LABEL_POSITION.LOW
    across.has_major_gridlines = False
    across.axis_title.text_frame.text = "Share of cases taken"
    set_font(across.axis_title.text_frame.paragraphs[0].runs[0].font, _SIZE, MUTED)
    ticks = [value for value, _ in chart.ticks]
    up.minimum_scale, up.maximum_scale, up.major_unit = ticks[0], ticks[-1], ticks[1] - ticks[0]
    up.tick_labels.number_format = number_format([text for _, text in chart.ticks])
    up.major_gridlines.format.line.color.rgb = rgb(TRACK)
    for axis in (across, up):
        axis.tick_labels.number_format_is_linked = False
        axis.format.line.color.rgb = rgb(TRACK)


def _clear_side(curve: Curve, mark: Mark) -> XL_LABEL_POSITION:
    """Put a label on the side of its point from which the curve keeps furthest."""
    shares, values = zip(*curve, strict=True)
    before, after = np.interp([mark.share - _LABEL_REACH, mark.share + _LABEL_REACH], shares, values) - mark.value
    span = max(values) - min(values)
    if max(before, after) < 0.02 * span or not span:
        return XL_LABEL_POSITION.ABOVE
    if abs(after) > 0.03 * span and mark.share < 0.85:
        return XL_LABEL_POSITION.RIGHT
    return XL_LABEL_POSITION.BELOW if min(before, after) > -0.02 * span else XL_LABEL_POSITION.LEFT


def _label(point: Any, mark: Mark, colour: str, side: XL_LABEL_POSITION) -> None:
    point.marker.style, point.marker.size = XL_MARKER_STYLE.CIRCLE, 6
    point.marker.format.fill.solid()
    point.marker.format.fill.fore_color.rgb = rgb(colour)
    point.marker.format.line.fill.background()
    frame = point.data_label.text_frame
    frame.text = mark.text
    set_font(frame.paragraphs[0].runs[0].font, _SIZE, INK, bold=True)
    point.data_label.position = side
