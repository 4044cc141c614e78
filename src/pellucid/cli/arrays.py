"""Buffers, images and stage outputs as files: raw bytes, pictures, or NumPy's `.npy` and `.npz`."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pellucid.cli.files import read_input
from pellucid.errors import UsageError
from pellucid.execute.buffers import Buffer, Layout, byte_size
from pellucid.execute.textures import CUBE_FACES, Image, ImageShape
from pellucid.execute.undefined import likely
from pellucid.ir.nodes import Type
from pellucid.spirv.enums import Dim

Array = NDArray[np.generic]


_NUMPY_MARKS = (np.lib.format.MAGIC_PREFIX, b"PK\x03\x04")
_NUMPY_SUFFIXES = (".npy", ".npz")


def read_buffer(path: str, name: str, layouts: list[Layout]) -> bytes:
    """`layouts` are those of the blocks that the shader declares at the binding."""
    data = read_input(path)
    if data.startswith(_NUMPY_MARKS) or path.lower().endswith(_NUMPY_SUFFIXES):
        data = _in_layout(_load(path, data), path, name, layouts)
    if len(data) < (least := min(layout.least_size for layout in layouts)):
        raise UsageError(f"{path} gives {len(data):,} bytes, but {name} needs at least {least:,}")
    return data


def _in_layout(array: Array, path: str, name: str, layouts: list[Layout]) -> bytes:
    """Numbers are converted if the buffer holds one type. If it holds several, only its very bytes will do."""
    given = array.dtype.newbyteorder("<")
    views = [{_data_type(scalar) for _, scalar in layout.fixed + layout.element} for layout in layouts]
    held = set().union(*views)
    is_raw = given in (np.uint8, np.uint32)
    are_alike = all(each.kind in "iu" and each.itemsize == given.itemsize for each in (given, *held))
    if given.kind == "V" or {given} in views or are_alike or (is_raw and len(held) != 1):
        return array.astype(given).tobytes()
    mismatch = f"{path} holds {array.dtype.name}, but {name} holds {' and '.join(sorted(each.name for each in held))}"
    if len(held) != 1 or given.kind not in "biuf":
        raise UsageError(mismatch, advice="Save a structured array with the buffer's layout, or its raw bytes.")
    (wanted,) = held
    # These are as likely to mean bits as numbers.
    if is_raw or (given == np.float32 and wanted == np.uint32):
        advice = f"Save `array.astype('{wanted.name}')` for its numbers, or `array.view('{wanted.name}')` for its bits."
        raise UsageError(mismatch, advice=advice)
    return _converted(array, wanted, mismatch).tobytes()


def _converted(array: Any, wanted: np.dtype[Any], mismatch: str) -> Array:
    """Floats may be rounded, but no number may overflow or lose its fraction."""
    with np.errstate(all="ignore"):
        converted: Any = array.astype(wanted)
        is_lost = np.isfinite(converted) != np.isfinite(array) if wanted.kind == "f" else converted != array
    if is_lost.any():
        raise UsageError(f"{mismatch}, which has no room for {array[is_lost].flat[0]}")
    return np.asarray(converted)


def read_numbers(path: str) -> Any:
    return _load(path, read_input(path)).tolist()


def read_image(path: str, shape: ImageShape) -> Image:
    """A picture holds the layers of an image one above the other: six if it is a cube, and else one."""
    data = read_input(path)
    if data.startswith(_NUMPY_MARKS) or path.lower().endswith(_NUMPY_SUFFIXES):
        return _image_of(_load(path, data), path, shape)
    from pellucid.cli.pictures import decode_picture

    pixels = decode_picture(path, data)
    height, width, _ = pixels.shape
    layers = CUBE_FACES if shape.dim == Dim.CUBE else 1
    if layers > 1 and height != layers * width:
        advice = "It needs the six faces one above the other: +X, -X, +Y, -Y, +Z, -Z."
        raise UsageError(f"{path} has {width} by {height} pixels, which does not fit a cube", advice=advice)
    sides = [[height * width], [height // layers, width], [1, height, width]][shape.axes - 1]
    pixels = pixels.reshape(*[layers] * shape.has_layers, *sides, 4)
    return _image_of(pixels / np.iinfo(pixels.dtype).max if shape.scalar.is_float else pixels, path, shape)


def written_image(value: Any, subject: str, shape: ImageShape) -> Image:
    """From nested lists, or from one colour."""
    try:
        array = np.array(value)
    except ValueError:
        raise UsageError(f"{subject} has rows of different lengths") from None
    if array.ndim <= 1 and (array.ndim == 0 or shape.axes > 1):
        layers = [CUBE_FACES if shape.dim == Dim.CUBE else 1] * shape.has_layers
        array = np.tile(array, (*layers, *[1] * shape.axes, 1))
    return _image_of(array, subject, shape)


def _image_of(array: Any, path: str, shape: ImageShape) -> Image:
    """The axes are the layers if the image has them, then depth, height and width as it has them, then components."""
    rank = shape.axes + shape.has_layers
    if array.ndim == rank:
        array = array[..., np.newaxis]
    fits = array.ndim == rank + 1 and array.shape[-1] <= 4 and array.size and array.dtype.kind in "buif"
    if not fits or shape.is_multisampled or (shape.dim == Dim.CUBE and array.shape[0] % CUBE_FACES):
        axes = ["layers"] * shape.has_layers + ["depth", "height", "width"][-shape.axes :] + ["components"]
        advice = f"It needs numbers in the shape ({', '.join(axes)}), with at most 4 components and one sample."
        raise UsageError(f"{path} has the shape {array.shape}, which does not fit the image", advice=advice)
    wanted = np.dtype(f"{_kind(shape.scalar)}{shape.width // 8}")
    texels = np.zeros((*array.shape[:-1], 4), wanted)
    texels[..., 3] = 1
    if shape.scalar.is_float and array.dtype == np.uint8:
        array = array.astype(np.float32) / 255
    texels[..., : array.shape[-1]] = _converted(
        array, wanted, f"{path} holds {array.dtype.name}, but the image holds {wanted.name}"
    )
    size = list(reversed(array.shape[shape.has_layers : -1]))
    return Image(
        shape,
        size,
        array.shape[0] if shape.has_layers else 1,
        1,
        [texels.view(f"u{wanted.itemsize}").reshape(-1, 4).tolist()],
    )


def buffer_array(buffer: Buffer) -> Array:
    """Of the type that the shader stored, or of words if it stored several, or else of bytes."""
    stored = {_data_type(write.scalar) for write in buffer.written.values()}
    candidates = [*(stored if len(stored) == 1 else ()), np.dtype("<u4"), np.dtype("u1")]
    return np.frombuffer(buffer.data, next(each for each in candidates if len(buffer.data) % each.itemsize == 0))


def image_array(image: Image) -> Array:
    shape = [image.samples] * image.shape.is_multisampled + [image.layers] * image.shape.has_layers + image.size[::-1]
    size = image.shape.width // 8
    return np.array(likely(image.levels[0]), f"<u{size}").view(f"<{_kind(image.shape.scalar)}{size}").reshape(*shape, 4)


def scalar_array(rows: list[list[int]], scalar: Type) -> Array:
    return np.array(likely(rows), f"<u{byte_size(scalar)}").view(_data_type(scalar))


def is_picture(path: str) -> bool:
    return path.lower().endswith(".png")


def encoded(path: str, array: Array) -> bytes:
    """In the format that the path ends in."""
    if is_picture(path):
        from pellucid.cli.pictures import encode_png

        return encode_png(array)
    if path.lower().endswith(_NUMPY_SUFFIXES):
        file = io.BytesIO()
        (np.save if path.lower().endswith(".npy") else np.savez)(file, array)
        return file.getvalue()
    return array.tobytes()


def _load(path: str, data: bytes) -> Array:
    if not data.startswith(_NUMPY_MARKS):
        raise UsageError(f"{path} is not a .npy file of plain numbers: it lacks NumPy's header")
    try:
        loaded = np.load(io.BytesIO(data), allow_pickle=False)
        arrays = {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except Exception as error:  # NumPy reads the header as Python source, so a damaged one can raise anything.
        raise UsageError(f"{path} is not a .npy file of plain numbers: {error}") from None
    found = list(arrays.values())
    if len(found) != 1 or not isinstance(found[0], np.ndarray):
        raise UsageError(
            f"{path} is an archive of {', '.join(arrays) or 'nothing'}, not of one array",
            advice="Save one with `numpy.save`.",
        )
    return found[0]


def _kind(scalar: Type) -> str:
    return "f" if scalar.is_float else "i" if scalar.signed else "u"


def _data_type(scalar: Type) -> np.dtype[np.generic]:
    return np.dtype(f"<{_kind(scalar)}{byte_size(scalar)}")
