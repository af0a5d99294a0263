"""The Triton kernels of an MLP's update compute what PyTorch does."""

import copy

import pytest
import torch

import netsiege
from netsiege import train
from netsiege.train import ppo


def test_the_fused_mlp_has_the_networks_scores_and_gradient(with_triton, monkeypatch):
    from netsiege.train import fused_mlp

    monkeypatch.setattr(fused_mlp, "_SHARES", 2)
    network = train.Mlp(netsiege.make_vec(observation="focus:8", device="cpu"), (64, 20)).to(
        with_triton
    )
    network.weights.data += 0.05 * torch.randn_like(network.weights)
    observations = torch.rand(300, 160, device=with_triton)[:, : network.sizes[0]]
    assert fused_mlp.suits(network, observations)
    ours, theirs = fused_mlp.scores(network, observations), network(observations)
    slopes = torch.randn_like(theirs)
    gradients = [torch.autograd.grad(each, network.weights, slopes)[0] for each in (ours, theirs)]
    # The kernels multiply in 16 bits, and a few sums near 0 then fall on the other side of a ReLU.
    assert (ours - theirs).norm() < 2e-3 * theirs.norm()
    for parts in zip(*(each.split(network._lengths) for each in gradients), strict=True):
        assert (parts[0] - parts[1]).norm() < 5e-2 * parts[1].norm()


@pytest.mark.parametrize("agents", [(), (3,)])
def test_the_fused_advantages_are_pytorchs(with_triton, agents):
    from netsiege.train import fused_steps

    with torch.device(with_triton):
        steps = {key: torch.randn(6, 50, *agents) for key in ("values", "next_values")}
        steps |= {
            "rewards": torch.randn(6, 99)[:, :50],
            "episode_lengths": torch.randint(2, (6, 50)),
        }
    both = (each.advantages_of(steps, 0.9, 0.8) for each in (fused_steps, ppo))
    torch.testing.assert_close(*both)


def test_the_fused_step_of_adam_is_pytorchs(with_triton):
    from netsiege.train import fused_steps

    network = train.Mlp(netsiege.make_vec(observation="focus:1", device="cpu"), (8,))
    plain = ppo.Learner(network, train.settings.Settings()).to(with_triton)
    fused, rate = copy.deepcopy(plain), torch.tensor(0.1, device=with_triton)
    # The first gradient is cut short, and the second is not.
    for rows in 3, 1000:
        summed = torch.randn_like(network.weights)
        plain.descend(summed, rows, rate)
        fused_steps.descend(fused, summed, rows, rate)
    torch.testing.assert_close(fused.state_dict(), plain.state_dict(), rtol=1e-4, atol=1e-5)
