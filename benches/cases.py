"""Other graphs, pools, slow game modes, layouts and agents, and the time that a game takes to start."""

import time
from functools import partial

from bench import Bench, Cases, Figures, script

STEPS = 1024
TARGET = [
    "red.target_mechanism.random=false",
    "red.target_mechanism.target_specific_node.use=true",
    "red.target_mechanism.target_specific_node.target=77",
    "red.target_mechanism.target_specific_node.always_choose_shortest_distance=true",
    "blue.action_set.isolate_node=true",
    "blue.action_set.reconnect_node=true",
    "placement.high_value.furthest=true",
]
# The slowest mode found. Every 50 steps it searches from 16 new entry nodes, decoys and isolation
# keep moving distances, and red often attacks every safe node.
WORST = [
    *TARGET,
    "placement.entry.random=true",
    "placement.entry.count=16",
    "on_reset.choose_new_entry_nodes=true",
    "on_reset.randomise_vulnerabilities=true",
    "game_rules.max_steps=50",
    "game_rules.blue_loss_condition.high_value_node_lost=false",
    "blue.action_set.deceptive_nodes.use=true",
    "blue.action_set.deceptive_nodes.max_number=16",
    "red.action_set.spread.use=true",
    "red.action_set.spread.likelihood=1",
    "red.action_set.spread.chance=0.5",
    "red.action_set.random_infect.use=true",
    "red.action_set.random_infect.likelihood=3",
    "red.action_set.random_infect.chance=0.02",
    "red.natural_spreading.chance.to_connected_node=0.02",
    "red.natural_spreading.chance.to_unconnected_node=0.02",
    "red.target_mechanism.target_specific_node.always_choose_shortest_distance=false",
    "placement.entry.central=true",
    "placement.high_value.count=16",
]
ALARMS = "seen", "attacked"
REWARD = "mode=1,compromised=-0.001,taken=-0.1,cleaned=0.5,value_lost=-0.001"
VARYING = [
    "red.agent_attack.skill.value=0.4..0.6",
    "red.natural_spreading.chance.to_connected_node=0.04..0.06",
    "blue.intrusion_discovery_chance.immediate.standard_node=0.4..0.6",
    "game_rules.max_steps=900..1100",
]


def settings(changes: list[str]) -> list[str]:
    return [f"--set={change}" for change in changes]


def options_of_games(bench: Bench) -> dict[str, list[str]]:
    def on(network: str, envs: int, mode: str = "yt-default") -> list[str]:
        return [f"--network={network}", f"--envs={bench.size(envs)}", f"--game-mode={mode}"]

    small_world, nodes = bench.small_world, bench.size(9000, 100)
    large, fewer = on(small_world(9000), 32768), on(small_world(9000), 16384)
    return {
        "plain": large,
        "bits": [*large, "--observation=bits"],
        "focus": [*large, "--observation=focus:32"],
        "focus-default": [*on(small_world(9000), 32768, "default"), "--observation=focus:32"],
        "red": [*large, "--red=valid", "--policy=valid", "--observation=focus:16"],
        "defenders": [*large, "--defenders=8", "--observation=focus:8"],
        "alarms": large + settings([f"blue.false_alarm.{kind}=0.001" for kind in ALARMS]),
        "reward": [*large, f"--reward={REWARD}"],
        "varying": large + settings(VARYING),
        "target": fewer + settings(TARGET),
        "worst": fewer + settings(WORST),
        "hubs": on(f"barabasi-albert:nodes={nodes},m=2,seed=1", 32768),
        "pool": on(small_world(1000, f",count={bench.size(1000)}"), 65536),
        "fused": [*on(small_world(18), 2**18), "--rollout=32"],
        "large": on(small_world(100_000), 2048),
    }


def games(bench: Bench) -> Cases:
    """Each figure is a single run."""

    def speed(options: list[str], steps: int, **environment: str) -> Figures:
        run = bench.netsiege("run", *options, "--steps", bench.size(steps, 32), **environment)
        return {"envs": run["envs"], "steps_per_second": run["steps_per_second"]}

    def on_both(options: list[str], steps: int = STEPS) -> Figures:
        return speed(options, steps) | {"wgpu": speed([*options, "--api=wgpu"], steps)}

    options = options_of_games(bench)
    return {name: partial(on_both, each) for name, each in options.items()} | {
        # Fewer steps would be over in a few milliseconds.
        "fused": partial(on_both, options["fused"], 8 * STEPS),
        "plain-kernel": lambda: (
            speed(options["plain"], STEPS, NETSIEGE_KERNEL="plain") | {"api": "wgpu"}
        ),
    }


def apis(bench: Bench) -> Cases:
    def speeds(nodes: int, observation: str, envs: int) -> Figures:
        game = "--network", bench.small_world(nodes), "--game-mode=yt-default", "--output=device"
        length = "--envs", bench.size(envs), "--steps", bench.size(1200, 40), "--seconds=3600"

        def speed(api: str) -> Figures:
            options = *game, *length, "--observation", observation, "--api", api
            point = bench.netsiege("bench", *options)["points"][0]
            return {"envs": point["envs"], "steps_per_second": point["steps_per_second"]}

        return speed("auto") | {"wgpu": speed("wgpu")}

    return {
        f"{nodes}-{observation}": partial(speeds, nodes, observation, envs)
        for nodes, envs in ((1000, 4096), (9000, 65536))
        for observation in ("packed", "focus:32")
    }


def tasks(bench: Bench) -> Cases:
    def speeds(task: str, envs: int) -> Figures:
        game = "--task", task, "--split=test", "--envs", envs, "--steps", bench.size(200)
        runs = {name: bench.median_run(*game, "--policy", name) for name in ("valid", "contain")}
        kept = {name: {"steps_per_second": run["steps_per_second"]} for name, run in runs.items()}
        return {"envs": envs, **kept}

    def of_jax(task: str) -> Figures:
        batches = (bench.size(envs, 24) for envs in (6144, 12288))
        runs = script("jax_outbreak.py", task, "--envs", *batches, **bench.jax_platform())
        return max(runs, key=lambda run: run["steps_per_second"])

    batches = [("100", 65536), ("1k", 32768), ("1k", 131072), ("9k", 8192), ("9k", 32768)]
    return {
        f"outbreak-{size}-v1:{envs}": partial(speeds, f"outbreak-{size}-v1", bench.size(envs))
        for size, envs in batches
    } | {"jax": partial(of_jax, "outbreak-9k-v1")}


def start_up(bench: Bench) -> Cases:
    def first_and_second(options: list[str]) -> Figures:
        caches, figures = bench.empty_caches(), {}
        for name in "first_seconds", "later_seconds":
            start = time.perf_counter()
            bench.netsiege("run", *options, "--envs=64", "--steps=1", **caches)
            figures[name] = time.perf_counter() - start
        return figures

    network = f"--network={bench.small_world(9000)}"
    return {
        "default": partial(first_and_second, [network]),
        "worst": partial(first_and_second, [network, "--game-mode=yt-default", *settings(WORST)]),
    }
