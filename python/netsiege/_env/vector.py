"""The vector environment, with all that it offers beyond stepping."""

import copy
import json
import operator
from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import _core
from .._arrays.layout import on_host
from .._data.policy import Policy, filled, trained
from . import evaluate as _evaluate
from . import inputs
from .arguments import Envs, indices, whole
from .players import in_engine
from .stepping import Info, Stepping


class _State(dict[str, Any]):
    """It has `settings` and `own` only if they hold something, so most states are only arrays."""

    def __missing__(self, key: str) -> dict[str, np.ndarray]:
        if key not in ("settings", "own"):
            raise KeyError(key)
        return {}


class VectorEnv(Stepping):
    """Many games played side by side, as a Gymnasium vector environment.

    Get one from `make_vec`, or from `connect`. Each game is an *environment*, and all of them
    together are the *batch*. Every array has one row for each environment.

    `copy.deepcopy` and `pickle` give an independent batch that plays on exactly as this one would.
    If this one was never given a seed, the copy keeps only the games in play: its next `reset`
    draws a seed of its own, so that copies in parallel workers play different games.
    `np_random_seed` is the seed of the games in play, or -1 after a list of seeds.

    Wherever a method takes `envs`, it may be one index, a list of them, a boolean mask over the
    batch, or `None` for all. An environment from `connect` can only be reset, stepped and observed.
    """

    def evaluate(
        self,
        policy: Any,
        episodes: int = 1,
        seed: int | None = None,
        per_episode: bool = False,
        *,
        progress: bool | None = None,
    ) -> _evaluate.Evaluation:
        """Plays whole episodes under a policy, and reports how it did.

        Every environment plays the same number of episodes, so short ones are not favoured. They
        run to the game's own end, whatever `max_episode_steps` says. Afterwards the games and their
        random stream are as they were. Behind a wrapper, use `netsiege.evaluate`.

        Args:
            policy: The name of a built-in policy (such as `"idle"`, `"valid"`, `"clean"`,
                `"contain"` or `"pretrained"`), a `Policy`, the path of a policy file, or a function
                `policy(observation, info)` that returns actions as `step` takes them. A function
                gets this environment's own arrays, and `info["episode_start"]` tells it where an
                episode begins. The actions of environments that have finished are ignored. A
                `MultiEnv` also takes a dictionary with a policy for each side. A trained policy is
                shown the layout that it was made for.
            episodes: The number of episodes in each environment.
            seed: As for `reset`. Give every policy the same seed to compare them fairly. By default
                each call plays new games, whose seed follows from the environment's own.
            per_episode: Whether to add the result of every episode. Environments then wait for
                each other after each episode, so it is slower when `episodes` is above 1.
            progress: Whether to show a progress bar. By default it appears after a second, on a
                terminal or in a notebook.

        Returns:
            A dictionary of means and confidence intervals. `Evaluation` lists its keys.
        """
        return _evaluate.evaluate(self, policy, episodes, seed, per_episode, progress=progress)

    def policy_actions(self, policy: Any) -> Any:
        """Returns the actions that a policy would play now, without playing them.

        Stepping with them gives exactly the games that the policy would have played by itself.

        Args:
            policy: The name of a built-in policy, a `Policy`, or the path of a policy file.

        Returns:
            An action for each environment, in the form of `action_space` and as this environment's
                own kind of array.
        """
        return self._actions_of(policy, self.side)

    def _actions_of(self, policy: Any, side: str) -> Any:
        if (chosen := in_engine(self.games, policy, stacklevel=3)) is None:
            raise TypeError("policy: a function gives its own actions; call it instead")
        return self.games.actions_of(chosen, side)

    def rollout(self, policy: Policy | inputs.Path, steps: int) -> dict[str, Any]:
        """Plays many steps under a neural policy, and returns all that a learner needs of them.

        The games go on from where they are. Whatever `autoreset_mode` says, an episode that ends
        restarts within its last step, so every step is a real transition. On the `cuda` path
        nothing passes through the host, and this returns before the GPU has finished.

        Args:
            policy: A `netsiege.Policy`, or the path of a policy file with an optional `:greedy`.
            steps: How many steps each environment plays, from 1 to 4,096.

        Returns:
            Arrays of the environment's own kind, whose first two axes are `[steps, envs]`.

                | Key | Meaning |
                |---|---|
                | `observations`, `action_masks` | what the policy saw; the masks only if they are on |
                | `actions` | what it played, as `int32` |
                | `log_probs` | the logarithm of the chance that sampling had of giving that action |
                | `values` | its value of the observation, or 0 if it has no value head |
                | `rewards`, `terminated`, `truncated`, `won` | what `step` would have returned |
                | `next_values` | its value of what the step led to: 0 after a win or a loss, and after a cut-off its value of that episode's last observation |
                | `episode_returns`, `episode_lengths` | those of the episodes that ended, else 0 |

                With several defenders, the policy plays each of them, and what it saw, played and
                estimated has a third axis for them. With `copy=False` on the `cuda` path, the next
                rollout overwrites the arrays.

        Raises:
            ValueError: The policy was made for another observation, or for other actions.
            MemoryError: So many steps do not fit on the device.
        """
        policy, steps = trained(policy, self.games.game), min(max(operator.index(steps), 0), 2**31)
        shares_weights = self.path == "cuda" and self.games.conventions.output == "torch"
        held = policy.held
        core, weights = (held.core, held.on_gpu) if shares_weights else (held.filled(), None)
        arrays = self.games.roll_out(core, weights, steps)
        arrays["terminated"], arrays["truncated"] = self._endings(arrays)
        by_agent = self.games.conventions.by_side and self.games.side.agents > 1
        return arrays | {"observations": self._flattened(arrays["observations"], 2 + by_agent)}

    def describe_action(self, action: Any, env: int = 0, defender: int = 0) -> str:
        """Says in words what an action would do now, such as `"make node 7 safe"`.

        Args:
            action: An action's number, or a pair of its kind and a node.
            env: The environment to ask about. It matters in a pool of networks, for decoys, and
                under `focus` and `ranked`, where an action names a place in a changing list.
            defender: Which of several defenders would play it.
        """
        if self.side == "red" and defender:
            raise ValueError("defender: you play red in this game")
        return self._described(action, env, self.side, whole("defender", defender))

    def _described(self, action: Any, env: int, side: str, agent: int) -> str:
        given, own = on_host(action), self.games.sides[side]
        if given.shape not in ((), (1,), (2,)):
            raise ValueError(f"action: expected one number or one pair, not {given.shape}")
        for_all = np.broadcast_to(given.squeeze(), own.shape + given.squeeze().shape)
        number, defender = (
            int(own.numbers_on_host(for_all).flat[0]),
            None if side == "red" else agent,
        )
        return self.games.batch().describe_action(whole("env", env), defender, number)

    def state(self, envs: Envs = None) -> dict[str, Any]:
        """Returns the true state of the games, much of which blue can't see, as NumPy arrays.

        Returns:
            For each node and decoy slot, `[envs, nodes + slots]`: the flags `compromised`, `seen`,
                `isolated`, `entry`, `high_value`, `target`, `present`, `attacked`, `attacking` and
                `alarm`, the `vulnerability`, and the `defender` whose zone has the node. For each
                environment: `red_location` (-1 while red is outside), `red_skill`, `zero_days`,
                `step`, `episode`, `graph` and `decoy_edges`. `settings` is a dictionary that gives,
                by its path, the present values of each setting that varies. `own` gives each field
                of your own rules by its name, as bytes for each node and slot.
        """
        state = self.games.batch().state(indices(envs, self.num_envs))
        return _State({key: it for key, it in state.items() if not isinstance(it, dict) or it})

    def set_state(
        self,
        envs: Envs = None,
        *,
        compromised: Any = None,
        seen: Any = None,
        isolated: Any = None,
        vulnerability: Any = None,
        own: Mapping[str, Any] | None = None,
    ) -> tuple[Any, Info]:
        """Changes the nodes of games in the middle of their episodes. No step is played.

        Each array is as `state(envs)` gives it, or has one row for all of `envs`. What is left at
        `None` stays as it is. The engine keeps its own facts right: a safe node is never seen, and
        red is pushed off a node that has become safe. A loss is noticed in the next step.

        Args:
            envs: The environments to change.
            compromised: The nodes that red holds, as a mask or as a list of names or numbers.
            seen: Those of them that blue knows of, in the same form.
            isolated: The nodes that are cut off, in the same form.
            vulnerability: Each node's, from 0 to 1.
            own: Fields of your own rules by name, each with whole numbers from 0 to 255.

        Returns:
            The observations of the whole batch, and their `info`.
        """
        flags = [it if it is None else self._node_mask(it) for it in (compromised, seen, isolated)]
        if vulnerability is not None:
            vulnerability = self._for_nodes("vulnerability", vulnerability).astype(np.float32)
        fields = {name: self._for_nodes(name, values) for name, values in (own or {}).items()}
        for name, values in fields.items():
            if not np.isin(values, np.arange(256)).all():
                raise ValueError(f"own: {name} takes only whole numbers from 0 to 255")
        as_bytes = [(name, values.astype(np.uint8)) for name, values in fields.items()]
        self.games.batch(changes=True).set_state(
            indices(envs, self.num_envs), flags, vulnerability, as_bytes
        )
        self.games.seed.unplayed = None
        return self.observe()

    def _for_nodes(self, name: str, values: Any) -> np.ndarray:
        given = on_host(values)
        if given.ndim > 2:
            raise ValueError(f"{name}: expected the shape [envs, nodes], not {given.shape}")
        return np.atleast_2d(given if given.ndim else np.full(self.num_nodes, given))

    @property
    def config(self) -> dict[str, Any]:
        """The whole game as plain data, which `make_vec(config=...)` takes back.

        It names files by their absolute paths, and holds a network or an opponent that had none. An
        opponent that is a function must be given again.
        """
        self.games.batch()
        return json.loads(self.games.game.config())

    @property
    def drawn_once(self) -> tuple[str, ...]:
        """What was drawn at random when the networks were loaded, and is never drawn again.

        It lists any of `"entry nodes"`, `"high-value nodes"` and `"vulnerabilities"`. All episodes
        on a network share these, in every environment and whatever seed `reset` is given.
        """
        return tuple(self.games.description["drawn_once"])

    def node_names(self, graph: int = 0) -> list[str]:
        """Returns the names of a network's nodes, in the order that arrays use.

        Args:
            graph: Which network of the pool.
        """
        return self._networks()[graph].names()

    def node_zones(self, graph: int = 0) -> list[str | None]:
        """Returns the name of each node's zone, such as its subnet, or `None` if it has none."""
        return self._networks()[graph].zones()

    def node_values(self, graph: int = 0) -> list[float]:
        """Returns what each node is worth, which is 1 unless the network says otherwise."""
        return self._networks()[graph].values()

    def edge_index(self, graph: int = 0) -> np.ndarray:
        """Returns a network's edges as it was loaded, before any isolation or decoy.

        Args:
            graph: Which network of the pool.

        Returns:
            `[2, edges]`: the nodes that edges lead from, and to. A two-way edge is listed twice.
        """
        return self._networks()[graph].arrows().view(np.int32).reshape(-1, 2).T

    def set_red_skill(self, skill: Any) -> None:
        """Changes how likely red's attacks are to succeed, at once and for later episodes.

        Args:
            skill: A number from 0 to 1, or one for each environment.
        """
        skills = on_host(skill).astype(float)
        skills = np.full(self.num_envs, skills) if skills.ndim == 0 else skills
        self.games.batch(changes=True).set_red_skill(skills.tolist())

    def set_opponent(self, policy: Any) -> None:
        """Replaces the trained policy that plays against you, from the next step on.

        The games go on. The environment must have been made with a `Policy` or a policy file as
        `red` or `blue`. A function can replace a function in the same way.

        Args:
            policy: A `Policy` or a file's path, with the first one's observation and actions.
        """
        if self.games.opponent and callable(policy):
            self.games.batch(changes=True)
            self.games.oppose(policy)
            return
        opponent = trained(policy, self.games.game)
        filled(opponent).oppose(self.games.batch(changes=True))
        self.games.game = self.games.batch().game()

    def set_graph_weights(self, weights: Any) -> None:
        """Changes how often later episodes draw each network of a pool, under `pool="redraw"`.

        Args:
            weights: A number from 0 up for each network. Only their proportions matter.
        """
        given = on_host(weights).astype(float)
        if given.ndim != 1:
            raise ValueError(f"weights: expected one for each network, not the shape {given.shape}")
        self.games.batch(changes=True).set_graph_weights(given.tolist())

    def set_starting_state(self, compromised: Any = (), isolated: Any = ()) -> None:
        """Makes every episode from the next reset on start with some nodes lost or cut off.

        Each argument is a list of node names or numbers, or a boolean mask of the shape `[nodes]`
        or `[envs, nodes]`.

        Args:
            compromised: The nodes that red holds at the start. Blue has not seen that yet.
            isolated: The nodes that start cut off from the network.
        """
        masks = self._node_mask(compromised), self._node_mask(isolated)
        self.games.batch(changes=True).set_starting_state(*masks)

    def cut_edges(self, pairs: Any) -> None:
        """Cuts edges in both directions from the next reset on, in place of any that were cut before.

        Args:
            pairs: Node numbers of the shape `[envs, K, 2]`, or `[K, 2]` for the same cuts in every
                environment. `[-1, -1]` stands for no edge, and an empty list mends all.
        """
        given = np.asarray(inputs.as_list(pairs))
        if given.size and (given.dtype.kind not in "iu" or given.ndim not in (2, 3)):
            cause = f"expected whole numbers of the shape [{self.num_envs}, K, 2]"
            raise ValueError(f"pairs: {cause}, not {given.dtype} of the shape {list(given.shape)}")
        rows = np.array(given if given.size else np.empty((0, 2)), np.int64, ndmin=3)
        self.games.batch(changes=True).cut_edges(rows)

    def snapshot(self, envs: Envs = None) -> _core.Snapshot:
        """Copies out the whole state of `envs`, including what decides their future random draws.

        Returns:
            A `Snapshot` for `restore`. Its `save` method writes a checkpoint file.
        """
        return self.games.batch().snapshot(indices(envs, self.num_envs))

    def restore(
        self, snapshot: "_core.Snapshot | inputs.Path", envs: Envs = None
    ) -> tuple[Any, Info]:
        """Puts saved states into `envs`. They then play on exactly as the originals would have.

        Args:
            snapshot: A `Snapshot` or the path of a checkpoint file, from the same game on any
                device. If it holds one state, that goes into all of `envs`.
            envs: Where the states go, in order.

        Returns:
            The observations of the whole batch, and their `info`.

        Raises:
            ValueError: The states are from another game, or the file is damaged.
        """
        states = snapshot if isinstance(snapshot, _core.Snapshot) else _core.Snapshot.load(snapshot)
        self.games.restore(states, indices(envs, self.num_envs))
        return self.observe()

    def clone(self, source: int, envs: Envs = None) -> tuple[Any, Info]:
        """Makes `envs` copies of environment `source`, for example to try several actions from it.

        Given the same actions, copies play the same game.

        Returns:
            The observations of the whole batch, and their `info`.
        """
        return self.restore(self.snapshot(source), envs)

    def pin_thread(self) -> None:
        """On a machine with several processors, keeps this thread on the one nearest to the GPU."""
        self.games.batch().pin_thread()

    def render_one(self, env: int = 0) -> np.ndarray:
        """Draws one environment, with the truth on the left and what blue sees on the right.

        Returns:
            An RGB picture, `[height, width, 3]`.
        """
        height, width, pixels = self.games.batch().render(whole("env", env))
        return pixels.reshape(height, width, 3)

    def render(self) -> Any:
        """Returns a picture of each environment under `render_mode="rgb_array"`, or else `None`."""
        return self.render_mode and tuple(map(self.render_one, range(self.num_envs)))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.games.summary(num_envs=self.num_envs)})"

    def __getstate__(self) -> dict[str, Any]:
        # That space is large, and is made again on demand.
        return {key: value for key, value in vars(self).items() if key != "observation_space"}

    def __copy__(self) -> "VectorEnv":
        # Two environments can't share one batch: closing either would close both.
        return copy.deepcopy(self)

    def _networks(self) -> list[_core.Network]:
        self.games.batch()
        return self.games.networks

    def _node_mask(self, nodes: Any) -> np.ndarray:
        given = on_host(nodes)
        if given.dtype == bool:
            return np.atleast_2d(given)
        # As a list of nodes, a mask of zeros and ones would silently name the first two.
        is_binary = given.dtype.kind in "iuf" and np.isin(given, (0, 1)).all()
        if given.ndim > 1 or (is_binary and given.size >= max(self.num_nodes, 3)):
            raise ValueError(f"a mask must be boolean, not {given.dtype}")
        networks, mask = self._networks(), np.zeros((1, self.num_nodes), bool)
        for node in np.atleast_1d(given).tolist():
            found = {each.find(node) for each in networks} if isinstance(node, str) else {node}
            number = found.pop()
            if found:
                raise ValueError(
                    f"the name {node!r} is not the same node in every network of the pool; "
                    "give numbers or a mask"
                )
            if not isinstance(number, int) or not 0 <= number < self.num_nodes:
                raise ValueError(f"the network has no node {node!r}; a mask must be boolean")
            mask[0, number] = True
        return mask
