"""The system's Chromium, headless and driven by Playwright."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager

from playwright.sync_api import Browser, sync_playwright

from tests.services.harness.processes import HOST, ServiceError

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-proxy-server",
    f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}, EXCLUDE localhost",
]


@contextmanager
def start_browser() -> Iterator[Browser]:
    """It reaches only loopback, and works only on the thread that started it."""
    chromium = shutil.which("chromium")
    if not chromium:
        raise ServiceError("chromium is not on PATH; on Debian, run: sudo apt-get install chromium")
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=chromium, args=FLAGS)) as browser,
    ):
        yield browser
