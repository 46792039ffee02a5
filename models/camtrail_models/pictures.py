"""Reading still pictures."""

import io
import warnings
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from camtrail_models.arrays import Picture
from camtrail_wire.errors import CamtrailError

SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".gif"}
FORMATS = ("JPEG", "PNG", "BMP", "WEBP", "TIFF", "GIF")
MAX_BYTES = 50 * 2**20
MAX_PIXELS = 80_000_000

# Its limit is above ours, and such a picture is refused here with a better message.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def read_picture(path: Path) -> Picture:
    try:
        with path.open("rb") as file:
            return decode_picture(file.read(MAX_BYTES + 1), str(path))
    except OSError as error:
        raise CamtrailError(f"Cannot read {path}: {error.strerror}.") from error


def decode_picture(data: bytes, name: str) -> Picture:
    """The picture, turned upright. Its size is checked before any pixel is decoded."""
    too_large = CamtrailError(
        f"{name} is too large: a picture may have {MAX_BYTES >> 20} MB and "
        f"{MAX_PIXELS // 10**6} million pixels."
    )
    if len(data) > MAX_BYTES:
        raise too_large
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise too_large
        upright = ImageOps.exif_transpose(image)
        if upright.mode.startswith("I;16"):  # Pillow would clip these to white, not scale them
            upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
        rgb = np.asarray(upright.convert("RGB"))
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError) as error:
        raise CamtrailError(f"{name} is not a whole picture ({', '.join(FORMATS)}).") from error
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), np.uint8)
