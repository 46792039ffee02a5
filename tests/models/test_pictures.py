import io

import numpy as np
import pytest
from PIL import Image

from camtrail_models.description import Description
from camtrail_models.pictures import decode_picture
from camtrail_models.words import visual_words
from camtrail_wire.errors import CamtrailError


def saved(image, form, **options):
    image.save(data := io.BytesIO(), form, **options)
    return data.getvalue()


@pytest.mark.parametrize(
    ("mode", "form"), [("RGBA", "PNG"), ("P", "GIF"), ("CMYK", "JPEG"), ("RGB", "WEBP")]
)
def test_any_usual_file_reads_as_blue_green_red(mode, form):
    picture = decode_picture(saved(Image.new("RGB", (8, 6), "red").convert(mode), form), "x")
    assert picture.shape == (6, 8, 3)
    assert np.abs(picture[3, 3] - np.array([0, 0, 255])).max() < 8


def test_sixteen_bit_grey_is_scaled_and_not_clipped():
    image = Image.fromarray(np.full((4, 4), 0x8000, np.uint16))
    assert decode_picture(saved(image, "PNG"), "x")[0, 0].tolist() == [128] * 3


def test_phone_photograph_is_turned_upright():
    exif = Image.Exif()
    exif[0x0112] = 6
    assert decode_picture(saved(Image.new("RGB", (40, 10)), "JPEG", exif=exif), "x").shape[:2] == (
        40,
        10,
    )


@pytest.mark.parametrize("side", [9200, 10_000, 14_000])
def test_small_file_of_too_many_pixels_is_refused(side):
    with pytest.raises(CamtrailError, match="80 million pixels"):
        decode_picture(saved(Image.new("1", (side, side)), "PNG"), "x")


def test_picture_cut_short_is_refused():
    with pytest.raises(CamtrailError, match=r"cut\.png is not a whole picture"):
        decode_picture(saved(Image.effect_noise((64, 64), 50), "PNG")[:900], "cut.png")


def colours(crop, upper=None, lower=None):
    said = Description(np.ones(1), visual_words(crop), (upper or {}, lower or {}), None)
    return said.upper, said.lower


@pytest.mark.parametrize(
    ("top", "trousers", "names"),
    [
        ((30, 30, 190), (120, 60, 30), ("red", "blue")),
        ((235, 235, 235), (25, 25, 25), ("white", "black")),
        ((40, 200, 220), (40, 70, 105), ("yellow", "brown")),
    ],
)
def test_clothes_are_named_and_the_background_is_not(top, trousers, names):
    crop = np.full((120, 48, 3), (60, 160, 60), np.uint8)
    crop[18:62, 12:36], crop[62:, 14:34] = top, trousers
    assert colours(crop) == names


def test_embedder_names_the_colours_that_it_knows_and_the_pixels_name_the_rest():
    crop = np.full((120, 48, 3), (30, 30, 190), np.uint8)
    assert colours(crop, {"red": 0.3, "black": 0.7}, {"blue": 0.6, "black": 0.4}) == (
        "black",
        "red",
    )


def test_infrared_picture_has_no_colours():
    grey = np.random.default_rng(0).integers(0, 255, (120, 48, 1), np.uint8).repeat(3, axis=2)
    assert colours(grey, {"black": 1}) == (None, None)
