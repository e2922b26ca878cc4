import base64
import re
from io import BytesIO
from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import quantize
from quantize.cli.main import run
from quantize.display.figures import size_text

NAME = '<b>"x"<img src=x onerror=alert(1)>.png'
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}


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
def page(browser, folder, request):
    """The photo's page, reached from the index. Any error or request for another file fails the test."""
    device = getattr(request, "param", {})
    context = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"], **device)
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
    page.focus("#wipe")
    for _ in range(2):  # the view, the slider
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
    assert (
        page.evaluate("navigator.clipboard.readText()") == f"quantize convert '{folder / NAME}' -k 3 --force"
    )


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
    assert page.locator("#gap-rule .band").bounding_box()["height"] > 20


def test_every_page_fits_a_phone(page, folder):
    page.set_viewport_size({"width": 320, "height": 640})
    for path in sorted((folder / "pages").glob("*.html")):
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 320, path.name
        assert page.evaluate(
            "Promise.all([...document.images].map((image) => image.decode())).then(() => true)"
        )
        assert "NaN" not in page.inner_text("body")


def clipboard(page):
    expect(page.locator("#toast")).to_contain_text("Copied")
    return page.evaluate("navigator.clipboard.readText()")


def test_every_colour_can_be_copied_and_downloaded(page, tmp_path):
    page.locator("tr[data-k='64']").click()
    chips = page.locator("#swatches button")
    chips.first.click()
    assert chips.first.get_attribute("title").startswith(clipboard(page))
    for key in ("End", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    assert chips.nth(chips.count() - 2).get_attribute("title").startswith(clipboard(page))
    for suffix in ("hex", "gpl", "css"):
        with page.expect_download() as started:
            page.locator(f"#downloads [data-suffix={suffix}]").click()
        started.value.save_as(path := tmp_path / f"palette.{suffix}")
        found = re.findall(r"#\w+", path.read_text()) if suffix == "css" else quantize.read_palette(path).hex
        assert found == page.locator("#swatches code").all_text_contents()


def test_text_marks_table_and_strip_agree_on_a_transparent_image(page, folder):
    page.goto((folder / "pages/moving.html").as_uri())
    row = page.locator("tr", has_text="dominant")
    k = int(row.get_attribute("data-k"))
    row.click()
    strip = page.locator("#dominant-swatches button").all_inner_texts()
    assert strip == page.locator("#swatches button").all_inner_texts()
    assert len(strip) == k and strip[-1].split() == ["#00000000", "clear"]
    expect(page.locator("#dominant strong")).to_have_text(f"{k - 1} + clear")
    for place in ("#dominant", "#wcss text.mark", "#elbow text.mark"):
        expect(page.locator(place)).to_contain_text(f"k = {k}")
    page.get_by_text("Black", exact=True).click()
    expect(page.locator("#stage")).to_have_css("background-color", "rgb(0, 0, 0)")


def test_back_restores_the_controls_and_the_picture(page):
    def state():
        values = [page.input_value(control) for control in ("#k", "#wipe", "#pass", "[name=view]:checked")]
        return (
            values,
            page.get_attribute("#after", "src"),
            page.get_attribute("#stage", "style"),
            page.inner_text("#progress"),
        )

    page.get_by_text("Close-up", exact=True).click()
    for control in ("#k", "#wipe", "#pass"):
        page.press(control, "Home")
    before = state()
    page.get_by_role("link", name="quantize report").click()
    page.go_back()
    assert state() == before


def test_the_index_sorts_and_adds_up(page, folder):
    page.go_back()
    page.get_by_text("Size", exact=True).click()
    files = sorted(folder.glob("*.png"), key=lambda path: -path.stat().st_size)
    assert [text.rpartition("/")[2] for text in page.locator(".gallery h2").all_text_contents()] == [
        f.name for f in files
    ]
    expect(page.locator("#totals")).to_contain_text(size_text(sum(path.stat().st_size for path in files)))


@pytest.mark.parametrize("page", [PHONE], indirect=True, ids=["phone"])
def test_a_finger_scrolls_past_the_slider_and_can_drag_it(page):
    session = page.context.new_cdp_session(page)

    def swipe(across, down):
        page.locator("#k").scroll_into_view_if_needed()
        box = page.locator("#k").bounding_box()
        x, y = box["x"] + 20, box["y"] + box["height"] / 2
        for kind, step in [("touchStart", 0), *(("touchMove", n) for n in range(1, 6))]:
            points = [{"x": x + across * step / 5, "y": y + down * step / 5}]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    page.locator("#dominant-swatches button").last.tap()
    assert clipboard(page) == page.locator("#dominant-swatches code").last.inner_text()
    swipe(60, 4)
    assert page.input_value("#k") == "2"
    top = page.evaluate("scrollY")
    swipe(3, -100)
    page.wait_for_function(f"scrollY > {top}")
    assert page.input_value("#k") == "2"

    labels = page.locator("#sizes text:not([visibility=hidden])")
    for a, b in combinations([label.bounding_box() for label in labels.all()], 2):
        assert any(
            a[at] + a[size] <= b[at] or b[at] + b[size] <= a[at]
            for at, size in (("x", "width"), ("y", "height"))
        )
