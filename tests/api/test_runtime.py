"""Forks, interrupts, Python threads, imports and the extension's stubs."""

import multiprocessing
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import jelrs

LARGE = np.random.default_rng(0).exponential(size=300_000)


def interval():
    return jelrs.jel(LARGE, "variance").confidence_interval()


def run_python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, timeout=300)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_works_after_the_parent_used_the_pool():
    expected = interval()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(interval).get(timeout=60) == expected


@pytest.mark.parametrize(
    "call",
    [
        "jelrs.bootstrap(x, 'mean', n_resamples=10**6)",
        "jelrs.bootstrap(x, 'mean', n_resamples=10**6, workers=1)",
        "jelrs.jel(x, calibration='bootstrap', n_resamples=10**6)",
        "jelrs.jel(x, 'iqr', groups=np.arange(len(x)) // 2)",
    ],
)
def test_ctrl_c_stops_a_long_call(call):
    script = f"""
import signal, threading, numpy as np, jelrs
signal.signal(signal.SIGINT, signal.default_int_handler)
x = np.random.default_rng(0).normal(size=1_000_000)
threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
try:
    {call}
except KeyboardInterrupt:
    print(jelrs.jel(x).status)
"""
    # Each call would run for many minutes.
    assert (
        subprocess.run(
            [sys.executable, "-c", script], capture_output=True, text=True, timeout=30
        ).stdout
        == "ok\n"
    )


def test_the_gil_is_released():
    worker = threading.Thread(
        target=lambda: jelrs.bootstrap(LARGE, "mean", n_resamples=1000, workers=1)
    )
    worker.start()
    turns = 0
    while worker.is_alive():
        time.sleep(0.001)
        turns += 1
    assert turns > 10


def test_python_threads_get_the_serial_answers():
    with ThreadPoolExecutor(8) as threads:
        assert set(threads.map(lambda _: interval(), range(32))) == {interval()}


def test_importing_loads_nothing_heavy():
    heavy = "{'scipy', 'narwhals', 'pandas', 'matplotlib', 'joblib', 'tqdm'}"
    assert (
        run_python("-c", f"import sys, jelrs; print({heavy} & set(sys.modules))").stdout
        == "set()\n"
    )


def test_the_stubs_match_the_extension():
    import ast
    import inspect
    from pathlib import Path

    def assert_same_names(body, owner):
        stubbed = {
            getattr(node, "name", None) or node.target.id: node
            for node in body
            if not isinstance(node, ast.Import | ast.ImportFrom | ast.Expr)
            and not ast.unparse(node).startswith("@type_check_only")
        }
        assert {name for name in stubbed if name[0] != "_"} == {
            name for name in vars(owner) if name[0] != "_"
        }
        for name, node in stubbed.items():
            if name == "Status":
                assert {member.targets[0].id for member in node.body} <= set(dir(owner.Status))
            elif isinstance(node, ast.ClassDef):
                assert_same_names(node.body, getattr(owner, name))
            elif isinstance(node, ast.FunctionDef) and not node.decorator_list and name[0] != "_":
                assert [a.arg for a in node.args.args] == list(
                    inspect.signature(getattr(owner, name)).parameters
                )

    assert_same_names(
        ast.parse(Path(jelrs.__file__).with_name("_core.pyi").read_text()).body, jelrs._core
    )
