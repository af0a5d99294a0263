"""Races netsiege against the JAX baseline, on the baseline's own graph and vulnerabilities.

    python benches/race.py [--device cpu] [--command target/release/netsiege] [NODES ...]

Both play the default game mode against a random blue, one step a dispatch, and rewrite every byte
of every observation. Each side's figure is the median at its best batch size.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

BASELINE = Path(__file__).with_name("jax_default_game.py")
# The baseline plays 1,200 steps in all, so this gives episode lengths that can be compared.
STEPS = 1200


def write_network(nodes: int, folder: Path) -> Path:
    graph = nx.connected_watts_strogatz_graph(nodes, 4, 0.1, seed=1)
    for node, vulnerability in enumerate(np.random.default_rng(1).uniform(0.1, 1, nodes)):
        graph.nodes[node].update(vulnerability=float(vulnerability), entry=node == 0)
    path = folder / f"{nodes}.graphml"
    nx.write_graphml(graph, path)
    return path


def lines(command: list[Any], **environment: str) -> list[dict[str, Any]]:
    words = [str(word) for word in command]
    output = subprocess.check_output(words, text=True, env={**os.environ, **environment})
    return [json.loads(line) for line in output.splitlines()]


def batch_sizes(nodes: int, device: str) -> tuple[list[int], list[int]]:
    """The sizes that netsiege and JAX try: about a fixed number of nodes in all."""
    totals = ([16, 19], [16, 18, 20]) if device == "cpu" else ([27, 28], [22, 24, 26])
    ours, theirs = ([2 ** max(2, round(total - np.log2(nodes))) for total in t] for t in totals)
    return sorted({min(envs, 2**20) for envs in ours}), theirs


def play(nodes: int, command: str, device: str, folder: Path) -> dict[str, Any]:
    game = ["--json", "--network", write_network(nodes, folder), "--device", device]
    game += ["--steps", STEPS]
    sizes = batch_sizes(nodes, device)[0]
    timing = ["--output", "device", "--seconds", 3600, "--envs", ",".join(map(str, sizes))]
    (sweep,) = lines([command, "bench", *game, *timing])
    (played,) = lines([command, "run", *game, "--envs", 4096])
    return {
        "device": sweep["device"],
        "nodes": nodes,
        "write_bytes_per_second": sweep["write_bytes_per_second"],
        "steps_per_second": {p["envs"]: round(p["steps_per_second"]) for p in sweep["points"]},
        "steps_per_episode": round(played["steps"] / played["episodes"], 2),
    }


def beside(ours: dict[str, Any], baselines: list[dict[str, Any]]) -> dict[str, Any]:
    best = max(baselines, key=lambda result: result["steps_per_second"])
    return ours | {
        "jax_steps_per_second": {line["envs"]: line["steps_per_second"] for line in baselines},
        "jax_steps_per_episode": best["steps_per_episode"],
        "ratio": round(max(ours["steps_per_second"].values()) / best["steps_per_second"], 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nodes", type=int, nargs="*", default=[18, 100, 1000, 9000])
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--command", default="target/release/netsiege")
    args = parser.parse_args()
    sizes = [
        f"{nodes}:{envs}" for nodes in args.nodes for envs in batch_sizes(nodes, args.device)[1]
    ]
    platform = "cpu" if args.device == "cpu" else "cuda"
    baselines = lines([sys.executable, BASELINE, *sizes], JAX_PLATFORMS=platform)
    with tempfile.TemporaryDirectory() as folder:
        for nodes in args.nodes:
            ours = play(nodes, args.command, args.device, Path(folder))
            theirs = [line for line in baselines if line["nodes"] == nodes]
            print(json.dumps(beside(ours, theirs)), flush=True)


if __name__ == "__main__":
    main()
