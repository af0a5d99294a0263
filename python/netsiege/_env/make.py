"""The ways to get a vector environment: build a batch, or attach to a server's."""

import inspect
import sys
import warnings
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any, TypeVar

from gymnasium.vector import AutoresetMode

from .. import _core
from .._arrays import framework
from . import game, inputs
from .arguments import whole
from .games import Conventions, Games, Unopened
from .multi import MultiEnv
from .vector import VectorEnv

Built = TypeVar("Built", bound=VectorEnv)


def step_limit(steps: int | None) -> int:
    """The engine's form, in which 0 is no limit. Gymnasium also writes that as -1."""
    return 0 if steps in (None, -1) else whole("max_episode_steps", steps, 1, bits=32)


def make_vec(
    network: Any = None,
    game_mode: Any = None,
    num_envs: int = 1,
    *,
    config: Any = None,
    task: str | None = None,
    split: str | None = None,
    side: str | None = None,
    red: Any = None,
    blue: Any = None,
    defenders: int | str | None = None,
    zones: str | None = None,
    actions_per_step: int | None = None,
    reward: Mapping[str, float] | None = None,
    observation: str | None = None,
    opponent_observation: str | None = None,
    red_view: str | None = None,
    flatten: bool = False,
    autoreset_mode: str | AutoresetMode = "next_step",
    terminate_on_win: bool = True,
    max_episode_steps: int | None = None,
    output: str = "numpy",
    device: Any = "auto",
    api: str = "auto",
    seed: int | None = None,
    rules: str | None = None,
    own_rules: Any = None,
    overrides: Mapping[str, Any] | None = None,
    entry: Any = None,
    high_value: Any = None,
    directed: bool | None = None,
    node_table: inputs.Path | None = None,
    columns: Any = None,
    inside: Any = None,
    flows: str | None = None,
    pool: str | None = None,
    first_env: int | None = None,
    action_masks: bool | None = None,
    action_format: str = "index",
    reward_terms: bool = False,
    episode_statistics: bool = True,
    copy: bool = True,
    render_mode: str | None = None,
) -> VectorEnv:
    """Builds a batch of games in which you defend a network as *blue*, or attack it as *red*.

    A keyword of the game that is left at `None` has the value in `config`, or else its default.

    Args:
        network: The network to defend: a file, a generator such as `"ring:nodes=50"`, a networkx
            graph, an adjacency matrix, a DataFrame of edges, or a PyTorch Geometric `Data`. A list
            of these is a *pool*, shared out among the games. The default has 18 nodes.
        game_mode: What each side may do, what blue sees and how it is rewarded: `"default"`,
            `"yt-default"`, `"low-skill-red"`, `"dcbo"`, a file, or a dictionary of settings.
        num_envs: The number of games that are played side by side.
        config: A whole game: a YAML or JSON file, a dictionary such as `env.config`, a `Policy`, a
            `Dataset`, or the path of either. In a list of these, later ones override earlier ones.
        task: A named game in which defence matters, from `netsiege.tasks()`. With a `network` of
            your own, its game is scaled to that size.
        split: Which of the task's networks: `"train"` (the default), `"validation"` or `"test"`.
        side: The side that you play, `"blue"` (the default) or `"red"`.
        red: Who plays red against you: `"scripted"` (the default), `"sine-wave"`, `"valid"`,
            `"random"`, `"constant:N"`, a policy file, a `Policy`, or a function
            `red(observation, info)`.
        blue: Who defends against you under `side="red"`: a built-in policy, a policy file, a
            `Policy`, or a function. The default is `"clean"`.
        defenders: How many defenders there are, or `"zone"` for one in each zone of the network.
            With more than one, blue's observations and actions are `[envs, defenders, ...]`.
        zones: By default (`"own"`), each defender sees and acts on its own zone. With `"shared"`,
            all have the whole network.
        actions_per_step: How many actions one defender plays in each step, from one view. With more
            than one, blue's actions are `[envs, actions_per_step]`, and are played in that order.
        reward: Weights of terms whose sum replaces the game mode's reward, such as
            `{"compromised": -1.0, "cleaned": 0.5}`.
        observation: How your view is laid out: `"packed"`, `"nodes"` or `"focus:K"`, and for blue
            also `"ranked:K"`, `"yt"` or `"bits:FLAG,..."`. The default is `"packed"`, but where there
            are decoys red gets `"focus:16"`, since the other layouts give them away.
        opponent_observation: The same for an opponent that is a function. By default it has your
            layout, if that suits its side.
        red_view: What a red that is an agent knows of the network: by default (`"foothold"`) the
            nodes that it holds or can attack, or `"network"` for all.
        flatten: Whether each observation becomes one `float32` vector of the same values. RLlib's
            default models need that, and so does Stable-Baselines3's `VecNormalize`.
        autoreset_mode: When a finished game starts again. `"next_step"` does so in the following
            step, whose action it ignores. `"same_step"` does so at once, and puts the last
            observation in `info["final_obs"]`. `"disabled"` waits for you to call `reset`.
        terminate_on_win: Whether a win is reported as `terminated`, since its reward is final.
            `False` reports it as `truncated`. Either way, `info["won"]` tells it from other endings.
        max_episode_steps: Truncates episodes after so many steps, with no reward for winning, as
            Gymnasium's `TimeLimit` does. `evaluate`, `record` and `view` play whole games anyway.
        output: The library whose arrays you get: `"numpy"`, `"torch"` or `"jax"`.
        device: Where the games run: `"auto"` (a GPU if there is one), `"gpu"`, `"cpu"`, `"cuda:N"`,
            an index from `netsiege probe`, a list of devices, or `"all"`.
        api: How a GPU is driven: `"cuda"`, `"wgpu"`, or `"auto"` for CUDA where it can be used.
            Both give the same games, but only through CUDA do tensors stay on the GPU.
        seed: The seed of the games, and of what is drawn once when the network is loaded. It
            defaults to the game mode's `random_seed`. With neither, the draws at loading use seed 0
            and the games use fresh entropy, which `np_random_seed` gives back.
        rules: `"yt2"` or `"yt1"` for that version of YAWNING-TITAN, or `"corrected"` for rules in
            which every setting does what its name says. By default they are the game mode's own.
        own_rules: The path of a WGSL file of your own rules, which can add state, actions, chances,
            losses, terms and features. Its settings are `own.NAME` among the `overrides`. In
            place of a path, `{"text": ...}` gives the rules themselves.
        overrides: Settings of the game mode to change, such as `{"game_rules.max_steps": 100}`.
            A number may also be a range such as `"0.2..0.9"`, which is drawn at each reset, or a
            list, an array or a tensor with a value for each environment.
        entry: The names of the nodes that red can attack from outside, in place of the network's.
        high_value: The names of the nodes that blue must not lose, in place of the network's.
        directed: Whether one-way edges stay one-way. By default every edge is two-way.
        node_table: A CSV or `.xlsx` file with facts about the nodes, such as their zones.
        columns: The two columns of a table that hold an edge's ends, by heading or by number from 1.
        inside: Address ranges such as `"10.0.0.0/8"`. Only the hosts of a flow log or a scan that
            are in them are kept, and those that an outsider reached become entry nodes.
        flows: Which records of a flow log are edges: `"answered"` (the default) or `"all"`.
        pool: With `"fixed"`, environment `i` keeps network `i` modulo the size of the pool. With
            `"redraw"`, every episode draws a network. By default it is fixed, unless the pool has
            more networks than the batch has environments.
        first_env: The index of the first environment. Batches with one seed and adjoining ranges
            play as the parts of one larger batch. A list in `overrides` may then cover this part,
            or the whole of that batch.
        action_masks: Whether `info["action_mask"]` says which actions would do something.
        action_format: `"index"` makes the action space one number, and `"pairs"` an `ActionKind`
            and a node. `step` takes both forms either way.
        reward_terms: Whether `info["reward_terms"]` has the facts that a reward is made from.
        episode_statistics: Whether `info["episode"]` has the return `r` and length `l` of episodes
            that end. Turn it off under Gymnasium's vector `RecordEpisodeStatistics`, which raises
            if that key is taken.
        copy: By default no array is ever overwritten. `False` is faster, but on the `cuda` path
            the next step then overwrites the tensors that you hold.
        render_mode: `"rgb_array"` makes `render` return pictures.

    Returns:
        The batch, which is ready to step.

    Raises:
        ValueError: An argument or a file is wrong. The message names the place and the cause.
        MemoryError: The batch does not fit on the device. The message gives the largest that does.
        DeviceError: The device that you asked for is missing or can't be opened.
    """
    return _build(VectorEnv, locals())


def make_multi(
    network: Any = None,
    game_mode: Any = None,
    num_envs: int = 1,
    *,
    red_observation: str | None = None,
    **options: Any,
) -> MultiEnv:
    """Builds a batch of games in which you play several agents, with arrays for each side.

    Args:
        network: As for `make_vec`.
        game_mode: As for `make_vec`.
        num_envs: The number of games that are played side by side.
        red_observation: The layout of red's view under `red="agent"`. By default it is blue's,
            if that suits red.
        **options: The other keywords of `make_vec`. With `red="agent"` you play red as well as
            every defender. Action masks are on by default, and `flatten` flattens each agent's
            observation by itself.
    """
    arguments = inspect.signature(make_vec).bind(network, game_mode, num_envs, **options)
    arguments.arguments.setdefault("action_masks", True)
    arguments.apply_defaults()
    return _build(MultiEnv, arguments.arguments | {"red_observation": red_observation})


def _build(kind: type[Built], given: dict[str, Any]) -> Built:
    """`given` has the arguments of `make_vec`."""
    forms: dict[str, Any] = {field.name: given.get(field.name) for field in fields(Conventions)}
    conventions = replace(Conventions(**forms), by_side=kind is MultiEnv)
    envs, first_env = whole("num_envs", given["num_envs"]), given["first_env"]
    first_env = None if first_env is None else whole("first_env", first_env)
    running = {
        "envs": envs,
        "first_env": first_env,
        "device": ",".join(inputs.names(given["device"]) or ["auto"]),
        "api": given["api"],
        "autoreset": getattr(given["autoreset_mode"], "name", given["autoreset_mode"]),
        "reward_terms": bool(given["reward_terms"]),
        "max_episode_steps": step_limit(given["max_episode_steps"]),
    }
    own = Unopened(game.settled(given, envs, first_env), running)
    against = {"blue": given["red"], "red": given["blue"]}
    opposed = next((pair for pair in against.items() if callable(pair[1])), None)
    env = kind(Games(own, conventions, opposed))
    for warning in env.games.batch().warnings():
        warnings.warn(warning, stacklevel=3)
    if not own.game.is_seeded():
        env.games.draw_seed()
    if given["device"] == "auto" and env.device_name.startswith("CPU"):
        print("netsiege: no hardware GPU was found, so this runs on the CPU twin", file=sys.stderr)
    return env


def connect(
    name: str = "default",
    rank: int = 0,
    *,
    output: str = "numpy",
    copy: bool = True,
    action_format: str = "index",
    episode_statistics: bool = True,
    terminate_on_win: bool = True,
    flatten: bool = False,
) -> VectorEnv:
    """Attaches to a `netsiege serve` that runs on this machine, under Linux.

    The server chooses the game and divides its environments among *ranks*, one for each learner.
    The keywords mean what they do in `make_vec`.

    Args:
        name: The server's `--name`.
        rank: Which share of the environments to take, counted from 0.

    Returns:
        A vector environment over that share. It can be reset, stepped and observed. If the server
            leaves both sides to you, it is a `MultiEnv`.

    Raises:
        ConnectionError: No server has this name, or another learner has this rank.
    """
    form = Conventions(output, copy, action_format, episode_statistics, terminate_on_win, flatten)
    client = _core.Client(name, whole("rank", rank), framework(output)[1])
    if len(client.describe()[1]) > 1:
        return MultiEnv(Games(client, replace(form, by_side=True)))
    return VectorEnv(Games(client, form))
