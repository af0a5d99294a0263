"""How long `netsiege assess` takes, and how its plans do beside the simple rules."""

import dataclasses
import os
import time
from functools import partial

from bench import Bench, Cases, Figures

GENERATED = {
    "enterprise": "enterprise:nodes=200",
    "hubs": "barabasi-albert:nodes=200,m=2",
    "small-world": "watts-strogatz:nodes=200,k=4,p=0.1",
}
REAL = {
    "interoute": "zoo-Interoute.graphml",
    "power-grid": "suitesparse-1138_bus.mtx",
    "internet": "snap-as20000102.txt",
}


def assessed(bench: Bench, network: str, changes: int, **environment: str) -> Figures:
    options = [f"--network={network}", f"--changes={bench.size(changes, 1)}"]
    options += ["--episodes=32"] if bench.tiny else [f"--out={bench.folder() / 'report.html'}"]
    found = bench.netsiege("assess", *options, **environment)
    best = min(found["baselines"], key=lambda rule: rule["risk"])
    return {
        "plan": [f"{each['change']} {','.join(each['nodes'])}" for each in found["plan"]],
        "nodes": len(found["nodes"]),
        "edges": len(found["edges"]),
        "planned_risk": [found, *found["plan"]][-1]["risk"],
        "rule_risk": best["risk"],
        **{key: found[key] for key in ("risk", "candidates", "episodes", "episodes_played")},
        **{key: best[key] for key in ("rule", "lead", "lead_interval")},
    }


def timed(bench: Bench, network: str, changes: int) -> Figures:
    """The time is that of the whole command, with nothing compiled beforehand."""
    start = time.perf_counter()
    figures = assessed(bench, network, changes, **bench.empty_caches())
    return figures | {"seconds": time.perf_counter() - start}


def on_two_cores(bench: Bench) -> Figures:
    cores = ",".join(str(core) for core in sorted(os.sched_getaffinity(0))[-2:])
    bench = dataclasses.replace(bench, command=f"taskset -c {cores} {bench.command}", device="cpu")
    return timed(bench, GENERATED["hubs"], 5) | {"api": None}


def on_a_real_network(bench: Bench, name: str) -> Figures:
    assert bench.files
    return assessed(bench, str(next(bench.files.rglob(name))), 5)


def plans(bench: Bench) -> Cases:
    large = f"barabasi-albert:nodes={bench.size(9000, 100)},m=2"
    real = REAL if bench.files else {}
    return {
        "large": partial(timed, bench, large, 10),
        "two-cores": partial(on_two_cores, bench),
        **{name: partial(assessed, bench, spec, 5) for name, spec in GENERATED.items()},
        **{name: partial(on_a_real_network, bench, file) for name, file in real.items()},
    }
