"""The clocks that the benchmarks share. Importing this loads nothing large, so a child process starts small."""

import os
import subprocess
import sys
import time
import tracemalloc
from typing import NamedTuple


class Cost(NamedTuple):
    """What a process took, and what it printed. Memory is the peak of its largest process."""

    wall: float
    cpu: float
    megabytes: float
    answer: str

    def __str__(self):
        return f"{self.wall:6.2f} s wall {self.cpu:6.2f} s CPU {self.megabytes:7,.0f} MB"


def timed(work, repeats=1):
    """The least CPU and wall seconds of `repeats` calls, and the result. CPU time includes child processes."""

    def clocks():
        return time.process_time() + sum(os.times()[2:4]), time.perf_counter()

    times = []
    for _ in range(repeats):
        start, result = clocks(), work()
        times.append([end - begin for begin, end in zip(start, clocks(), strict=True)])
    return *map(min, zip(*times, strict=True)), result


def peak_bytes(work):
    """The most memory that one call holds at once, in Python objects and NumPy arrays."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def process(command, repeats=1, **options):
    """The quickest of some runs of a command. Bytecode may be written, so that a second run finds it compiled."""
    env, costs = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}, []
    for _ in range(repeats):
        start = time.perf_counter()
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True, **options) as child:
            answer = child.stdout.read().strip()
            _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"Failed: {command}")
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        costs.append(Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes, answer))
    return min(costs)
