"""Measures every figure of the performance pages.

    python benches/measure.py [SECTION | SECTION/CASE ...]

It needs a release build of the command and of the package, PyTorch, JAX, optax and networkx. The
figures go into a JSON file after each case, in place of that case's earlier ones. A case that fails
is noted there, and the rest go on. `scripts/generate` then writes the pages' tables.
"""

import argparse
import datetime
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import assessing
import cases
import learners
import loops
import own_rules
import race
import recording
import training
from bench import Bench, Cases, Figures

SECTIONS: dict[str, Callable[[Bench], Cases]] = {
    "race": race.against_jax,
    "twin": race.on_the_cpu,
    "tasks": cases.tasks,
    "games": cases.games,
    "apis": cases.apis,
    "own": own_rules.costs,
    "start": cases.start_up,
    "learners": learners.paths,
    "loops": loops.loops,
    "recording": recording.kinds,
    "policies": training.playing,
    "training": training.runs,
    "assess": assessing.plans,
}


def machine(bench: Bench) -> tuple[Figures, str | None]:
    """What all the figures of one file have in common, and the API that is taken by default."""
    version = subprocess.check_output([*shlex.split(bench.command), "--version"], text=True)
    choice = {"device": "CPU", "api": None}
    if bench.device != "cpu":
        choice = bench.netsiege("check")["runs_on"]
    about = {"netsiege": version.split()[-1], "cores": os.cpu_count(), "adapter": choice["device"]}
    return about | {"tiny": bench.tiny}, choice["api"]


def chosen_cases(bench: Bench, wanted: list[str]) -> Cases:
    known = {
        f"{section}/{name}": case
        for section, cases_of in SECTIONS.items()
        for name, case in cases_of(bench).items()
    }
    if unknown := set(wanted) - set(known) - set(SECTIONS):
        sys.exit(f"there is no {', '.join(sorted(unknown))}; the cases are {', '.join(known)}")
    in_order = (
        name for each in wanted or SECTIONS for name in known if f"{name}/".startswith(f"{each}/")
    )
    return {name: known[name] for name in in_order}


def measure(bench: Bench, wanted: list[str], out: Path) -> list[str]:
    """Returns the names of the cases that failed."""
    chosen, (about, api) = chosen_cases(bench, wanted), machine(bench)
    earlier: Figures = (
        json.loads(out.read_text()) if out.exists() else {"machine": about, "cases": {}}
    )
    if wanted and earlier["machine"] != about:
        sys.exit(f"{out} is from another machine or version; measure everything, or use --out")
    figures = earlier["cases"] if wanted else {}
    results = {"machine": about, "date": str(datetime.date.today()), "cases": figures}
    for name, case in chosen.items():
        start = time.perf_counter()
        try:
            figures[name] = {"api": api} | case()
        except Exception as error:
            figures[name] = {"error": f"{type(error).__name__}: {error}"}
        print(f"{name}, in {time.perf_counter() - start:.1f} s: {figures[name]}", flush=True)
        out.write_text(json.dumps(results, indent=1) + "\n")
    return [name for name in chosen if "error" in figures[name]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wanted", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--out", type=Path, default="figures.json")
    parser.add_argument("--command", default="target/release/netsiege")
    parser.add_argument("--device", default="gpu")
    parser.add_argument(
        "--files",
        type=Path,
        default=os.environ.get("NETSIEGE_FILES"),
        help="other people's files, without which the case training/acuto is left out",
    )
    parser.add_argument("--tiny", action="store_true", help="only try that the cases work")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.command, args.device, args.files, args.tiny, Path(scratch))
        if failed := measure(bench, args.wanted, args.out):
            sys.exit(f"these failed: {' '.join(failed)}")


if __name__ == "__main__":
    main()
