"""PPO in the manner of PureJaxRL: the games and the learner are one compiled JAX program.

    python examples/pure_jax.py --network watts-strogatz:nodes=1000 --envs 4096 --updates 300

`jax.vmap` plays many games, and a second `jax.vmap` around the whole training runs several seeds.
"""

import argparse
from typing import Any

import jax
import jax.numpy as jnp
import optax

import netsiege.jax

HORIZON, MINIBATCHES, HIDDEN, GAMMA, GAE = 32, 8, 64, 0.98, 0.9
#: The network learns values in this unit, which is about the size of a return.
UNIT = 100

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--network", default="default")
parser.add_argument("--envs", type=int, default=256)
parser.add_argument("--updates", type=int, default=100)
parser.add_argument("--seeds", type=int, default=2)
args = parser.parse_args()

env = netsiege.jax.make(args.network, observation="focus:8")
optimiser = optax.chain(optax.clip_by_global_norm(0.5), optax.adam(3e-3))


def network(layers: list, observation: jax.Array) -> tuple[jax.Array, jax.Array]:
    """The logarithm of each action's chance, and the value."""
    features = observation
    for weight, bias in layers[:-1]:
        features = jax.nn.relu(features @ weight + bias)
    scores = features @ layers[-1][0] + layers[-1][1]
    return jax.nn.log_softmax(scores[..., 1:]), scores[..., 0]


def chosen(log_probs: jax.Array, action: jax.Array) -> jax.Array:
    return jnp.take_along_axis(log_probs, action[:, None], 1)[:, 0]


def loss(layers: list, batch: tuple) -> jax.Array:
    observation, action, old_log_prob, advantage, target = batch
    log_probs, value = network(layers, observation)
    ratio = jnp.exp(chosen(log_probs, action) - old_log_prob)
    gain = jnp.minimum(ratio * advantage, ratio.clip(0.8, 1.2) * advantage)
    entropy = -(jnp.exp(log_probs) * log_probs).sum(1)
    return (0.5 * (value - target) ** 2 - gain - 0.01 * entropy).mean()


def learn(learner: tuple, batch: tuple) -> tuple[tuple, None]:
    layers, moments = learner
    change, moments = optimiser.update(jax.grad(loss)(layers, batch), moments)
    return (optax.apply_updates(layers, change), moments), None


def look_back(later: tuple, now: tuple) -> tuple[tuple, jax.Array]:
    (next_advantage, next_value), (value, reward, done) = later, now
    advantage = reward / UNIT + GAMMA * ~done * (next_value + GAE * next_advantage) - value
    return (advantage, value), advantage


def update(carried: tuple, key: jax.Array) -> tuple[tuple, jax.Array]:
    """Plays a rollout and learns from it. Also gives the mean reward of its steps."""
    learner, games = carried

    def play(games: tuple, key: jax.Array) -> tuple[tuple, tuple]:
        observation, state = games
        log_probs, value = network(learner[0], observation)
        action = jax.random.categorical(key, log_probs)
        step = jax.vmap(env.step, (None, 0, 0, None))
        *games, reward, done, _ = step(key, state, action, env.default_params)  # type: ignore[assignment]
        return tuple(games), (observation, action, chosen(log_probs, action), value, reward, done)

    games, (*played, value, reward, done) = jax.lax.scan(
        play, games, jax.random.split(key, HORIZON)
    )
    last = jnp.zeros(args.envs), network(learner[0], games[0])[1]
    _, advantage = jax.lax.scan(look_back, last, (value, reward, done), reverse=True)
    samples = *played, (advantage - advantage.mean()) / (advantage.std() + 1e-8), advantage + value
    batches = tuple(array.reshape(MINIBATCHES, -1, *array.shape[2:]) for array in samples)
    return (jax.lax.scan(learn, learner, batches)[0], games), reward.mean()


def train(key: jax.Array) -> Any:
    for_games, for_updates, *for_layers = jax.random.split(key, 5)
    games = jax.vmap(env.reset)(jax.random.split(for_games, args.envs))
    sizes = games[0].shape[1], HIDDEN, HIDDEN, 1 + env.num_actions
    layers = [
        (jax.random.normal(key, (inputs, outputs)) * gain / inputs**0.5, jnp.zeros(outputs))
        for key, inputs, outputs, gain in zip(
            for_layers, sizes[:-1], sizes[1:], (1.4, 1.4, 0.01), strict=True
        )
    ]
    start = (layers, optimiser.init(layers)), games
    return jax.lax.scan(update, start, jax.random.split(for_updates, args.updates))[1]


curves = jax.jit(jax.vmap(train))(jax.random.split(jax.random.key(0), args.seeds))
quarter = max(1, args.updates // 4)
for number, curve in enumerate(curves):
    first, last = curve[:quarter].mean(), curve[-quarter:].mean()
    print(f"seed {number}: the mean reward of a step went from {first:.3f} to {last:.3f}")
