"""Races netsiege against the JAX baseline, on the baseline's own graph and vulnerabilities.

    python benches/race.py [--device cpu] [--command target/release/netsiege] [NODES ...]

Both play the default game mode against a random blue, one step a dispatch, and rewrite every byte
of every observation. Each side's figure is the median at its best batch size.
"""

import argparse
import json
import os
import statistics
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
    totals = ([16, 19], [16, 18, 20]) if device == "cpu" else ([25, 27], [22, 24, 26])
    ours, theirs = ([2 ** max(2, round(total - np.log2(nodes))) for total in t] for t in totals)
    return ours, theirs


def race(nodes: int, command: str, device: str, folder: Path) -> dict[str, Any]:
    ours, theirs = batch_sizes(nodes, device)
    network = write_network(nodes, folder)
    run = [command, "run", "--json", "--network", network, "--device", device, "--steps", STEPS]
    results = []
    for envs in ours:
        (result,) = lines([*run, "--envs", envs, *["--policy", "random"] * 3])
        result["median"] = statistics.median(p["steps_per_second"] for p in result["policies"])
        results.append(result)
    best = max(results, key=lambda result: result["median"])
    sizes = [f"{nodes}:{envs}" for envs in theirs]
    platform = "cpu" if device == "cpu" else "cuda"
    baselines = lines([sys.executable, BASELINE, *sizes], JAX_PLATFORMS=platform)
    baseline = max(baselines, key=lambda result: result["steps_per_second"])
    return {
        "device": best["device"],
        "nodes": nodes,
        "steps_per_second": {result["envs"]: round(result["median"]) for result in results},
        "jax_steps_per_second": {line["envs"]: line["steps_per_second"] for line in baselines},
        "ratio": round(best["median"] / baseline["steps_per_second"], 1),
        "steps_per_episode": round(best["steps"] / best["episodes"], 2),
        "jax_steps_per_episode": baseline["steps_per_episode"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nodes", type=int, nargs="*", default=[18, 100, 1000, 9000])
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--command", default="target/release/netsiege")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for nodes in args.nodes:
            print(json.dumps(race(nodes, args.command, args.device, Path(folder))), flush=True)


if __name__ == "__main__":
    main()
