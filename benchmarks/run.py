"""Times each row beside its peer and prints a Markdown table.

    python benchmarks/run.py [word ...]

With words, only the rows whose name or file contains one are run. Each row runs in fresh processes.
"""

import json
import os
import subprocess
import sys

import numpy as np
import scipy.special  # noqa: F401  (loaded now, so that it does not count as a row's memory)

from harness import ROWS, chosen_rows, extra_memory, seconds

# NumPy's AVX-512 code is the slower one on some processors. A peer keeps its better time.
WITHOUT_AVX512 = {"NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR"}


def measure(name: str, what: str) -> list[float]:
    job = ROWS[name].build(np.random.default_rng(0))
    if what == "memory":
        return [extra_memory(job)]
    return [seconds(job.ours), seconds(job.peer)] if what == "both" else [seconds(job.peer)]


def in_child(name: str, what: str, environment: dict[str, str]) -> list[float]:
    command = [sys.executable, __file__, "--measure", name, what]
    output = subprocess.check_output(command, env=os.environ | environment, text=True)
    return json.loads(output.splitlines()[-1])


def duration(time: float) -> str:
    scale, unit = (1e6, "µs") if time < 1e-3 else (1e3, "ms") if time < 1 else (1, "s")
    return f"{time * scale:.3g} {unit}"


def report(name: str) -> str:
    row = ROWS[name]
    ours, peer = in_child(name, "both", {})
    peer = min(peer, *in_child(name, "peer", WITHOUT_AVX512))
    is_met, memory = peer / ours >= row.target, ""
    if row.memory is not None and sys.platform == "linux":
        (extra,) = in_child(name, "memory", {})
        is_met, memory = is_met and extra <= row.memory, f"{extra:.1f}x (limit {row.memory:g}x)"
    cells = [row.job, row.peer, duration(ours), duration(peer), f"{peer / ours:.3g}x"]
    return (
        "| " + " | ".join([*cells, f"{row.target:.3g}x", memory, "yes" if is_met else "NO"]) + " |"
    )


def main(words: list[str]) -> None:
    rows = chosen_rows(words)
    if words[:1] == ["--measure"]:
        print(json.dumps(measure(*words[1:])))
        return
    print("| job | peer | jelrs | peer's time | speed-up | target | extra memory | met |")
    print("|---" * 8 + "|")
    for name in rows:
        print(report(name), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
