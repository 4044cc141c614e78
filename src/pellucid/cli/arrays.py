"""Buffers, images and stage outputs as files: raw bytes, or NumPy's `.npy`."""

import io

import numpy as np
from numpy.typing import NDArray

from pellucid.cli.files import read_input, write_output
from pellucid.errors import UsageError
from pellucid.execute.buffers import Buffer, byte_size
from pellucid.execute.textures import CUBE_FACES, Image, ImageShape
from pellucid.execute.undefined import likely
from pellucid.ir.nodes import Type
from pellucid.spirv.enums import Dim

Array = NDArray[np.generic]


def read_buffer(path: str) -> bytes:
    if not path.endswith(".npy"):
        return read_input(path)
    array = _load(path)
    return array.astype(array.dtype.newbyteorder("<")).tobytes()


def read_image(path: str, shape: ImageShape) -> Image:
    """The axes are the layers if the image has them, then depth, height and width as it has them, then components."""
    array = _load(path)
    rank = shape.axes + shape.has_layers
    if array.ndim == rank:
        array = array[..., np.newaxis]
    fits = array.ndim == rank + 1 and array.shape[-1] <= 4 and array.size and array.dtype.kind in "buif"
    if not fits or shape.is_multisampled or (shape.dim == Dim.CUBE and array.shape[0] % CUBE_FACES):
        axes = ["layers"] * shape.has_layers + ["depth", "height", "width"][-shape.axes :] + ["components"]
        advice = f"It needs numbers in the shape ({', '.join(axes)}), with at most 4 components and one sample."
        raise UsageError(f"{path} has the shape {array.shape}, which does not fit the image", advice=advice)
    texels = np.zeros((*array.shape[:-1], 4), np.float32 if shape.scalar.is_float else np.uint32)
    texels[..., 3] = 1
    texels[..., : array.shape[-1]] = (
        array.astype(np.float32) / 255 if shape.scalar.is_float and array.dtype == np.uint8 else array
    )
    size = list(reversed(array.shape[shape.has_layers : -1]))
    return Image(
        shape, size, array.shape[0] if shape.has_layers else 1, 1, [texels.view(np.uint32).reshape(-1, 4).tolist()]
    )


def buffer_array(buffer: Buffer) -> Array:
    """Of the type that the shader stored, or of words if it stored several, or else of bytes."""
    stored = {_data_type(write.scalar) for write in buffer.written.values()}
    candidates = [*(stored if len(stored) == 1 else ()), np.dtype("<u4"), np.dtype("u1")]
    return np.frombuffer(buffer.data, next(each for each in candidates if len(buffer.data) % each.itemsize == 0))


def image_array(image: Image) -> Array:
    shape = [image.samples] * image.shape.is_multisampled + [image.layers] * image.shape.has_layers + image.size[::-1]
    return np.array(likely(image.levels[0]), "<u4").view(f"<{_kind(image.shape.scalar)}4").reshape(*shape, 4)


def scalar_array(rows: list[list[int]], scalar: Type) -> Array:
    return np.array(likely(rows), f"<u{byte_size(scalar)}").view(_data_type(scalar))


def write_array(path: str, array: Array) -> None:
    if path.endswith(".npy"):
        file = io.BytesIO()
        np.save(file, array)
        write_output(path, file.getvalue())
    else:
        write_output(path, array.tobytes())


def _load(path: str) -> Array:
    file = io.BytesIO(read_input(path))
    try:
        return np.lib.format.read_array(file, allow_pickle=False)
    except Exception as error:  # NumPy reads the header as Python source, so a damaged one can raise anything.
        raise UsageError(f"{path} is not a .npy file of plain numbers: {error}") from None


def _kind(scalar: Type) -> str:
    return "f" if scalar.is_float else "i" if scalar.signed else "u"


def _data_type(scalar: Type) -> np.dtype[np.generic]:
    return np.dtype(f"<{_kind(scalar)}{byte_size(scalar)}")
