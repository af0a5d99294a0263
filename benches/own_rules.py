"""What a user's own rules cost: steps a second beside the same game without them, and the wait from
saving a file to its first step. Each line of output is JSON.

    python benches/own_rules.py --device gpu --nodes 9000 --envs 32768
    taskset -c 0,1 python benches/own_rules.py --device cpu --nodes 1000 --envs 512

Blue plays random actions under `focus:16`, and every step writes its observations.
"""

import argparse
import json
import pathlib
import secrets
import subprocess
import sys
import tempfile
import time

ACTIONS = """
struct Own { wait: u32 }
override patch_steps: u32 = 3;

fn blue_patch(n: u32, me: Node) -> Node {
    return Node(me.compromised, me.seen, true, me.vulnerability, Own(patch_steps));
}
fn may_patch(n: u32, me: Node) -> bool { return me.own.wait == 0; }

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

CASES = {"none": "", "actions": ACTIONS, "each-step": ACTIONS + EACH_STEP}
REWARD = {"mode": 1, "patching": -0.5}


def speed(case: str, file: pathlib.Path, given: argparse.Namespace) -> dict[str, float]:
    """Leaves the timing to `netsiege bench`."""
    file.write_text(CASES[case])
    options = ["--own-rules", str(file)] * (case != "none")
    options += ["--reward", ",".join(f"{a}={b}" for a, b in REWARD.items())] * (case == "each-step")
    options += ["--network", given.network, "--envs", str(given.envs), "--device", given.device]
    options += ["--game-mode", given.game_mode, "--observation", "focus:16"]
    options += ["--output", "device", "--seconds", str(given.seconds), "--json"]
    command = [sys.executable, "-m", "netsiege", "bench", *options]
    report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return {"steps_per_second": report["points"][0]["steps_per_second"]}


def first_step(file: pathlib.Path, given: argparse.Namespace) -> dict[str, float]:
    """The rules hold a random number, so that no cache has their kernel."""
    import numpy as np

    import netsiege

    file.write_text(CASES["each-step"].replace("1000", str(secrets.randbelow(10_000))))
    start = time.perf_counter()
    options = {"observation": "focus:16", "device": given.device, "reward": REWARD}
    env = netsiege.make_vec(given.network, given.game_mode, given.envs, own_rules=file, **options)
    env.reset()
    env.step(np.zeros(given.envs, int))
    return {"seconds": time.perf_counter() - start}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n\n")[0])
    parser.add_argument("cases", nargs="*", default=[*CASES, "first-step"])
    parser.add_argument("--device", default="auto")
    parser.add_argument("--nodes", type=int, default=9000)
    parser.add_argument("--envs", type=int, default=32768)
    parser.add_argument("--game-mode", default="yt-default")
    parser.add_argument("--seconds", type=float, default=1)
    given = parser.parse_args()
    given.network = f"watts-strogatz:nodes={given.nodes},k=4,p=0.1"
    with tempfile.TemporaryDirectory() as folder:
        file = pathlib.Path(folder, "rules.wgsl")
        for case in given.cases:
            found = first_step(file, given) if case == "first-step" else speed(case, file, given)
            print(json.dumps({"case": case, "nodes": given.nodes} | found), flush=True)


if __name__ == "__main__":
    main()
