"""Take the manual's screenshots of a report and a review. Needs playwright, and chromium on PATH."""

import os
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import quantize
from quantize.cli.main import run

ROOT = Path(__file__).resolve().parents[2]
WIDTH = 1160


def main():
    os.chdir(ROOT / "sample_images")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        run(["report", "coffee.png", "-o", folder, "--quiet"])
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 900})
        page.goto(Path(folder, "coffee.html").as_uri())
        page.wait_for_selector("#stage[aria-busy=false]")
        height = page.locator("#methods").bounding_box()["y"]
        shot = page.screenshot(full_page=True, clip={"x": 0, "y": 0, "width": WIDTH, "height": height})
        run(["convert", ".", "-o", "small", "--dry-run", "--review", f"{folder}/review", "--quiet"])
        page.set_viewport_size({"width": WIDTH, "height": 620})
        page.goto(Path(folder, "review/index.html").as_uri())
        page.wait_for_selector("#stage[aria-busy=false]")
        shots = {"report": shot, "review": page.screenshot()}
    for name, shot in shots.items():
        quantize.convert(shot, quality=92).save(ROOT / f"docs/images/{name}.png")


if __name__ == "__main__":
    main()
