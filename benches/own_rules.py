"""What a user's own rules cost, beside the same game without them. Blue plays random actions."""

import dataclasses
import os
import secrets
import sys
import time
from functools import partial
from pathlib import Path

from bench import Bench, Cases, Figures, json_lines
from race import batch_sizes, best_batch

ACTIONS = """
struct Own { wait: u32 }
override patch_steps: u32 = 3;

fn may_patch(n: u32, me: Node) -> bool { return me.own.wait == 0; }
fn blue_patch(n: u32, me: Node) -> Node {
    return Node(me.compromised, me.seen, me.isolated, me.vulnerability, Own(patch_steps));
}
fn blue_deep_scan(n: u32, me: Node) -> Node {
    return Node(me.compromised, me.compromised, me.isolated, me.vulnerability, me.own);
}
fn attack_chance(source: u32, victim: u32, millionths: u32) -> u32 {
    return select(millionths, millionths / 2, node(source).own.wait + node(victim).own.wait > 0);
}
"""

EACH_STEP = """
fn each_step(n: u32, me: Node) -> Node {
    if me.own.wait == 1 { return Node(false, false, false, 1000, Own(0)); }
    return Node(me.compromised, me.seen, me.isolated, me.vulnerability, Own(max(me.own.wait, 1) - 1));
}
fn term_patching(n: u32, me: Node) -> i32 { return i32(me.own.wait > 0); }
"""


#: Every node ages in every step, so the engine can pass none by.
NO_REST = ACTIONS.replace("wait: u32", "wait: u32, age: u32").replace(
    "Own(patch_steps)", "Own(patch_steps, 0)"
) + EACH_STEP.replace("Own(0)", "Own(0, 0)").replace("- 1)", "- 1, (me.own.age + 1) % 256)")


def game(bench: Bench, nodes: int, text: str) -> list[str]:
    options = [f"--network={bench.small_world(nodes)}", "--game-mode=yt-default"]
    file = bench.folder() / "rules.wgsl"
    file.write_text(text)
    options += ["--observation=focus:16", *[f"--own-rules={file}"] * bool(text)]
    return options + ["--reward=mode=1,patching=-0.5"] * ("term_" in text)


def speed(bench: Bench, text: str, envs: int = 32768) -> Figures:
    length = "--envs", bench.size(envs), "--steps", bench.size(1024, 32)
    run = bench.median_run(*game(bench, 9000, text), *length)
    return {"envs": run["envs"], "steps_per_second": run["steps_per_second"]}


def pinned() -> list[str]:
    """What to put before a command, to keep it to two of the cores that this process may use."""
    return ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))]


def on_two_cores(bench: Bench, text: str) -> Figures:
    """The twin is given its actions, as in `race.on_the_cpu`."""
    twin = dataclasses.replace(bench, command=" ".join([*pinned(), bench.command]), device="cpu")
    nodes = bench.size(1000, 100)
    sizes = batch_sizes(bench, nodes, [16, 18, 20])
    return best_batch(twin, sizes, *game(bench, nodes, text), "--output=host") | {"api": None}


def against_jax(bench: Bench) -> Figures:
    nodes = bench.size(1000, 100)
    baseline = [*pinned(), sys.executable, Path(__file__).with_name("jax_default_game.py")]
    sizes = (f"{nodes}:{envs}" for envs in batch_sizes(bench, nodes, [14, 16, 18]))
    runs = json_lines([*baseline, *sizes], JAX_PLATFORMS="cpu")
    best = max(runs, key=lambda run: run["steps_per_second"])
    return on_two_cores(bench, ACTIONS + EACH_STEP) | {"jax": best}


def first_step(bench: Bench, device: str) -> Figures:
    """The whole command, with nothing compiled beforehand. No earlier run has had these rules."""
    text = ACTIONS + EACH_STEP.replace("1000", str(secrets.randbelow(10_000)))
    options, caches = game(bench, 9000, text), bench.empty_caches()
    start = time.perf_counter()
    bench.netsiege("run", *options, "--envs=64", "--steps=1", "--device", device, **caches)
    return {"seconds": time.perf_counter() - start} | ({"api": None} if device == "cpu" else {})


def costs(bench: Bench) -> Cases:
    return {
        "none": partial(speed, bench, ""),
        "actions": partial(speed, bench, ACTIONS),
        "each-step": partial(speed, bench, ACTIONS + EACH_STEP),
        "no-rest": partial(speed, bench, NO_REST, 8192),
        "two-cores": partial(against_jax, bench),
        "two-cores-no-rest": partial(on_two_cores, bench, NO_REST),
        "first-step": partial(first_step, bench, bench.device),
        "first-step-cpu": partial(first_step, bench, "cpu"),
    }
