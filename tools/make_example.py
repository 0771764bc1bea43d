"""Make examples/astronaut_edited.png: the astronaut with the face of the other example photo."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from PIL.PngImagePlugin import PngInfo

from faketrace.bundle import open_bundles
from faketrace.faces.finder import ROLES, FaceFinder
from faketrace.lab.data.blends import part_swap
from faketrace.lab.data.compositing import Portrait
from faketrace.media import read_pixels
from faketrace.runtime import Hardware

EXAMPLES = Path(__file__).parents[1] / "examples"
LABEL = "EDITED: face replaced, as a faketrace example"


def main() -> None:
    finder = FaceFinder(open_bundles(roles=ROLES), Hardware())
    photos = (read_pixels(EXAMPLES / name) for name in ("astronaut.png", "grace_hopper.jpg"))
    face, donor = (Portrait(pixels, finder.find(pixels)[0].landmarks) for pixels in photos)
    image = Image.fromarray(part_swap(face, [donor], ["face"], np.random.default_rng(0)).fake)
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, image.height - 30, image.width, image.height), fill="black")
    draw.text((10, image.height - 26), LABEL, fill="white", font_size=18)
    info = PngInfo()
    info.add_text("Description", LABEL)
    image.save(EXAMPLES / "astronaut_edited.png", pnginfo=info, optimize=True)


if __name__ == "__main__":
    main()
