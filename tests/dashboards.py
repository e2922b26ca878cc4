"""A dashboard for a panel, which the benchmark and the guide's picture use too."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

MEASURED = "1b1d22,e4e6e2,ecdc48,ac1a1c,2456b4,186424"
BLACK, WHITE, YELLOW, RED, BLUE, GREEN = range(6)
BOXES = ("#ff0", "#f00", "#00f", "#0f0", "#808080", "#ffa500")
LINES = ("#222", "#999", "#c62828")
PHOTO, CODE = (8, 124, 148, 232), (190, 136)

# The rows of a QR code that reads "HALL 4".
_ROWS = """1fc27f 104d41 17525d 17575d 174c5d 104d41 1fd57f 000b00 036c0c 19197e 19d4a3 0db878 114fbf 001608
1fd24e 104582 175395 175214 17443b 1040c6 1fc976"""
MODULES = np.array([[bit == "1" for bit in f"{int(row, 16):021b}"] for row in _ROWS.split()])


def draw_code(image, corner, color, module):
    image.paste(color, corner, Image.fromarray(MODULES.repeat(module, 0).repeat(module, 1)))


def drawn_dashboard(code_color="#8b4513", module=4):
    board = Image.new("RGB", (300, 240), (252, 252, 252))
    draw = ImageDraw.Draw(board)
    for number, color in enumerate(BOXES):
        draw.rectangle((8 + 48 * number, 8, 48 + 48 * number, 44), color)
    for number, color in enumerate(LINES):
        draw.text(
            (8, 52 + 22 * number), "Hall 19.5   Next train 08:12, hilly", color, ImageFont.load_default(17)
        )
    with Image.open(Path(__file__).resolve().parents[1] / "sample_images" / "coffee.png") as photo:
        board.paste(photo.resize((PHOTO[2] - PHOTO[0], PHOTO[3] - PHOTO[1])), PHOTO)
    draw_code(board, CODE, code_color, module)
    return board
