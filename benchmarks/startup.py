"""How long the command takes to start, against importing scanpy. Each figure is the median of whole processes.

python benchmarks/startup.py
"""

import compileall
import statistics
import subprocess
import sys
import sysconfig
from pathlib import Path

from timing import process

ROOT = Path(__file__).parents[1]
GTBANDIT = Path(sysconfig.get_path("scripts"), "gtbandit")
REPEATS = 9
PEER = [sys.executable, "-c", "import scanpy"]
TARGETS = {
    "--help": 1 / 10,
    "plan --help": 1 / 10,
    "plan data/counts.csv --cells 20000": 1 / 2,
    "plan data/counts.csv --cells 20000 --format json": 1 / 2,
    "plan data/counts.csv --arms data/arms.csv --budget 15000": 1 / 2,
}


def main():
    compileall.compile_dir(ROOT / "gtbandit", quiet=1)
    commands = [PEER, *([GTBANDIT, *line.split()] for line in TARGETS)]
    # The commands take turns, so that a change in the machine's load falls on all of them.
    _, *rounds = [
        [process(command, cwd=ROOT, stderr=subprocess.DEVNULL)[:2] for command in commands] for _ in range(1 + REPEATS)
    ]
    peer, *ours = [[*map(statistics.median, zip(*runs, strict=True))] for runs in zip(*rounds, strict=True)]
    print(f"{'':<66} wall s  CPU s  ratio: wall    CPU  target")
    print(f"{'python -c import scanpy':<66} {peer[0]:6.3f} {peer[1]:6.3f}")
    for (line, target), (wall, cpu) in zip(TARGETS.items(), ours, strict=True):
        ratios = wall / peer[0], cpu / peer[1]
        verdict = "met" if max(ratios) <= target else "missed"
        print(f"gtbandit {line:<57} {wall:6.3f} {cpu:6.3f} {ratios[0]:12.3f} {ratios[1]:6.3f} {target:7.1f}  {verdict}")


if __name__ == "__main__":
    main()
