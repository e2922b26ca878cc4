import base64
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import quantize
from quantize.cli.main import run

NAME = '<b>"x"<img src=x onerror=alert(1)>.png'


@pytest.fixture(scope="module")
def browser(program):
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def folder(browser, tmp_path_factory, samples):
    folder = tmp_path_factory.mktemp("report")
    Image.open(samples / "coffee.png").reduce(4).save(folder / NAME)
    Image.new("RGBA", (20, 20)).save(folder / "clear.png")
    Image.new("RGB", (1, 300), "red").save(folder / "flat.png")
    first, second = (Image.open(samples / "logo.png").reduce(8).rotate(turn) for turn in (0, 90))
    first.save(folder / "moving.png", save_all=True, append_images=[second], duration=100)
    assert run(["report", str(folder), "-o", str(folder / "pages"), "-k", "1-6,64,256", "-q"]) == 0
    return folder


@pytest.fixture
def page(browser, folder):
    """The photo's page, reached from the index. Any error or request for another file fails the test."""
    context = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"])
    page, trouble = context.new_page(), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))
    page.goto((folder / "pages/index.html").as_uri())
    page.get_by_role("link", name=NAME).click()
    page.wait_for_load_state()
    yield page
    context.close()
    assert trouble == []


def shown(page, selector):
    data = base64.b64decode(page.get_attribute(selector, "src").partition(",")[2])
    return np.asarray(Image.open(BytesIO(data)).convert("RGB"))


def test_the_keyboard_moves_k_and_everything_follows(page, folder):
    expect(page.locator("h1")).to_contain_text(NAME)
    for _ in range(4):  # the link to the index, the divider, the view, the slider
        page.keyboard.press("Tab")
    for key in ("Home", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    written = quantize.convert(folder / NAME, colors=3)
    np.testing.assert_array_equal(shown(page, "#after"), written.image.convert("RGB"))
    np.testing.assert_array_equal(shown(page, "#before"), Image.open(folder / NAME))
    assert sorted(page.locator("#swatches code").all_inner_texts()) == sorted(written.palette.hex)
    shares = [float(text[:-1]) for text in page.locator("#swatches small").all_inner_texts()]
    assert sum(shares) == pytest.approx(100, abs=0.2)
    expect(page.locator("tr.current th")).to_have_text("3")
    page.locator("#copy").press("Enter")
    expect(page.locator("#copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == f"quantize convert '{folder / NAME}' -k 3"


def test_divider_close_up_table_and_cloud(page):
    page.locator("tr[data-k='2']").click()
    expect(page.locator("#swatches li")).to_have_count(2)
    for control, key, picture in [
        ("#wipe", "End", "#stage"),
        ("[name=view]:checked", "ArrowRight", "#stage"),
        ("#pass", "Home", "#cloud"),
        ("#turn", "End", "#cloud"),
    ]:
        page.focus(control)
        before = page.locator(picture).screenshot()
        page.keyboard.press(key)
        assert page.locator(picture).screenshot() != before, control


def test_charts_mark_the_choices(page, folder):
    for method, choice in quantize.sweep(folder / NAME, range(1, 7)).choices.items():
        marked, dot = (
            page.locator(f"#{method} circle{which}") for which in (".mark", f"[data-k='{choice.k}']")
        )
        assert marked.get_attribute("cx") == dot.get_attribute("cx")
    expect(page.locator("#gap .band")).to_be_visible()


def test_every_page_fits_a_phone(page, folder):
    page.set_viewport_size({"width": 320, "height": 640})
    for path in sorted((folder / "pages").glob("*.html")):
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 320, path.name
        assert page.evaluate(
            "Promise.all([...document.images].map((image) => image.decode())).then(() => true)"
        )
        assert "NaN" not in page.inner_text("body")
