"""A tree as a PowerPoint deck: a summary, the tree, its segments and its gains."""

from chaid_sql.analysis.risk import ByNode
from chaid_sql.analysis.wording import printable
from chaid_sql.model.tree import TreeModel
from chaid_sql.office.chart_slides import add_chart_slide
from chaid_sql.office.slides import Slides
from chaid_sql.office.summary_slide import add_summary_slide
from chaid_sql.office.table_slides import add_table_slides
from chaid_sql.office.tree_slides import add_tree_slides
from chaid_sql.report import appendix, captions, notes
from chaid_sql.report.charts import charts
from chaid_sql.report.markets import market_table
from chaid_sql.report.samples import with_test
from chaid_sql.report.segments import decile_tables, segment_table


def deck(tree: TreeModel, *, title: str | None = None, test: ByNode | None = None) -> bytes:
    """Return a .pptx file. ``test`` holds each node's totals on other cases, and takes the place of any holdout's."""
    tree = with_test(tree, test)
    heading = printable(str(title)) if title else captions.heading(tree)
    slides = Slides(heading)
    add_summary_slide(slides, tree, heading)
    add_tree_slides(slides, tree)
    for table in filter(None, (market_table(tree), segment_table(tree))):
        add_table_slides(slides, table)
    if tree.root.split:
        add_chart_slide(slides, charts(tree))
        # The last sample flatters the tree least.
        add_table_slides(slides, decile_tables(tree)[-1])
    add_table_slides(slides, appendix.quality_table(tree), remarks=[*notes.warnings(tree), *notes.tree_notes(tree)])
    return slides.to_bytes()
