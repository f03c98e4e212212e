"""The page in headless Chromium."""

import shutil
from contextlib import contextmanager

import pytest

import derive

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")


@pytest.fixture(scope="module")
def opened():
    """Open a file, and fail on any request for something else or any message in the console."""
    from playwright.sync_api import sync_playwright

    @contextmanager
    def open_page(path, **options):
        page, events = browser.new_page(offline=True, **options), []
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", events.append)
        page.goto(path.as_uri())
        yield page
        page.close()
        assert events == [path.as_uri()]

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield open_page
        browser.close()


@pytest.fixture(scope="module")
def handout(solved, tmp_path_factory):
    (path,) = derive.handout(solved("least-squares"), tmp_path_factory.mktemp("web") / "w.html")
    return path, len(solved("least-squares").steps)


def visible_steps(page):
    return page.locator(".step:visible").count()


def test_steps_appear_one_at_a_time_by_mouse_and_keyboard(opened, handout):
    path, total = handout
    with opened(path) as page:
        counts = [visible_steps(page)]
        for key in (" ", "ArrowRight", "ArrowLeft"):
            page.keyboard.press(key)
            counts.append(visible_steps(page))
        page.get_by_role("button", name="Next step").click()
        counts.append(visible_steps(page))
        page.keyboard.press(" ")
        counts.append(visible_steps(page))
        assert not page.locator("figure").is_visible()
        page.get_by_role("button", name="Show all").click()
        assert [*counts, visible_steps(page)] == [0, 1, 2, 1, 2, 3, total]
        assert page.locator("figure").is_visible()


def test_everything_shows_in_print_and_without_scripts(opened, handout):
    path, total = handout
    with opened(path) as page:
        page.emulate_media(media="print")
        assert (visible_steps(page), page.locator("nav").is_visible()) == (total, False)
    with opened(path, java_script_enabled=False) as page:
        assert (visible_steps(page), page.locator("nav").is_visible()) == (total, False)


def test_nothing_sticks_out_on_a_phone(opened, handout, tmp_path):
    report = derive.check_text("So $$" + " + ".join("abcdefghjkmnpqrstuvw") + " = 2 + 2 = 5$$")
    for path in (handout[0], *report.save(tmp_path / "report.html")):
        with opened(path, viewport={"width": 360, "height": 700}) as page:
            page.keyboard.press("a")
            assert page.locator("math:visible").count() > 0
            assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_long_step_number_keeps_to_one_line(opened, solved, tmp_path):
    (path,) = derive.handout([solved("saddle"), solved("least-squares")], tmp_path / "w.html")
    with opened(path, java_script_enabled=False) as page:
        lines = page.locator(".number").evaluate_all(
            """numbers => numbers.map(number => {
                const text = document.createRange();
                text.selectNodeContents(number);
                return text.getClientRects().length;
            })"""
        )
        assert set(lines) == {1}
