"""What every section of `measure.py` is given: the command, the device and the sizes."""

import dataclasses
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Figures = dict[str, Any]
Cases = dict[str, Callable[[], Figures]]

#: No case needs this long, so one that hangs costs no more.
SECONDS_A_PROCESS = 120


def json_lines(words: list[Any], **environment: str) -> list[Figures]:
    """Runs a program that prints JSON, one object a line or one in all."""
    ran = subprocess.run(
        [str(word) for word in words],
        capture_output=True,
        text=True,
        env=os.environ | environment,
        timeout=SECONDS_A_PROCESS,
    )
    if ran.returncode:
        raise RuntimeError(f"status {ran.returncode}: {ran.stderr.strip()[-1000:]}")
    return [json.loads(line) for line in ran.stdout.splitlines()]


def script(name: str, *words: Any, **environment: str) -> list[Figures]:
    """Runs another file of this folder, in a process of its own."""
    return json_lines([sys.executable, Path(__file__).with_name(name), *words], **environment)


def median_speed(run: Callable[[], Any], envs: int, steps: int) -> Figures:
    """The median of three runs, after one that warms up."""

    def timed() -> float:
        start = time.perf_counter()
        run()
        return envs * steps / (time.perf_counter() - start)

    _warm_up, *runs = (timed() for _ in range(4))
    return {"envs": envs, "steps_per_second": statistics.median(runs)}


@dataclasses.dataclass
class Bench:
    command: str
    device: str
    #: Other people's networks and game modes, at any depth.
    files: Path | None
    #: Whether every size is cut down, so that a run only shows that the cases work.
    tiny: bool
    scratch: Path

    def size(self, full: int, tiny: int = 4) -> int:
        return min(full, tiny) if self.tiny else full

    def small_world(self, nodes: int, more: str = "") -> str:
        return f"watts-strogatz:nodes={self.size(nodes, 100)},k=4,p=0.1,seed=1{more}"

    def netsiege(self, subcommand: str, *options: Any, **environment: str) -> Figures:
        device = [] if "--device" in options else ["--device", self.device]
        words = [*shlex.split(self.command), subcommand, "--json", *device, *options]
        return json_lines(words, **environment)[0]

    def median_run(self, *options: Any, **environment: str) -> Figures:
        """The middle one of three runs of `netsiege run`, by speed."""
        runs = [self.netsiege("run", *options, **environment) for _ in range(self.size(3, 1))]
        return sorted(runs, key=lambda run: run["steps_per_second"])[len(runs) // 2]

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def empty_caches(self) -> dict[str, str]:
        """The environment of a process that finds nothing compiled, as a first run does."""
        caches = "TRITON_CACHE_DIR", "CUDA_CACHE_PATH", "__GL_SHADER_DISK_CACHE_PATH"
        return {name: str(self.folder()) for name in (*caches, "XDG_CACHE_HOME")}

    def jax_platform(self) -> dict[str, str]:
        return {"JAX_PLATFORMS": "cpu" if self.device == "cpu" else "cuda"}
