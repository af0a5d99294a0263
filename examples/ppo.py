"""Trains a defender with PPO, then compares it with the built-in policies on a fresh seed.

    python examples/ppo.py --network watts-strogatz:nodes=9000 --seconds 60
    torchrun --standalone --nproc-per-node 4 examples/ppo.py
    tensorboard --logdir runs

With an NVIDIA GPU, nothing but the logged numbers passes through the host.
"""

import argparse
import json
import math
import os
import time
from collections.abc import Callable
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

import netsiege

FEATURES = len(netsiege.NODE_FEATURES)
BASELINES = ["random", "constant:{scan}", "clean"]


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add: Callable = parser.add_argument
    add("--network", default="default")
    add("--game-mode", default="default")
    add("--rules", default="yt2")
    add("--entry", help="node names, separated by commas")
    add("--observation", default="focus:32")
    add(
        "--policy",
        choices=["nodes", "mlp"],
        default="nodes",
        help="nodes shares weights between nodes",
    )
    add("--device", default="auto")
    add("--envs", type=int, help="for each rank; 8192 on a GPU, else 128")
    add("--horizon", type=int, default=32, help="steps between updates")
    add("--seconds", type=float, default=60)
    add("--steps", type=float, default=math.inf, help="stop sooner, after this many in all")
    add("--gamma", type=float, default=0.98)
    add("--gae", type=float, default=0.9)
    add("--learning-rate", type=float, default=3e-3)
    add("--entropy", type=float, default=0.01)
    add("--epochs", type=int, default=1)
    add("--minibatches", type=int, default=8)
    add("--seed", type=int, default=1)
    add("--logdir", default=time.strftime("runs/%Y%m%d-%H%M%S"))
    return parser.parse_args()


class Mlp(nn.Module):
    def __init__(self, env: netsiege.VectorEnv, hidden: int = 256) -> None:
        super().__init__()
        size = math.prod(env.single_observation_space.shape or ())
        self.body = nn.Sequential(
            nn.Linear(size, hidden), nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU()
        )
        self.head = nn.Linear(hidden, 1 + env.action_masks().shape[1])

    def forward(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        scale = 255 if observation.dtype == torch.uint8 else 1
        out = self.head(self.body(observation.flatten(1) / scale))
        return out[:, 1:], out[:, 0]


class NodeShared(nn.Module):
    """One small network scores the actions of every node, so its size is that of no graph."""

    def __init__(self, env: netsiege.VectorEnv, focus: bool, hidden: int = 48) -> None:
        super().__init__()
        self.summary = len(netsiege.SUMMARY_FEATURES) if focus else 0
        nodes = (math.prod(env.single_observation_space.shape or ()) - self.summary) // FEATURES
        kinds = env.action_numbers.items()
        on_edges = None if focus else netsiege.ActionKind.PLACE_DECOY
        each = sum(stride > 0 and kind != on_edges for kind, (_, stride, _) in kinds)
        self.encode = nn.Sequential(nn.Linear(FEATURES, hidden), nn.ReLU())
        self.pool = nn.Sequential(
            nn.Linear(self.summary + 2 * hidden, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU()
        )
        self.own, self.context = nn.Linear(hidden, hidden), nn.Linear(128, hidden)
        self.on_nodes = nn.Linear(hidden, each)
        # The value, and the actions that come before the nodes': decoys on edges, scan and nothing.
        self.head = nn.Linear(128, 1 + env.action_masks().shape[1] - nodes * each)

    def forward(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        summary, nodes = observation.flatten(1).tensor_split([self.summary], 1)
        nodes = self.encode(nodes.unflatten(1, (-1, FEATURES)))
        pooled = self.pool(torch.cat([summary, nodes.mean(1), nodes.amax(1)], 1))
        on_nodes = self.on_nodes((self.own(nodes) + self.context(pooled)[:, None]).relu())
        out = self.head(pooled)
        return torch.cat([out[:, 1:], on_nodes.flatten(1)], 1), out[:, 0]


def assess(model: nn.Module, observation: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """The log-probability of each action, and the value."""
    with torch.autocast("cuda", torch.bfloat16, enabled=observation.is_cuda):
        logits, value = model(observation)
    return logits.float().masked_fill(~mask, -1e9).log_softmax(1), value.float()


def sample(log_chances: Tensor) -> Tensor:
    return (log_chances - torch.empty_like(log_chances).exponential_().log()).argmax(1)


def averaged(tensor: Tensor) -> Tensor:
    if dist.is_initialized():
        dist.all_reduce(tensor)
        tensor /= dist.get_world_size()
    return tensor


@torch.no_grad()
def collect(
    env: Any, model: nn.Module, seen: list[Tensor], scale: Tensor, args: Any
) -> tuple[list[Tensor], Tensor]:
    """Plays on from `seen`. Returns the samples, and the count, return and length of ended episodes."""
    steps = []
    for _ in range(args.horizon):
        log_chances, value = assess(model, *seen)
        action = sample(log_chances)
        observation, reward, _, _, info = env.step(action)
        episode = info["episode"]["r"], info["episode"]["l"]
        steps.append(
            (*seen, action, log_chances.gather(1, action[:, None])[:, 0], value, reward, *episode)
        )
        seen[:] = observation, info["action_mask"]
    *samples, value, reward, returns, lengths = map(torch.stack, zip(*steps, strict=True))
    # Running out of steps is a real end of this game, with its own reward, so nothing is bootstrapped.
    value = torch.cat([value, assess(model, *seen)[1][None]]) * scale
    discount = args.gamma * (lengths == 0)
    advantage = reward + discount * value[1:] - value[:-1]
    for t in reversed(range(args.horizon - 1)):
        advantage[t].addcmul_(discount[t], advantage[t + 1], value=args.gae)
    ended = torch.stack([(lengths > 0).sum(), returns.sum(), lengths.sum(), reward.mean()])
    return [each.flatten(0, 1) for each in (*samples, advantage, advantage + value[:-1])], averaged(
        ended
    )


def update(
    model: nn.Module, optimiser: Any, samples: list[Tensor], scale: Tensor, bonus: float, args: Any
) -> Tensor:
    """Improves the model, and returns its entropy."""
    size, device = len(samples[0]), samples[0].device
    orders = [
        torch.randperm(size, device=device).chunk(args.minibatches) for _ in range(args.epochs)
    ]
    for chosen in (chosen for order in orders for chosen in order):
        observation, mask, action, old, advantage, target = (each[chosen] for each in samples)
        log_chances, value = assess(model, observation, mask)
        ratio = (log_chances.gather(1, action[:, None])[:, 0] - old).exp()
        advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        gain = torch.minimum(ratio * advantage, ratio.clamp(0.8, 1.2) * advantage).mean()
        entropy = -(log_chances.exp() * log_chances).sum(1).mean()
        optimiser.zero_grad()
        (0.5 * (value - target / scale).square().mean() - gain - bonus * entropy).backward()
        if dist.is_initialized():
            gradients = [weights.grad for weights in model.parameters()]
            flat = averaged(torch.cat([gradient.flatten() for gradient in gradients]))
            for gradient, part in zip(
                gradients, flat.split([g.numel() for g in gradients]), strict=True
            ):
                gradient.copy_(part.view_as(gradient))
        nn.utils.clip_grad_norm_(model.parameters(), 0.5)
        optimiser.step()
    return entropy.detach()


def train(env: Any, model: nn.Module, args: Any, rank: int, ranks: int) -> dict[str, float]:
    observation, info = env.reset(seed=args.seed)
    seen, scale = [observation, info["action_mask"]], torch.ones((), device=observation.device)
    optimiser = torch.optim.Adam(model.parameters(), eps=1e-5, fused=observation.is_cuda)
    writer = SummaryWriter(args.logdir) if rank == 0 else None
    start, steps, done = time.perf_counter(), 0, 0.0
    with tqdm(
        total=100, disable=rank > 0, mininterval=1, bar_format="{l_bar}{bar:30}| {elapsed}{postfix}"
    ) as bar:
        while done < 1:
            optimiser.param_groups[0]["lr"] = args.learning_rate * (1 - done)
            samples, ended = collect(env, model, seen, scale, args)
            # Values are learned in units of their own size, which differs widely between games.
            scale.lerp_(averaged(samples[-1].square().mean()).sqrt() + 1e-3, 0.02 if steps else 1.0)
            entropy = update(model, optimiser, samples, scale, args.entropy * (1 - done), args)
            steps += len(samples[0]) * ranks
            episodes, returns, lengths, reward = ended.tolist()
            seconds = time.perf_counter() - start
            # Every rank must stop after the same update.
            done = averaged(
                scale.new_tensor(max(seconds / args.seconds, steps / args.steps))
            ).item()
            logged = {
                "reward": reward,
                "entropy": entropy.item(),
                "steps_per_second": steps / seconds,
            }
            if episodes:
                logged |= {"return": returns / episodes, "length": lengths / episodes}
            for name, number in logged.items() if writer else ():
                writer.add_scalar(name, number, steps)  # type: ignore[union-attr]
            bar.set_postfix(logged, refresh=False)
            bar.update(min(100, int(100 * done)) - bar.n)
    if writer:
        writer.close()
    return {"steps": steps, "seconds": seconds, "steps_per_second": steps / seconds}


@torch.no_grad()
def evaluate(env: Any, model: nn.Module, seed: int) -> dict[str, list[float]]:
    """The mean return of one episode in each environment, and its 95% interval, for each policy."""
    observation, info = env.reset(seed=seed)
    returns, playing = (
        torch.zeros(env.num_envs, device=observation.device),
        observation.new_ones(env.num_envs).bool(),
    )
    while playing.any():
        observation, reward, _, _, info = env.step(
            sample(assess(model, observation, info["action_mask"])[0])
        )
        returns += reward * playing
        playing &= ~info["_episode"]
    results = {
        "ppo": [returns.mean().item(), 1.96 * returns.std().item() / math.sqrt(env.num_envs)]
    }
    scan = env.action_numbers.get(netsiege.ActionKind.SCAN, [0])[0]
    for policy in (policy.format(scan=scan) for policy in BASELINES):
        statistics = env.evaluate(policy, seed=seed)
        results[policy] = [statistics["mean_return"], statistics["return_interval"]]
    return results


def main() -> None:
    args = parse_args()
    rank, ranks = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    has_gpu = torch.cuda.is_available() and args.device != "cpu"
    if "RANK" in os.environ:
        if has_gpu:
            args.device = f"cuda:{os.environ['LOCAL_RANK']}"
            torch.cuda.set_device(args.device)
        dist.init_process_group("nccl" if has_gpu else "gloo")
    focus = args.observation.startswith("focus")
    if args.policy == "nodes" and not focus and args.observation != "nodes":
        raise SystemExit("--policy nodes needs --observation focus:K or nodes")
    envs = args.envs or (8192 if has_gpu else 128)
    options = {
        name: getattr(args, name) for name in ("rules", "entry", "observation", "device", "seed")
    }
    options |= {"output": "torch", "autoreset_mode": "same_step", "action_masks": True}
    env = netsiege.make_vec(args.network, args.game_mode, envs, first_env=rank * envs, **options)
    env.pin_thread()
    torch.manual_seed(args.seed + rank)
    model = Mlp(env) if args.policy == "mlp" else NodeShared(env, focus)
    model.to(env.action_masks().device)
    for weights in model.parameters() if dist.is_initialized() else ():
        dist.broadcast(weights.data, 0)

    report: dict[str, Any] = {"device": env.device_name, "path": env.path, "ranks": ranks}
    report |= train(env, model, args, rank, ranks)
    os.makedirs(args.logdir, exist_ok=True)
    torch.save(model.state_dict(), f"{args.logdir}/model-{rank}.pt")
    if dist.is_initialized():
        dist.destroy_process_group()
    if rank == 0:
        report["returns"] = evaluate(env, model, args.seed + 1000)
        for policy, (mean, interval) in report["returns"].items():
            tqdm.write(f"{policy:12}{mean:10.1f} ± {interval:.1f}")
        print(json.dumps(report))
    env.close()


if __name__ == "__main__":
    main()
