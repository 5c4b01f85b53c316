"""Names burned into pictures, in fonts that the network was not trained on."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from mammoviewer.imaging.phantom import draw_phantom

NAME = "DOE JANE 1957"


def ink(shape, x, y, size=20, *, text=NAME, turns=0, mirrored=False, font="pillow"):
    """The letters' pixels, with their top left corner at (x, y)."""
    page = Image.new("L", (size * len(text), 2 * size))
    if font == "pillow":
        ImageDraw.Draw(page).text((2, 0), text, 255, ImageFont.load_default(size))
    else:
        page = Image.fromarray(cv2.putText(np.array(page), text, (2, size), 0, size / 30, 255, 1))
    letters = np.rot90(np.asarray(page.crop(page.getbbox())) > 100, turns)
    whole = np.zeros(shape, bool)
    whole[y : y + len(letters), x : x + letters.shape[1]] = letters[:, :: -1 if mirrored else 1]
    return whole


def film(**options):
    """An 8-bit phantom, 1024 x 832 by default, with its chest wall on the left."""
    return np.rint(draw_phantom(**options).image.values() * 255).astype(np.uint8)


def burned(pixels, letters, level=255):
    return np.where(letters, level, pixels).astype(pixels.dtype)
