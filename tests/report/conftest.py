import shutil

import pytest

from tests.support import skip_outside_ci

# Only a failing test waits this long, so it costs nothing to allow for a very slow machine.
PATIENCE_MILLISECONDS = 120_000
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


# Playwright runs an event loop while it is open, which must not outlive these tests.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        skip_outside_ci("Chromium is not installed")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def opened(browser, tmp_path):
    """Open a report from a file. The test fails if the page logs anything or asks for anything else."""
    context = browser.new_context(viewport={"width": 1400, "height": 900}, offline=True)
    context.set_default_timeout(PATIENCE_MILLISECONDS)
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    page, path, complaints = context.new_page(), tmp_path / "report.html", []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: request.url == path.as_uri() or complaints.append(request.url))

    def open_report(tree, **options):
        tree.to_html(path, **options)
        page.goto(path.as_uri())
        return page

    yield open_report
    context.close()
    assert complaints == []
