"""What makes an update quick. None of it changes the algorithm."""

import collections
import contextlib
import copy
import functools
import gc
import warnings
from collections.abc import Callable, Iterator

import torch
import torch.distributed as dist

from .networks import Network
from .ppo import Arrays, Learner, loss
from .ranks import averaged

#: The updates that the host may start before the GPU has finished them.
_AHEAD = 2
_ROWS_A_THREAD = 2048


@contextlib.contextmanager
def threads_for(rows: int) -> Iterator[None]:
    """Gives PyTorch no more threads than a minibatch can keep busy. Idle ones spin, and on a
    machine with other work they make an update many times slower."""
    before = torch.get_num_threads()
    torch.set_num_threads(max(1, min(before, rows // _ROWS_A_THREAD)))
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextlib.contextmanager
def _on_tensor_cores() -> Iterator[None]:
    """Lets products of 32-bit floats round their factors to 11 bits."""
    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("high")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(before)


def try_triton(learner: Learner, steps: Arrays) -> None:
    """Makes one update, and leaves the learner with the fused kernels if they can be compiled."""
    plain = learner.loss, learner.scores, learner.advantages_of, learner.adam
    try:
        from . import fused, fused_mlp, fused_nodes, fused_steps

        learner.advantages_of, learner.adam = fused_steps.advantages_of, fused_steps.descend
        if learner.loss is loss and learner.network.sizes[1] < fused.MOST_SCORES:
            learner.loss = fused.loss
        if fused_nodes.suits(learner.network):
            learner.scores = fused_nodes.scores
        if fused_mlp.suits(learner.network, steps["observations"]):
            learner.scores = fused_mlp.scores
        learner.update(steps)
    except torch.OutOfMemoryError:
        raise
    except Exception as error:
        # What Triton raises depends on which of its tools is missing.
        learner.loss, learner.scores, learner.advantages_of, learner.adam = plain
        learner.update(steps)
        warnings.warn(
            "training goes on without Triton, and more slowly; it needs a C compiler and Python's "
            f"headers, as in Debian's gcc and python3-dev ({type(error).__name__})",
            stacklevel=2,
        )


def _recorded(learner: Learner, steps: Arrays, stream: torch.cuda.Stream) -> list[Callable]:
    """An update as calls to make in order: CUDA graphs, and the ranks' exchanges between them."""
    calls: list[Callable] = []
    pool, recording = torch.cuda.graph_pool_handle(), contextlib.ExitStack()

    def begin_graph() -> None:
        graph = torch.cuda.CUDAGraph()
        # NCCL has a thread that asks CUDA about its work, which must not spoil the recording.
        recording.enter_context(torch.cuda.graph(graph, pool, stream, "thread_local"))
        calls.append(graph.replay)

    def exchange_here(tensor: torch.Tensor) -> torch.Tensor:
        if dist.is_initialized():
            recording.close()
            calls.append(functools.partial(averaged, tensor))
            begin_graph()
        return tensor

    learner.averaged = exchange_here
    # Freeing an earlier run's games waits for the GPU, which must not happen while recording.
    gc.collect()
    with recording, _on_tensor_cores():
        begin_graph()
        learner.update(steps)
    learner.averaged = averaged
    return calls


def quickened(learner: Learner, steps: Arrays) -> Callable[[Arrays], None]:
    """Returns a quicker `learner.update`, for later rollouts that lie where `steps` lies."""
    if not steps["rewards"].is_cuda:
        return learner.update
    has_bfloat16 = torch.cuda.get_device_capability()[0] >= 8
    if has_bfloat16:
        learner.scores = functools.partial(Network.forward, dtype=torch.bfloat16)

    # A first update loads the kernels, which a graph can't do. What it learned is then undone.
    # It exchanges nothing, since Triton may fail on some ranks only.
    learner.averaged = lambda tensor: tensor
    before, stream = copy.deepcopy(learner.state_dict()), torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream), _on_tensor_cores(), warnings.catch_warnings():
        # PyTorch says this when its backward thread starts with a product, and then mends it itself.
        warnings.filterwarnings("ignore", "Attempting to run cuBLAS")
        (try_triton if has_bfloat16 else Learner.update)(learner, steps)
    torch.cuda.current_stream().wait_stream(stream)
    learner.load_state_dict(before)
    learner.totals.zero_()

    replay = paced(_recorded(learner, steps, stream))
    return lambda _: replay()


def paced(calls: list[Callable]) -> Callable[[], None]:
    """Makes the calls in order, and keeps the host from running far ahead of the GPU."""
    started: collections.deque = collections.deque()

    def make_calls() -> None:
        for call in calls:
            call()
        started.append(torch.cuda.current_stream().record_event())
        if len(started) >= _AHEAD:
            started.popleft().synchronize()

    return make_calls
