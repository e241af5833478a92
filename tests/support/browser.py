"""Report pages in the Chromium on PATH, watched for errors and for any use of the network."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

WIDE = {"width": 1280, "height": 900}
PHONE = {"width": 375, "height": 740}


@contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    assert program, "run ./scripts/test, which installs Chromium"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def visit(browser, file, link="", *, viewport=WIDE, **options):
    """The page, once its table is drawn. Leaving fails if it logged, asked or fetched anything.

    `options` are those of Playwright's `new_context`, such as `color_scheme="dark"`.
    """
    address, faults = file.resolve().as_uri(), []

    def requested(request):
        if request.url.split("#")[0] != address and not request.url.startswith("data:"):
            faults.append(f"request: {request.url}")

    def logged(message):
        if message.type in ("error", "warning"):
            faults.append(f"console: {message.text}")

    def asked(dialog):
        faults.append(f"dialog: {dialog.message}")
        dialog.dismiss()

    with browser.new_context(viewport=viewport, offline=True, **options) as context:
        page = context.new_page()
        page.on("request", requested)
        page.on("console", logged)
        page.on("dialog", asked)
        page.on("pageerror", lambda error: faults.append(f"error: {error}"))
        try:
            page.goto(address + link)
            page.wait_for_selector("[aria-busy=true]", state="detached")
            yield page
        finally:
            assert not faults, faults


def overflows(page):
    """Whether the page as a whole scrolls sideways."""
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
