"""Records one dataset on a Ray cluster."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import ray

from . import _core
from ._data.dataset import Dataset

__all__ = ["record"]

# If the worker is killed, its end of the pipe closes and the recording stops too. The retry resumes it.
_COMMAND = """
import os, sys, threading
from netsiege.__main__ import main
threading.Thread(target=lambda: (os.read(0, 1), os._exit(1)), daemon=True).start()
sys.exit(main())
"""


def _record_part(arguments: list[str]) -> None:
    command = [sys.executable, "-c", _COMMAND, "record", *arguments]
    if ray.get_gpu_ids() and not any(word.startswith("--device") for word in arguments):
        command += ["--device", "cuda:0"]
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, text=True, **pipes) as child:
        assert child.stderr is not None
        errors = child.stderr.read()
        status = child.wait()
    if status < 0 or "another process is recording" in errors:
        raise InterruptedError(errors)
    if status != 0:
        raise RuntimeError(errors)


def record(
    out: str | os.PathLike[str],
    options: Sequence[Any] = (),
    *,
    num_envs: int,
    steps: int,
    parts: int,
    resume: bool = False,
    **task_options: Any,
) -> Dataset:
    """Runs `netsiege record OPTIONS` as `parts` tasks, each with a range of the environments.

    Every node must see `out`, and any files in `options`, at the same path. The data is what one
    machine would record. `task_options` go to Ray, as in `num_gpus=1`.
    """
    if not 1 <= parts <= num_envs:
        raise ValueError("parts must be from 1 to num_envs")
    folder, names = Path(out).absolute(), [f"part-{part:04}" for part in range(parts)]
    index = {
        "format": "netsiege-parts",
        "version": 1,
        "envs": num_envs,
        "steps": steps,
        "parts": names,
    }
    manifest = folder / "manifest.json"
    folder.mkdir(parents=True, exist_ok=True)
    if not any(folder.iterdir()):
        _core.write_output(manifest, json.dumps(index, indent=2).encode())
    elif not (resume and manifest.exists() and json.loads(manifest.read_bytes()) == index):
        raise FileExistsError(f"{folder} is not empty; resume=True finishes the same recording")
    task = ray.remote(_record_part).options(
        **{"max_retries": 8, "retry_exceptions": [InterruptedError]} | task_options
    )
    bounds = pairwise(part * num_envs // parts for part in range(parts + 1))
    tasks = []
    for name, (first, end) in zip(names, bounds, strict=True):
        own = [
            "--out",
            folder / name,
            "--first-env",
            first,
            "--envs",
            end - first,
            "--total-envs",
            num_envs,
            "--steps",
            steps,
        ]
        tasks.append(task.remote([str(word) for word in (*options, *own, "--resume")]))
    ray.get(tasks)
    return Dataset(folder)
