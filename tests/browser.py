"""Chromium for tests. A test module or conftest imports both `browser` and `open_page`.

The back/forward cache is on, as it is for visitors. Go back with `go_back`.
"""

import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 30_000
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
_NOTE_RESTORES = "addEventListener('pageshow', event => window.wasRestored = event.persisted)"


@pytest.fixture(scope="module")
def browser():
    """For a module at a time: Playwright's event loop must not outlive the tests that need it."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.fail("Chromium is not installed; scripts/test installs it.")
    expect.set_options(timeout=PATIENCE_MS)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Django takes that loop for a sign of async code, though the tests block as usual.
        patch.setitem(os.environ, "DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        yield playwright.chromium.launch(
            executable_path=program,
            args=_QUIET,
            ignore_default_args=["--disable-back-forward-cache"],
        )


@pytest.fixture
def open_page(browser):
    """`open_page(url, **context_options)` is a page in a profile of its own.

    A script error, or a breach of the Content-Security-Policy, fails the test.
    """
    faults = []

    def note_breach(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    with ExitStack() as cleanup:

        def open_page(url, **options):
            page = cleanup.enter_context(browser.new_context(**options)).new_page()
            page.add_init_script(_NOTE_RESTORES)
            page.set_default_timeout(PATIENCE_MS)
            page.on("pageerror", lambda error: faults.append(str(error)))
            page.on("console", note_breach)
            page.goto(url)
            return page

        yield open_page
    assert not faults


def go_back(page):
    """Presses Back. Returns whether the page came from the back/forward cache.

    Playwright's own `go_back` waits for a load event, which a restored page never fires.
    """
    page.go_back(wait_until="commit")
    page.wait_for_function("() => 'wasRestored' in window")
    return page.evaluate("wasRestored")
