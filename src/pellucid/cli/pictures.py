"""Pictures as files. Their numbers are taken as they are, with no colour conversion."""

import io
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from pellucid.cli.files import report_warning
from pellucid.errors import UsageError
from pellucid.execute.textures import MOST_TEXELS

_BIT_DEPTH = 24  # The byte of a PNG file that holds it.


def decode_picture(path: str, data: bytes) -> NDArray[Any]:
    """Rows of RGBA, as `uint8` or `uint16`."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data), formats=["PNG", "JPEG"]) as picture:
            if picture.width * picture.height > MOST_TEXELS:
                size = f"{picture.width} by {picture.height}"
                raise UsageError(f"{path} has {size} pixels, but {MOST_TEXELS:,} is the most")
            if picture.mode.startswith("I"):
                grey = np.asarray(picture).astype(np.uint16)
                return np.stack([grey, grey, grey, np.full_like(grey, 0xFFFF)], -1)
            pixels, is_cut = np.asarray(picture.convert("RGBA")), picture.format == "PNG" and data[_BIT_DEPTH] == 16
    except UnidentifiedImageError:
        raise UsageError(f"{path} is not a PNG, JPEG or .npy file") from None
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise UsageError(f"{path} is a picture that cannot be read: {error}") from None
    if is_cut:
        report_warning(path, "only 8 of the 16 bits of each colour are read; a .npy file keeps them all")
    return pixels


def encode_png(texels: NDArray[Any]) -> bytes:
    """Floats are clamped to between 0 and 1, and integers to between 0 and 255. Slices stand one above the other."""
    levels = np.nan_to_num(texels.astype(np.float64)).clip(0, 255)
    levels = levels.clip(0, 1) * 255 if texels.dtype.kind == "f" else levels
    pixels = np.rint(levels).astype(np.uint8).reshape(-1, *texels.shape[-2:])
    if pixels.shape[-1] == 2:
        pixels = np.pad(pixels, [(0, 0), (0, 0), (0, 1)])
    file = io.BytesIO()
    Image.fromarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels).save(file, "PNG")
    return file.getvalue()
