"""Headless Chromium, and operations on the map's page."""

import contextlib
import io
import shutil
from urllib.parse import parse_qsl, urlsplit

import numpy as np
from PIL import Image
from playwright.sync_api import expect, sync_playwright

#: Software WebGL, and no background network traffic from the browser.
CHROMIUM_FLAGS = [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
]
TIMEOUT_MS = 120_000
expect.set_options(timeout=TIMEOUT_MS)


@contextlib.contextmanager
def launch_chromium():
    executable_path = shutil.which("chromium")
    assert executable_path, "chromium is not on PATH; run tests/tools to install it"
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=executable_path, args=CHROMIUM_FLAGS) as browser,
    ):
        yield browser


@contextlib.contextmanager
def open_page(browser, url, width=900, height=600, allowed_statuses=(), allowed_urls=(), **options):
    """Yields a page at `url`.

    Fails the test if the page opens a dialog, logs an error other than a response with one of `allowed_statuses`, or
    requests a URL that starts with neither `url` nor one of `allowed_urls`.
    """
    viewport = {"width": width, "height": height}
    permissions = ["clipboard-read", "clipboard-write"]
    with browser.new_context(viewport=viewport, reduced_motion="reduce", permissions=permissions, **options) as context:
        context.set_default_timeout(TIMEOUT_MS)
        page, errors, requested_urls = context.new_page(), [], []
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("dialog", lambda dialog: (errors.append(f"unexpected dialog: {dialog.message}"), dialog.dismiss()))
        context.on("request", lambda request: requested_urls.append(request.url))
        page.goto(url)
        yield page
    assert not [error for error in errors if not any(f"status of {status}" in error for status in allowed_statuses)]
    allowed_prefixes = (url.split("#")[0].rstrip("/"), "data:", "blob:", *allowed_urls)
    assert len(requested_urls) > 3
    assert not [requested_url for requested_url in requested_urls if not requested_url.startswith(allowed_prefixes)]


def wait_until_rendered(page):
    """Waits until the tiles have loaded and the map is idle."""
    expect(page.locator("#legend")).to_be_visible()
    expect(page.locator("#loading-indicator")).to_be_hidden()


def expect_title(page, expected_title):
    expect(page.locator("#result h2")).to_have_text(expected_title)


def get_view_state(page):
    return dict(parse_qsl(urlsplit(page.url).fragment))


def get_displayed_population(page):
    return float(page.locator("#population").inner_text().replace(",", ""))


def capture_map_pixels(page):
    return np.array(Image.open(io.BytesIO(page.locator("#map").screenshot())).convert("RGB")).astype(int)


def capture_pixels_around(page, x, y, radius=8):
    """Returns the RGB values of the square around a point in page coordinates, one row for each pixel."""
    clip = {"x": x - radius, "y": y - radius, "width": 2 * radius, "height": 2 * radius}
    return np.array(Image.open(io.BytesIO(page.screenshot(clip=clip))).convert("RGB")).reshape(-1, 3).astype(int)


def drop_file(page, file_name, content):
    """Dispatches the events of dragging a file onto the map."""
    data_transfer = page.evaluate_handle(
        """([fileName, latin1Content]) => {
            const bytes = Uint8Array.from(latin1Content, (character) => character.charCodeAt(0));
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([bytes], fileName));
            return dataTransfer;
        }""",
        [file_name, content.decode("latin-1")],
    )
    for event_type in ("dragover", "drop"):
        page.dispatch_event("#map", event_type, {"dataTransfer": data_transfer})


def download_file(page, button_label):
    """Clicks a download button, and returns the path of the saved file."""
    with page.expect_download() as download_event:
        page.get_by_role("button", name=button_label, exact=True).click()
    return download_event.value.path()
