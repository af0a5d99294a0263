"""An outbreak task in jitted JAX, tuned for speed: the baseline for the engine on `ranked:K`.

    python benches/jax_outbreak.py outbreak-9k-v1 --envs 6144 12288

netsiege only supplies the task's networks and settings. Each step plays red and blue, ranks the
nodes as the engine does, and writes an observation and a mask of the engine's size. It does a little
less than the engine: its features are simpler, with no history of a node and no source of an attack,
and each environment keeps its network.

What makes it fast:

- Arrays are `[graphs, nodes, envs]`, so looking up a neighbour reads a whole row of environments.
- Nodes are sorted by degree and grouped, so hubs don't pad everyone's list, and nothing is scattered
  over edges. One pass over the neighbours serves the observation and the next step's spread.
- A node's state is one byte. Its vulnerability is a hash, and so are all random draws.
- The large arrays keep one layout, and are written out between the stages.
- The list comes from a tree of maxima, so only a few hundred keys are sorted.
"""

import argparse
import functools
import json
import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.layout import Layout, with_layout_constraint

import netsiege

Array = Any
#: The bits of a node's byte. The three above them count how often it has been hardened.
TAKEN, SEEN, ISOLATED, ENTRY, ATTACKED, HARDENED = 1, 2, 4, 8, 16, 32
#: Blue's actions are these two, and then these four for each place of the list.
SCAN, NOTHING = range(2)
HARDEN, CLEAN, ISOLATE, RECONNECT = range(4)
#: A node's classes in the ranking.
QUIET, RECONNECTABLE, QUARANTINED, SPREADING = range(4)
#: A key is a class, a value of 10 bits, and a scrambled node number that breaks ties.
NODE_BITS, CLASS_SHIFT, SCRAMBLE = 17, 27, 0x7FEB352D
#: Each level of the tree of maxima has one key for so many below it.
FAN = 8


class State(NamedTuple):
    """Arrays over environments alone are `[graphs, 1, envs]`."""

    nodes: Array
    #: Each node's connected neighbours: all, those seen and those taken, in fields of 11 bits.
    around: Array
    #: The seed of the episode.
    seed: Array
    step: Array
    last_scan: Array
    zero_days: Array


class View(NamedTuple):
    observation: Array
    mask: Array
    #: The node at each place of the list, or -1.
    listed: Array


def hashed(seed: Array, counter: Any) -> Array:
    """32 random bits, by Chris Wellons' lowbias32."""
    bits = seed + jnp.asarray(counter).astype(jnp.uint32) * np.uint32(0x9E3779B9)
    bits = (bits ^ bits >> 16) * np.uint32(0x7FEB352D)
    bits = (bits ^ bits >> 15) * np.uint32(0x846CA68B)
    return bits ^ bits >> 16


def uniform(bits: Array) -> Array:
    return (bits >> 8).astype(jnp.float32) / 2**24


def has(nodes: Array, flag: int) -> Array:
    return nodes & flag != 0


def byte(flag: int, where: Array) -> Array:
    return where.astype(jnp.uint8) * flag


def stored(array: Array) -> Array:
    """Has XLA write the array out as it is indexed. Left alone, it transposes the large arrays back
    and forth, and repeats whole sums inside the kernels that use them."""
    pinned = with_layout_constraint(array, Layout(tuple(range(array.ndim))))
    return jax.lax.optimization_barrier(pinned)


def largest(keys: Array, count: int) -> Array:
    """The largest keys along the axis of nodes, in order, and then zeros."""
    keys = jnp.pad(keys, ((0, 0), (0, max(count - keys.shape[1], 0)), (0, 0)))
    return jax.lax.top_k(keys.swapaxes(1, 2), count)[0].swapaxes(1, 2)


def neighbour_groups(edges: list[np.ndarray], nodes: int) -> tuple[list[np.ndarray], np.ndarray]:
    """Renumbers each graph by falling degree. Gives tables `[graphs, some nodes, width]` of
    neighbours, padded with -1, and `[graphs, nodes]` degrees."""
    degrees = np.stack([np.bincount(each[0], minlength=nodes) for each in edges])
    ranks = np.argsort(np.argsort(-degrees, axis=1, kind="stable"), axis=1)
    degrees = -np.sort(-degrees, axis=1)
    widest = degrees.max(0).clip(1)
    widths = np.where(widest <= 8, widest, 2 ** np.ceil(np.log2(widest))).astype(int)
    tables = []
    for width in np.unique(widths)[::-1]:
        (members,) = np.nonzero(widths == width)
        tables.append(table := np.full((len(edges), len(members), width), -1, np.int32))
        for graph, (rank, own) in enumerate(zip(ranks, edges, strict=True)):
            sources, targets = rank[own[:, np.argsort(rank[own[0]], kind="stable")]]
            places, inside = (
                np.arange(len(sources)) - sources.searchsorted(sources),
                widths[sources] == width,
            )
            table[graph, sources[inside] - members[0], places[inside]] = targets[inside]
    return tables, degrees


class Outbreak:
    """The game of `env`, which must be an outbreak task with the observation `ranked:K`."""

    def __init__(self, env: netsiege.VectorEnv, graphs: int) -> None:
        config, self.size, self.graphs = env.config, env.num_nodes, graphs
        mode, self.weights = config["game_mode"], config["reward"]
        self.chances = mode["red"]["natural_spreading"]["chance"]
        self.skill = mode["red"]["agent_attack"]["skill"]["value"]
        rules = mode["game_rules"]
        share = rules["blue_loss_condition"]["n_percent_nodes_lost"]["value"]
        self.steps, self.losing = rules["max_steps"], math.ceil(round(share * self.size, 6))
        self.entries = int(env.state(0)["entry"].sum())
        self.actions, self.places = env.actions_per_step, int(config["observation"].split(":")[1])
        edges = [env.edge_index(graph) for graph in range(graphs)]
        if any(len(env.node_names(graph)) != self.size for graph in range(graphs)):
            raise SystemExit("this baseline needs networks that all have the same number of nodes")
        self.tables, degrees = neighbour_groups(edges, self.size)
        assert self.size <= 2**NODE_BITS and degrees.max() < 2**11
        self.degrees = jnp.asarray(degrees, jnp.int32)[..., None]
        self.reach = self.over_neighbours(self.degrees, lambda each: each)
        self.index = jnp.arange(self.size, dtype=jnp.int32)[None, :, None]

    def over_neighbours(self, values: Array, term: Callable) -> Array:
        """For each node, the sum of a term of its neighbours' values."""
        rows, sums = stored(values).reshape(-1, values.shape[2]), []
        first_rows = self.size * np.arange(self.graphs, dtype=np.int32)[:, None, None]

        def terms(part: np.ndarray) -> Array:
            found = rows.at[first_rows + part.clip(0)].get(mode="promise_in_bounds")
            return jnp.where((part >= 0)[..., None], term(found), 0)

        for table in self.tables:
            # Up to eight neighbours are added in one go, and only a hub's need a reduction.
            parts = np.split(table, min(table.shape[2], 8), 2)
            partial = functools.reduce(jnp.add, map(terms, parts))
            if table.shape[2] <= 8:
                sums.append(partial[:, :, 0])
                continue
            partial = stored(partial)
            sums.append(stored(partial.sum(2, dtype=partial.dtype)))
        # Writing the parts in place is quicker than joining them.
        out, at = jax.lax.empty((self.graphs, self.size, values.shape[2]), sums[0].dtype), 0
        for part in sums:
            out, at = jax.lax.dynamic_update_slice_in_dim(out, part, at, 1), at + part.shape[1]
        return stored(out)

    def around(self, nodes: Array) -> Array:
        def counts(each: Array) -> Array:
            each = each.astype(jnp.uint32)
            return jnp.where(
                has(each, ISOLATED), 0, 1 + ((each & SEEN) << 10) + ((each & TAKEN) << 22)
            )

        return jnp.where(has(nodes, ISOLATED), 0, self.over_neighbours(nodes, counts))

    def vulnerability(self, seed: Array, node: Array, nodes: Array) -> Array:
        drawn = 0.1 + 0.9 * uniform(hashed(seed, node))
        return jnp.maximum(drawn - 0.2 * (nodes // HARDENED), 0.1)

    def restarted(self, state: State, ended: Array) -> State:
        seed = jnp.where(ended, hashed(state.seed, -1), state.seed)
        # Floyd's algorithm draws different nodes.
        entries: list[Array] = []
        for last in range(self.size - self.entries, self.size):
            drawn = (hashed(~seed, last) % (last + 1)).astype(jnp.int32)
            is_taken = functools.reduce(jnp.logical_or, [drawn == each for each in entries], False)
            entries.append(jnp.where(is_taken, last, drawn))
        is_entry = functools.reduce(
            jnp.logical_or, [self.index == stored(each) for each in entries]
        )
        nodes = stored(jnp.where(ended, byte(ENTRY, is_entry), state.nodes))
        counters = zip(state[3:], (0, 0, 1), strict=True)
        return State(
            nodes, self.around(nodes), seed, *(jnp.where(ended, new, old) for old, new in counters)
        )

    def reset(self, envs: int, seed: int) -> State:
        shape = (self.graphs, 1, envs // self.graphs)
        seeds, zeros = jax.random.bits(jax.random.key(seed), shape), jnp.zeros(shape, jnp.int32)
        nodes = jnp.zeros((self.graphs, self.size, shape[2]), jnp.uint8)
        return self.restarted(State(nodes, None, seeds, zeros, zeros, zeros), zeros == 0)

    def reds_turn(self, state: State) -> tuple[Array, Array]:
        """Gives the nodes, and the zero days that are left."""
        seed, nodes = hashed(~state.seed, -1 - state.step), state.nodes & (255 - ATTACKED)
        odds = self.skill**2 / (self.skill + 1 - self.vulnerability(state.seed, self.index, nodes))

        def attacked(nodes: Array, is_tried: Array, succeeds: Array, bits: Array) -> Array:
            is_taken = is_tried & succeeds
            return (
                nodes
                | byte(ATTACKED, is_tried)
                | byte(TAKEN, is_taken)
                | byte(SEEN, is_taken & has(bits, 1))
            )

        bits, is_exposed = hashed(seed, self.index), state.around >> 22 > 0
        chance = jnp.where(
            is_exposed, self.chances["to_connected_node"], self.chances["to_unconnected_node"]
        )
        is_tried = ~has(nodes, TAKEN) & (uniform(bits) < chance)
        nodes = attacked(nodes, is_tried, uniform(bits) < chance * odds, bits)

        # One more node is attacked, by a zero day or else in two turns of three.
        nodes = stored(nodes)
        spreaders = self.over_neighbours(
            nodes, lambda each: (each & (TAKEN | ISOLATED) == TAKEN).astype(jnp.uint16)
        )
        is_open = has(nodes, ENTRY) | (spreaders > 0) & ~has(nodes, ISOLATED)
        lots = jnp.where(is_open & ~has(nodes, TAKEN), hashed(~seed, self.index) | 1, 0)
        victim, has_victim = lots.argmax(1, keepdims=True), lots.max(1, keepdims=True) > 0
        bits, is_zero_day = hashed(seed, -1), has_victim & (state.zero_days > 0)
        attacks = is_zero_day | has_victim & (uniform(hashed(seed, -2)) < 2 / 3)
        nodes = attacked(
            nodes, attacks & (self.index == victim), is_zero_day | (uniform(bits) < odds), bits
        )
        return stored(nodes), state.zero_days - is_zero_day + (state.step % 5 == 4)

    def blues_turn(self, nodes: Array, view: View, actions: Array) -> tuple[Array, Array]:
        """Gives the nodes, and how many were cleaned. A scan's place in the order changes nothing."""
        scans = (actions == SCAN).any(1, keepdims=True)
        nodes, cleaned = nodes | byte(SEEN, scans & has(nodes, TAKEN)), 0
        places, kinds = jnp.divmod(jnp.maximum(actions - 2, 0), 4)
        targets = jnp.take_along_axis(view.listed, places, 1)
        kinds = jnp.where((actions > NOTHING) & (targets >= 0), kinds, -1)
        graph, env = np.arange(self.graphs)[:, None], np.arange(nodes.shape[2])[None]
        for turn in range(self.actions):
            at, kind = nodes.at[graph, targets[:, turn].clip(0), env], kinds[:, turn]
            old = at.get(mode="promise_in_bounds")
            cleaned += (kind == CLEAN) & has(old, TAKEN)
            new = old + byte(HARDENED, (kind == HARDEN) & (old < 7 * HARDENED)) | byte(
                ISOLATED, kind == ISOLATE
            )
            new &= ~(byte(TAKEN | SEEN, kind == CLEAN) | byte(ISOLATED, kind == RECONNECT))
            nodes = at.set(new, unique_indices=True, mode="promise_in_bounds")
        return nodes, jnp.asarray(cleaned)[:, None]

    def step(self, state: State, view: View, actions: Array) -> tuple[State, dict[str, Array]]:
        """`actions` are `[graphs, actions, envs]`. An episode that ends restarts at once."""
        nodes, zero_days = self.reds_turn(state)
        before, after = (has(each, TAKEN).sum(1, keepdims=True) for each in (state.nodes, nodes))
        down = has(nodes, TAKEN | ISOLATED).sum(1, keepdims=True)
        lost, step = down >= self.losing, state.step + 1
        actions, won = jnp.where(lost, NOTHING, actions), ~lost & (step == self.steps)
        nodes, cleaned = self.blues_turn(nodes, view, actions)
        terms = {"won": won, "lost": lost, "cleaned": cleaned, "taken": after - before}
        reward = sum(weight * terms[term] for term, weight in self.weights.items())
        last_scan = jnp.where((actions == SCAN).any(1, keepdims=True), step, state.last_scan)
        state = self.restarted(
            State(nodes, None, state.seed, step, last_scan, zero_days), lost | won
        )
        return state, {"reward": reward, "ended": lost | won, "won": won}

    def key(self, value: Array, node: Array, seed: Array) -> Array:
        value = jnp.minimum(jnp.minimum(value, 480 + value // 16), 1022).astype(jnp.uint32)
        tie = ((node.astype(jnp.uint32) + seed) * np.uint32(SCRAMBLE) ^ seed >> 15) % 2**NODE_BITS
        return jnp.where(value > 0, value << NODE_BITS | tie, 0).astype(jnp.int32)

    def node_of(self, keys: Array, seed: Array) -> Array:
        inverse = np.uint32(pow(SCRAMBLE, -1, 2**32))
        node = ((keys.astype(jnp.uint32) ^ seed >> 15) * inverse - seed) % 2**NODE_BITS
        return jnp.where(keys > 0, node.astype(jnp.int32), -1)

    def best(self, keys: Array, kind: int, count: int, seed: Array) -> Array:
        """The largest keys of one class, without their class."""

        def own(keys: Array) -> Array:
            return jnp.where(keys >> CLASS_SHIFT == kind, keys % 2**CLASS_SHIFT, 0)

        levels = [own(keys)]
        while levels[-1].shape[1] > FAN * max(count, FAN):
            padded = jnp.pad(levels[-1], ((0, 0), (0, -levels[-1].shape[1] % FAN), (0, 0)))
            level = padded.reshape(self.graphs, -1, FAN, keys.shape[2]).max(2)
            levels.append(stored(level))
        found = largest(levels.pop(), count)
        for depth in reversed(range(len(levels))):
            first = (self.node_of(found, seed) // FAN ** (depth + 1) * FAN).repeat(FAN, 1)
            members = first + np.tile(np.arange(FAN), count)[None, :, None]
            # The lowest level is read from the keys that all classes share, so it is never stored.
            below = jnp.take_along_axis(levels[depth] if depth else keys, members, 1, fill_value=0)
            found = largest(jnp.where(first < 0, 0, below if depth else own(below)), count)
        return found

    def urgency(self, nodes: Array, around: Array, degree: Array) -> Array:
        """The value by which a connected node is ranked."""
        seen_around = (around >> 11 & 2047).astype(jnp.int32)
        unseen = (around & 2047).astype(jnp.int32) - seen_around
        suspicion = 1 + 6 * (seen_around > 0) + 5 * has(nodes, ATTACKED) + 6 * has(nodes, ENTRY)
        if_seen = jnp.where(unseen > 2, 24 * unseen, 32 + 8 * unseen)
        return jnp.where(has(nodes, SEEN), if_seen, degree * suspicion)

    def ranked(self, state: State) -> Array:
        nodes, seed, places, degree = state.nodes, state.seed, self.places, self.degrees.clip(1)
        is_seen, is_isolated = has(nodes, SEEN), has(nodes, ISOLATED)
        safety = 256 - self.degrees.clip(max=254)
        safety = jnp.where(has(nodes, ENTRY), jnp.where(is_seen, 256 + safety, 1), safety)
        value = jnp.where(is_isolated, safety, self.urgency(nodes, state.around, degree))
        kind = jnp.where(is_isolated, RECONNECTABLE + is_seen, SPREADING * is_seen)
        keys = stored(kind << CLASS_SHIFT | self.key(value, self.index, seed))
        quotas = {
            SPREADING: -(-3 * places // 8),
            QUARANTINED: (places + 5) // 8,
            RECONNECTABLE: (places + 4) // 8,
        }
        # Each class's quota comes first. Further spreading nodes compete with the quiet ones.
        parts = [self.best(keys, QUIET, places, seed)]
        for kind, quota in quotas.items():
            found = self.best(keys, kind, places if kind == SPREADING else quota, seed)
            in_quota = (np.arange(found.shape[1]) < quota)[None, :, None] & (found > 0)
            parts.append(found | in_quota * (kind << CLASS_SHIFT))
        return self.node_of(largest(jnp.concatenate(parts, 1), places), seed)

    def observe(self, state: State) -> View:
        listed = stored(self.ranked(state))
        whole = state.nodes, state.around, self.degrees, self.reach
        nodes, around, degree, reach = (
            stored(jnp.take_along_axis(each, listed.clip(0), 1)) for each in whole
        )
        connected, seen = around & 2047, around >> 11 & 2047
        vulnerability, present = self.vulnerability(state.seed, listed, nodes), listed >= 0
        features = [
            has(nodes, SEEN),
            has(nodes, ATTACKED),
            0,
            0,
            has(nodes, ENTRY),
            has(nodes, ISOLATED),
            0,
            1,
        ]
        features += [vulnerability, 0, connected / (connected + 4), seen / connected.clip(1)]
        features += [jnp.log2(1.0 + each) / 16 for each in (degree, connected - seen, reach, 0)]
        rows = jnp.stack([present * jnp.float32(1) * each for each in features], -1)

        is_threatened = (state.around >> 11 & 2047 > 0) & ~has(state.nodes, SEEN)
        flags = [has(state.nodes, each) for each in (SEEN, ATTACKED, ISOLATED)] + [is_threatened]
        counts = [each.sum(1, keepdims=True) for each in flags]
        mean = self.vulnerability(state.seed, self.index, state.nodes).mean(1, keepdims=True)
        mean, *counts = map(stored, [mean, *counts])
        summary = [state.step / self.steps, (state.step - state.last_scan) / self.steps, mean]
        summary += [counts[0] / self.losing, *(each / self.size for each in counts)]
        summary += [each / (each + half) for each in counts for half in (8, 4 * self.actions)]
        observation = jnp.concatenate([jnp.stack(summary, -1), rows], 1).swapaxes(1, 2)

        allowed = [vulnerability > 0.1, present, ~has(nodes, ISOLATED), has(nodes, ISOLATED)]
        mask = (jnp.stack(allowed, 2) & present[:, :, None]).reshape(
            self.graphs, 4 * self.places, -1
        )
        mask = jnp.pad(mask, ((0, 0), (2, 0), (0, 0)), constant_values=True)
        return View(observation, mask, listed)

    def valid(self, state: State, view: View) -> Array:
        """Each action is drawn evenly from those that the mask allows."""
        ranks, turns = view.mask.cumsum(1), np.arange(self.actions)[None, :, None]
        rolls = uniform(hashed(hashed(state.seed ^ 1, state.step), turns)) * ranks[:, -1:]
        return (ranks[:, None] <= rolls[:, :, None]).sum(2)

    def player(self, steps: int) -> Callable:
        """A jitted function that plays valid actions from a state on, and gives their outcomes."""

        def one_step(state: State, _: None) -> tuple[State, dict[str, Array]]:
            # The barrier makes XLA write the whole observation, which the policy does not read.
            view = jax.lax.optimization_barrier(self.observe(state))
            state, outcome = self.step(state, view, self.valid(state, view))
            return state, outcome | {"first_number": view.observation[0, 0, 0, 0]}

        return jax.jit(lambda state: jax.lax.scan(one_step, state, length=steps), donate_argnums=0)


def measure(game: Outbreak, envs: int, steps: int) -> dict[str, float]:
    envs -= envs % game.graphs
    play, state, seconds, episodes = game.player(steps), game.reset(envs, 0), [], 0
    for _ in range(4):
        began = time.perf_counter()
        state, outcomes = jax.block_until_ready(play(state))
        seconds.append(time.perf_counter() - began)
        episodes += int(outcomes["ended"].sum())
    # The first call compiles.
    rate = round(envs * steps / float(np.median(seconds[1:])))
    return {"envs": envs, "steps_per_second": rate, "episodes": episodes}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Prints a line of JSON for each size of batch.")
    parser.add_argument("task")
    parser.add_argument("--envs", type=int, nargs="+", required=True)
    parser.add_argument("--steps", type=int, default=50, help="the steps in each timed call")
    args = parser.parse_args()
    task = netsiege.make_vec(task=args.task, split="test", observation="ranked:32", device="cpu")
    outbreak = Outbreak(task, task.games.description["networks"])
    for size in args.envs:
        print(json.dumps(measure(outbreak, size, args.steps)), flush=True)
