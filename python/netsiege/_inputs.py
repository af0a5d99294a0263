"""Networks and game modes, from the objects that Python programs hold them in."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from . import _core

Path = str | os.PathLike[str]


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    return str(value)


def to_json(value: Any) -> str:
    return json.dumps(value, default=_plain, allow_nan=False)


def game_mode(given: Any) -> Any:
    if hasattr(given, "to_dict"):  # YT's GameMode
        return given.to_dict(json_serializable=True, include_none=True, values_only=True)
    return given


def names(given: Any) -> list[str] | None:
    if isinstance(given, str):
        return [name.strip() for name in given.split(",") if name.strip()]
    if given is None:
        return None
    return [str(name) for name in (given if isinstance(given, Iterable) else [given])]


def _from_graph(graph: Any) -> dict[str, Any]:
    def facts(attributes: Mapping[Any, Any]) -> dict[str, Any]:
        # NaN is how pandas leaves an attribute out.
        return {str(key): value for key, value in attributes.items() if np.all(value == value)}

    return {
        "directed": graph.is_directed(),
        "nodes": [{**facts(data), "id": str(node)} for node, data in graph.nodes(data=True)],
        "edges": [{"source": str(a), "target": str(b)} for a, b in graph.edges()],
    }


def _from_matrix(matrix: Any, directed: bool) -> _core.Network:
    matrix = matrix if hasattr(matrix, "tocoo") else np.asarray(matrix)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.dtype.kind not in "biuf":
        raise ValueError(
            f"network: an adjacency matrix is square and numeric, not {matrix.dtype} {matrix.shape}"
        )
    if np.isnan(matrix.sum()):
        raise ValueError("network: the adjacency matrix holds NaN")
    pairs = np.column_stack(matrix.nonzero()).astype(np.uint32)
    return _core.Network.from_edges(matrix.shape[0], pairs.tobytes(), directed)


def networks(given: Any, directed: bool, node_table: Path | None) -> list[_core.Network]:
    if isinstance(given, str | os.PathLike):
        return _core.Network.load(os.fspath(given), directed, node_table)
    if isinstance(given, list | tuple) and not given:
        raise ValueError("network: the list is empty")
    if isinstance(given, list | tuple) and not isinstance(given[0], list | tuple):
        return [network for each in given for network in networks(each, directed, node_table)]
    if node_table is not None:
        raise ValueError("node_table: it applies only to files and generators")
    if hasattr(given, "set_random_entry_nodes"):  # YT's Network
        given = given.to_dict(json_serializable=True)
    elif hasattr(given, "is_directed"):
        given = _from_graph(given)
    if isinstance(given, Mapping):
        return [_core.Network.from_json(to_json(given), directed)]
    return [_from_matrix(given, directed)]
