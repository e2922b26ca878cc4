import json
import re
import shlex
from io import BytesIO
from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import quantize
from folders import photo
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


@pytest.fixture(scope="module")
def review(folder, tmp_path_factory):
    """The page for a still with transparency, a noisy one, an animation, an exact file and a failure."""
    place = tmp_path_factory.mktemp("review")
    photo(place / "in" / NAME, size=(700, 40))
    Image.open(folder / "moving.png").save(place / "in/logo.png")
    frames = [Image.open(photo(place / "frame.png", seed, (24, 16))).copy() for seed in range(3)]
    frames[0].save(place / "in/film.png", save_all=True, append_images=frames[1:], duration=40)
    Image.new("RGB", (9, 9), "red").save(place / "in/flat.tif")
    (place / "in/bad.png").write_text("no image")
    assert (
        run(["convert", f"{place}/in", "-o", f"{place}/out", "-k", "6", "--review", f"{place}/r", "-q"]) == 1
    )
    return place / "r/index.html"


@pytest.fixture
def tab(browser, request):
    """Any error, or a request for anything but a file, fails the test."""
    device = getattr(request, "param", {})
    context = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"], **device)
    page, trouble = context.new_page(), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda request: request.url.startswith("file:") or trouble.append(request.url))
    yield page
    context.close()
    assert trouble == []


@pytest.fixture
def page(tab, folder):
    """The photo's page, reached from the index."""
    tab.goto((folder / "pages/index.html").as_uri())
    tab.get_by_role("link", name=NAME).click()
    tab.wait_for_load_state()
    return tab


def on_stage(page, keys=""):
    """Press the keys, and return what the viewer then shows, without its labels."""
    for key in keys.split():
        page.keyboard.press(key)
    expect(page.locator("#stage")).to_have_attribute("aria-busy", "false")
    shot = page.locator("#stage canvas").screenshot(style=".tag, .divider { opacity: 0 }")
    return np.asarray(Image.open(BytesIO(shot)).convert("RGB"))


def holds(screen, image):
    """Whether the image is somewhere on the screen, pixel for pixel."""
    pixels = np.asarray(image.convert("RGB"))
    height, width = pixels.shape[:2]
    corners = np.argwhere((screen == pixels[0, 0]).all(axis=2))
    return any(np.array_equal(screen[y : y + height, x : x + width], pixels) for y, x in corners)


def touch(page, *fingers):
    """Move each finger from an (x, y) by an (across, down)."""
    session = page.context.new_cdp_session(page)
    for kind, step in [("touchStart", 0), *(("touchMove", n) for n in range(1, 6))]:
        points = [{"x": x + across * step / 5, "y": y + down * step / 5} for x, y, across, down in fingers]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_the_keyboard_moves_k_and_everything_follows(page, folder):
    expect(page.locator("h1")).to_contain_text(NAME)
    page.focus("#k")
    for key in ("Home", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    written = quantize.convert(folder / NAME, colors=3)
    assert holds(on_stage(page, "1 f"), Image.open(folder / NAME))
    assert holds(on_stage(page, "f"), written.image)
    assert sorted(page.locator("#swatches code").all_inner_texts()) == sorted(written.palette.hex)
    shares = [float(text[:-1]) for text in page.locator("#swatches small").all_inner_texts()]
    assert sum(shares) == pytest.approx(100, abs=0.2)
    expect(page.locator("tr.current th")).to_have_text("3")
    page.locator("#copy").press("Enter")
    expect(page.locator("#copy")).to_have_text("Copied")
    assert (
        page.evaluate("navigator.clipboard.readText()") == f"quantize convert '{folder / NAME}' -k 3 --force"
    )


def test_divider_view_table_and_cloud(page):
    page.locator("tr[data-k='2']").click()
    expect(page.locator("#swatches li")).to_have_count(2)
    for control, key, picture in [
        ("#divider", "ArrowLeft", "#stage"),
        ("[name=mode]:checked", "ArrowRight", "#stage"),
        ("#pass", "Home", "#cloud"),
        ("#turn", "End", "#cloud"),
    ]:
        page.focus(control)
        before = page.locator(picture).screenshot()
        page.keyboard.press(key)
        expect(page.locator("#stage")).to_have_attribute("aria-busy", "false")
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


def test_no_figure_of_the_table_is_cut_on_a_phone(page):
    page.set_viewport_size({"width": 320, "height": 640})
    titles = set()
    for group in page.locator(".table label").all():
        group.click()
        titles.update(page.locator("thead th:visible").all_inner_texts())
        assert page.locator("table").bounding_box()["width"] <= page.locator(".table").bounding_box()["width"]
    assert titles == set(page.locator("thead th").all_text_contents())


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
            page.locator("#downloads").get_by_text(suffix).click()
        started.value.save_as(path := tmp_path / f"palette.{suffix}")
        found = re.findall(r"#\w+", path.read_text()) if suffix == "css" else quantize.read_palette(path).hex
        assert found == page.locator("#swatches code").all_text_contents()


def test_the_dominant_colours_download_as_the_palette_writers_write_them(page, folder, tmp_path):
    groups = quantize.sweep(folder / NAME, range(1, 7)).groups
    assert page.locator("#dominant-swatches code").all_text_contents() == groups.hex
    with page.expect_download() as started:
        page.locator("#dominant-downloads").get_by_text("css").click()
    quantize.write_palette(groups, tmp_path / "a.css", name=NAME.removesuffix(".png"))
    assert started.value.path().read_bytes() == (tmp_path / "a.css").read_bytes()


def test_text_marks_table_and_strip_agree_on_a_transparent_image(page, folder):
    page.goto((folder / "pages/moving.html").as_uri())
    row = page.locator("tr", has_text="dominant")
    k = int(row.get_attribute("data-k"))
    row.click()
    expect(page.locator("#dominant-swatches button")).to_have_count(k - 1)
    expect(page.locator("#dominant strong")).to_have_text(f"{k - 1} + clear")
    for place in ("#dominant", "#wcss text.mark", "#elbow text.mark"):
        expect(page.locator(place)).to_contain_text(f"k = {k}")
    page.emulate_media(color_scheme="dark")
    page.locator("#play").click()
    for backdrop, level in (("Checks", 0xA9), ("Dark", 0x11), ("Light", 0xFF)):
        page.get_by_text(backdrop, exact=True).click()
        assert (on_stage(page) == level).all(axis=2).mean() > 0.05, backdrop


def test_back_restores_the_controls_and_the_picture(page):
    def state():
        values = [page.input_value(control) for control in ("#k", "#pass", "[name=mode]:checked")]
        # The round corners are shaded by where the page has scrolled to, and a first layout may redraw.
        shots = [on_stage(page)[16:-16, 16:-16].tobytes() for _ in range(2)]
        return values, shots[-1], page.inner_text("#progress")

    page.get_by_text("Beside", exact=True).click()
    for control in ("#k", "#pass"):
        page.press(control, "Home")
    before = state()
    page.get_by_role("link", name="quantize report").click()
    page.go_back()
    assert state() == before


def test_the_index_sorts_and_adds_up(page, folder):
    page.go_back()
    page.get_by_text("Size", exact=True).first.click()
    files = sorted(folder.glob("*.png"), key=lambda path: -path.stat().st_size)
    assert [text.rpartition("/")[2] for text in page.locator(".gallery h2").all_text_contents()] == [
        f.name for f in files
    ]
    expect(page.locator("#totals")).to_contain_text(size_text(sum(path.stat().st_size for path in files)))
    page.get_by_text("Saving", exact=True).first.click()
    savings = page.locator(".gallery dd:last-child").all_inner_texts()
    sizes = [float(f[1]) * 1000 ** len(f[2]) if (f := re.match(r"([\d.]+) (k?)B", s)) else 0 for s in savings]
    assert sizes == sorted(sizes, reverse=True) and sizes[0] > 0


@pytest.mark.parametrize("tab", [PHONE], indirect=True, ids=["phone"])
def test_a_finger_scrolls_past_the_slider_and_can_drag_it(page):
    def swipe(across, down):
        page.locator("#k").scroll_into_view_if_needed()
        box = page.locator("#k").bounding_box()
        touch(page, (box["x"] + 20, box["y"] + box["height"] / 2, across, down))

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


def listed(page):
    return page.locator("#rows .name span:last-child").all_text_contents()


def test_a_review_lists_the_worst_first_and_marks_files_to_spare(tab, review):
    tab.goto(review.as_uri())
    scores = [float(text) for text in tab.locator("#rows .badge").all_inner_texts()[1:4]]
    names = listed(tab)
    assert (names[0], names[-1], scores) == ("bad.png", "flat.tif", sorted(scores)) and NAME in names
    for name in names[1:3]:
        expect(tab.locator("#name")).to_contain_text(name)
        tab.keyboard.press("x"), tab.keyboard.press("j")
    tab.reload()
    tab.get_by_text("Copy").click()
    expect(tab.locator("#spared .command button")).to_have_text("Copied")
    words = shlex.split(tab.evaluate("navigator.clipboard.readText()"))
    assert words[::2] == ["--exclude"] * 2
    assert set(words[1::2]) == {str(review.parents[1] / "in" / name) for name in names[1:3]}
    tab.select_option("#order", "name")
    assert listed(tab) == sorted(names)
    tab.locator("#search").press_sequentially("f known")
    assert listed(tab) == ["bad.png"]
    tab.fill("#search", "")
    tab.select_option("#filter", "spared")
    assert listed(tab) == sorted(names[1:3])


def test_a_review_shows_true_pixels_and_their_differences_from_a_disk(tab, review):
    tab.goto(review.as_uri())
    tab.get_by_role("link", name=NAME).click()
    original, result = (Image.open(review.parents[1] / side / NAME).convert("RGB") for side in ("in", "out"))
    assert holds(on_stage(tab, "1 f"), original) and holds(on_stage(tab, "f"), result)
    gaps = 8 * np.abs(np.asarray(original, int) - np.asarray(result))
    assert holds(on_stage(tab, "d"), Image.fromarray(gaps.clip(max=255).astype(np.uint8)))

    before = on_stage(tab, "d + +")
    x, y = (tab.locator("#stage").bounding_box()[side] + 300 for side in "xy")
    tab.mouse.move(x, y), tab.mouse.down(), tab.mouse.move(x + 80, y), tab.mouse.up()
    np.testing.assert_array_equal(on_stage(tab)[20:-20, 100:-20], before[20:-20, 20:-100])
    np.testing.assert_array_equal(on_stage(tab, "ArrowRight")[20:-20, 20:-20], before[20:-20, 20:-20])
    tab.mouse.wheel(0, 100)
    expect(tab.locator("#zoom")).to_have_text("200%")


def test_an_animation_plays_in_step(tab, review):
    tab.goto(review.as_uri())
    tab.get_by_role("link", name="film.png").click()
    for number in (1, 2, 3):
        tab.wait_for_function(f"document.querySelector('#frame-text').textContent == 'Frame {number} of 3'")
    screen = on_stage(tab, "p 1")
    for side in ("in", "out"):
        film = Image.open(review.parents[1] / side / "film.png")
        film.seek(int(tab.input_value("#frame")))
        assert holds(screen, film)


@pytest.mark.parametrize("tab", [PHONE], indirect=True, ids=["phone"])
def test_a_phone_reviews_5000_files(tab, review):
    text = review.read_text("utf-8")
    data = json.loads(found := re.search('id="data">(.*?)</script>', text)[1])
    data["files"] = [file | {"name": f"{n}/{file['name']}"} for n in range(1000) for file in data["files"]]
    (many := review.with_name("many.html")).write_text(
        text.replace(found, json.dumps(data).replace("<", "\\u003c")), "utf-8"
    )
    tab.goto(many.as_uri())
    tab.locator("#list").evaluate("list => list.scrollTop = list.scrollHeight")
    tab.get_by_role("link").filter(has_text="999/").filter(has_text="flat.tif").tap()
    assert tab.locator("#rows li").count() < 30
    expect(tab.locator("#place")).to_have_text("5000 of 5000")
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    box, zoom = tab.locator("#stage").bounding_box(), tab.inner_text("#zoom")
    assert box["y"] + box["height"] > 600
    touch(tab, (150, 450, -30, 0), (210, 450, 30, 0))
    expect(tab.locator("#zoom")).to_have_text(f"{2 * int(zoom[:-1])}%")
    tab.go_back()
    expect(tab.locator("#list")).to_be_visible()
