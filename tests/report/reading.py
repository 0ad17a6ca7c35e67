"""Ways to read a report that is open in the browser."""

from pathlib import Path

COLLISIONS = Path(__file__).with_name("collisions.js").read_text()


def card(page, node):
    return page.locator(f'#drawing [data-node="{node}"]')


def shown(page, within="#drawing"):
    return page.locator(f"{within} .node:visible").evaluate_all("all => all.map(each => +each.dataset.node)")


def column(page, table, position):
    return page.locator(f"{table} tbody tr > :nth-child({position})").all_inner_texts()


def positions(page, picture):
    script = "all => all.map(each => each.transform.baseVal[0].matrix).map(matrix => [matrix.e, matrix.f])"
    return page.locator(f"{picture} .node").evaluate_all(script)


def headed(page, table, heading):
    headings = page.locator(f"{table} thead th").evaluate_all("all => all.map(each => each.firstChild.textContent)")
    return column(page, table, headings.index(heading) + 1)


def chosen(page):
    return page.inner_text("#details-heading")
