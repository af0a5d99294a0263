"""Cuts the engine's rows of bytes into arrays, in the same way for NumPy, PyTorch and JAX."""

from typing import Any

import numpy as np

Arrays = dict[str, Any]


def on_host(array: Any) -> np.ndarray:
    """Any library's array, or a list, as a NumPy array."""
    return np.asarray(array.cpu() if hasattr(array, "cpu") else array)


class _Field:
    """One array in a row. JAX has no strides, so each axis is a slice and a reshape."""

    def __init__(self, table: dict[str, Any], row_bytes: int) -> None:
        self._dtype, size = table["dtype"], np.dtype(table["dtype"]).itemsize
        axes = list(zip(table["shape"], table["strides"], strict=True))
        # Elements that lie side by side are cut out together. Any others are cut out one by one.
        self._is_run = bool(axes) and axes[-1][1] == size
        elements = axes.pop()[0] if self._is_run else 1
        self._axes, offset, room = [], table["offset"], row_bytes
        for length, stride in axes:
            # The last defender's stride may reach past the row's end. The slice then starts earlier.
            start = min(offset, room - length * stride)
            self._axes.append((start, length, stride))
            offset, room = offset - start, stride
        self._size, self._start, self._end = size, offset, offset + elements * size

    def cut(self, rows: Any, library: Any) -> Any:
        rows = rows.view("uint8") if rows.itemsize > self._size else rows
        unit = rows.itemsize
        for start, length, stride in self._axes:
            span = rows[..., start // unit : (start + length * stride) // unit]
            rows = span.reshape(*rows.shape[:-1], length, stride // unit)
        # NumPy and JAX take a type by its name. PyTorch does not.
        dtype = getattr(library, self._dtype) if library.__name__ == "torch" else self._dtype
        elements = rows[..., self._start // unit : self._end // unit].view(dtype)
        return elements if self._is_run else elements[..., 0]


class Layout:
    """Where each array lies in one kind of row, from the engine's table."""

    def __init__(self, table: dict[str, Any]) -> None:
        self.row_bytes: int = table["bytes"]
        #: The engine's `dtype` and `shape` of each array, by its name.
        self.fields: dict[str, dict[str, Any]] = {each["name"]: each for each in table["fields"]}
        self._cuts = {name: _Field(each, self.row_bytes) for name, each in self.fields.items()}

    def cut(self, rows: Any, library: Any = np) -> Arrays:
        """Views of `rows`, whose last axis is a row's bytes or, in JAX, perhaps its words."""
        return {name: field.cut(rows, library) for name, field in self._cuts.items()}
