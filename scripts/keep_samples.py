"""Writes this version's samples of the stored formats, which every later release must open.

They go to `tests/samples/release-VERSION`. A sample that is there already is never written again.
"""

import base64
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import netsiege
from netsiege import train

ROOT = Path(__file__).resolve().parents[1]
#: The step of a game's dataset before which its checkpoint is taken.
CHECKPOINT_STEP = 7
TRAINER = "--device cpu --steps 64 --envs 4 --horizon 8 --minibatches 2 --hidden 4 --width 8 --json"
SHORT = {"game_rules.max_steps": 10}
ISOLATION = {"blue.action_set": {"isolate_node": True, "reconnect_node": True}}
FLOWS = """id.orig_h,id.resp_h,conn_state
203.0.113.7,10.0.1.10,SF
10.0.1.10,10.0.1.11,SF
10.0.1.11,10.0.2.20,SF
10.0.2.20,10.0.2.21,SF
10.0.2.20,10.0.2.22,SF
10.0.1.10,10.0.2.21,REJ
"""
PRINTED = {
    "bench.json": "bench --nodes 18 --envs 4 --steps 2 --actions-per-step 2",
    "assessment.json": "assess --network ring:nodes=5 --entry 0 --high-value 2 --policy idle "
    "--observation packed --what-if 'harden 1' --changes 0 --episodes 32",
}


def command(line: str) -> dict[str, Any]:
    words = [sys.executable, "-m", "netsiege", *shlex.split(line), "--json"]
    return dict(json.loads(subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout))


def write_json(path: str | Path, document: Any) -> None:
    Path(path).write_text(json.dumps(document, indent=2) + "\n")


def flow_log() -> dict[str, str]:
    """A config's network, as it is stored when it has no file."""
    Path("flows.csv").write_text(FLOWS)
    command("network flows.csv --inside 10.0.0.0/8 --out stored.safetensors")
    return {"stored": base64.b64encode(Path("stored.safetensors").read_bytes()).decode()}


def games() -> dict[str, tuple[dict[str, Any], str]]:
    """Each game's config and the trainer's options. None names a file, so no sample has a path."""
    rules = (ROOT / "examples/rules/ransomware.wgsl").read_text()
    approach = {"random": False, "approach_high_value_nodes": {"use": True}}
    return {
        "own-rules": (
            {
                "network": "enterprise:nodes=14",
                "action_masks": True,
                "own_rules": {"name": "ransomware.wgsl", "text": rules},
                "overrides": SHORT | {"red.target_mechanism": approach, "own.fuse_steps": 2},
                "reward": {"encrypted": -1, "compromised": -1e-6},
                "observation": "focus:3",
            },
            "--architecture nodes",
        ),
        "flow-log": (
            {
                "network": flow_log(),
                "overrides": SHORT | {"red.agent_attack.skill.value": "0.2..0.9"},
                "defenders": 2,
                "observation": "packed",
            },
            "",
        ),
        "self-play": (
            {
                "network": "gnp:nodes=8..10,p=0.4,count=3,shuffle=true,split=train",
                "overrides": SHORT | ISOLATION,
                "observation": "focus:2",
            },
            "--self-play",
        ),
        "ranked": (
            {
                "task": "outbreak-100-v1",
                "network": "enterprise:nodes=24",
                "overrides": SHORT,
                "observation": "ranked:4",
                "actions_per_step": 2,
            },
            "",
        ),
    }


def write_game(config: dict[str, Any], options: str) -> None:
    """Trains a policy in the game and records its play, in the current folder."""
    write_json("config.json", config | {"seed": 3})
    trained = train.main(f"{TRAINER} {options} --config config.json --logdir curves".split())
    shutil.rmtree("curves")
    red = netsiege.Policy.load(trained["rival"]) if "rival" in trained else None
    env = netsiege.make_vec(
        config="config.json", red=red, num_envs=2, autoreset_mode="same_step", device="cpu"
    )
    write_json("config.json", env.config)
    run = "run --device cpu --envs 8 --steps 30 --config config.json"
    played = command(f"{run} --policy valid --policy blue.safetensors")["policies"]
    write_json("checksums.json", {each["policy"]: each["checksum"] for each in played})

    if "own_rules" in config:
        env.cut_edges([[[0, 2]], [[-1, -1]]])
    data = netsiege.record(env, "blue.safetensors", "dataset", steps=14, seed=3)
    env.reset(seed=3)
    for actions in data["actions"][:CHECKPOINT_STEP]:
        env.step(actions)
    env.snapshot().save("checkpoint.safetensors")


def main() -> None:
    release = ROOT / f"tests/samples/release-{netsiege.__version__}"
    release.mkdir(exist_ok=True)
    for name, line in PRINTED.items():
        if not (release / name).exists():
            write_json(release / name, command(f"{line} --device cpu"))
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name, (config, options) in games().items():
            if not (release / name).exists():
                Path(scratch, name).mkdir()
                os.chdir(Path(scratch, name))
                write_game(config, options)
                shutil.copytree(".", release / name)
        os.chdir(ROOT)


if __name__ == "__main__":
    main()
