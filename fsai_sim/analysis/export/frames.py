"""An image's or a cloud's message as the content of a file."""

import io
import re
import struct
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fsai_sim.analysis.drives.cloud_messages import table_of
from fsai_sim.support.errors import InputError
from fsai_sim.support.pcd import pcd_bytes

# For each encoding: the type of a value, the values in a pixel, and which of them to write.
_LAYOUTS = {
    "rgb8": ("u1", 3, [0, 1, 2]),
    "rgba8": ("u1", 4, [0, 1, 2, 3]),
    **dict.fromkeys(("bgr8", "8UC3"), ("u1", 3, [2, 1, 0])),
    **dict.fromkeys(("bgra8", "8UC4"), ("u1", 4, [2, 1, 0, 3])),
    **dict.fromkeys(("mono8", "8UC1", "bayer8"), ("u1", 1, [0])),
    **dict.fromkeys(("mono16", "16UC1", "bayer16"), ("u2", 1, [0])),
    "32FC1": ("f4", 1, [0]),
}
_SIGNATURES = {b"\x89PNG": ".png", b"\xff\xd8\xff": ".jpg"}
_DEPTH_HEADER = struct.Struct("<iff")  # of compressed_depth_image_transport
_FIELD_BYTES = dict(enumerate((1, 1, 2, 2, 4, 4, 4, 8), 1))  # by PointField's datatype


def _image_file(image: Any) -> tuple[str, bytes]:
    layout = _LAYOUTS.get(re.sub("^bayer_[rgb]{4}", "bayer", image.encoding))
    if not layout:
        raise InputError(f"its encoding {image.encoding!r} is not known")
    kind, channels, order = layout
    value = np.dtype(kind).newbyteorder(">" if image.is_bigendian else "<")
    row_bytes = image.width * channels * value.itemsize
    step = max(image.step, row_bytes)
    if not image.height * row_bytes > 0 or len(image.data) < (image.height - 1) * step + row_bytes:
        raise InputError("it is empty, or has fewer pixels than it declares")
    strides = step, channels * value.itemsize, value.itemsize
    shape = image.height, image.width, channels
    pixels: NDArray[Any] = np.ndarray(shape, value, image.data, strides=strides)
    return ".png", _png(pixels[..., order if channels > 1 else 0].astype(kind))


def _compressed_image_file(image: Any) -> tuple[str, bytes]:
    """As it is, since to compress it again could only lose or grow."""
    data = image.data.tobytes()
    if "compressedDepth" in image.format and data[_DEPTH_HEADER.size :].startswith(b"\x89PNG"):
        _, scale, offset = _DEPTH_HEADER.unpack_from(data)
        data = data[_DEPTH_HEADER.size :]
        if image.format.startswith("32FC1"):
            try:
                inverse = np.array(Image.open(io.BytesIO(data)), float)
            except (OSError, SyntaxError):
                raise InputError("its PNG is damaged") from None
            data = _png(scale / (np.where(inverse > 0, inverse, np.nan) - offset))
    for signature, suffix in _SIGNATURES.items():
        if data.startswith(signature):
            return suffix, data
    raise InputError(f"its format {image.format!r} is neither PNG nor JPEG")


def _png(pixels: NDArray[Any]) -> bytes:
    """Depths in metres become millimetres in 16 bits, with zero for none, as in REP 118."""
    if pixels.dtype.kind == "f":
        fits = (pixels > 0) & (pixels < 65.535)
        pixels = np.rint(1000 * np.where(fits, pixels, 0)).astype(np.uint16)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG", compress_level=1)
    return file.getvalue()


def _cloud_file(cloud: Any) -> tuple[str, bytes]:
    """With all its fields. One that holds several values becomes `name_0`, `name_1` and so on."""
    fields = [
        SimpleNamespace(
            name=re.sub(r"\W", "_", field.name, flags=re.ASCII) + f"_{i}" * (field.count > 1),
            offset=field.offset + i * _FIELD_BYTES.get(field.datatype, 0),
            datatype=field.datatype,
        )
        for field in cloud.fields
        for i in range(min(max(field.count, 1), cloud.point_step))
    ]
    names = tuple(dict.fromkeys(each.name for each in fields if each.name not in ("", *"xyz")))
    return ".pcd", pcd_bytes(table_of(SimpleNamespace(**vars(cloud) | {"fields": fields}), names))


# For each type: its files' folder, and what gives a message's suffix and content.
FRAME_TYPES: dict[str, tuple[str, Callable[[Any], tuple[str, bytes]]]] = {
    "sensor_msgs/msg/Image": ("images", _image_file),
    "sensor_msgs/msg/CompressedImage": ("images", _compressed_image_file),
    "sensor_msgs/msg/PointCloud2": ("clouds", _cloud_file),
}
