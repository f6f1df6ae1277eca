"""Times our code beside a peer's in one run, and prints one table row for the pair."""

import gc
import time
import tracemalloc

HEADER = (
    "| work | ours, s | peer, s | ratio | goal | ours, MB | peer, MB | results |\n"
    "|---|--:|--:|--:|--:|--:|--:|---|"
)


def seconds(function):
    """Give the wall time of one call, and its result."""
    gc.collect()
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def peak_megabytes(function):
    """Give the most memory that a call holds beyond its inputs, as Python and NumPy trace it."""
    gc.collect()
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def race(work, ours, peer, agreement, goal, repeats=3):
    """Run both in turns and print the best times. `agreement(ours, peer)` words the results."""
    ours()  # compile, or load compiled code
    our_runs, peer_runs = zip(
        *((seconds(ours), seconds(peer)) for _ in range(repeats)), strict=True
    )
    our_time, peer_time = min(t for t, _ in our_runs), min(t for t, _ in peer_runs)
    results = agreement(our_runs[0][1], peer_runs[0][1])
    print_row(work, our_time, peer_time, goal, peak_megabytes(ours), peak_megabytes(peer), results)


def print_row(work, our_time, peer_time, goal, our_memory, peer_memory, results):
    """Print one row under `HEADER`."""
    print(
        f"| {work} | {our_time:.3g} | {peer_time:.3g} | {peer_time / our_time:.3g}x | {goal:g}x "
        f"| {our_memory:.0f} | {peer_memory:.0f} | {results} |",
        flush=True,
    )
