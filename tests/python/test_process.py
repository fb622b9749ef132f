"""Signals, threads, forks, other libraries and the end of the process. Each case has a process of its own."""

import importlib.util
import os
import subprocess
import sys
import textwrap

import pytest

import weft

PRELUDE = """
import os, signal, threading, time
import numpy as np
import weft

def endless(n):
    return weft.while_loop(n, lambda k: k != 0, lambda k: k * 3)

def expect_interrupt(function, *arguments):
    threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        function(*arguments)
    except KeyboardInterrupt:
        return
    raise AssertionError("the call ended by itself")

def check_weft(device="cpu"):
    x = np.linspace(0, 1, 300_000)
    total = weft.jit(lambda x: weft.sum(weft.sin(x)), device=device, threads=2)(x)
    np.testing.assert_allclose(total, np.sin(x).sum())
"""


def run(folder, body, first=""):
    """The program must end well, and say nothing on standard error."""
    program = folder / "program.py"
    program.write_text(first + PRELUDE + textwrap.dedent(body))
    command = [sys.executable, "-W", "ignore::DeprecationWarning", program]
    child = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert child.returncode == 0 and not child.stderr, child.stderr


def has_opencl():
    return any(device.name.startswith("opencl") for device in weft.devices())


def test_import_leaves_numpy_alone():
    subprocess.run([sys.executable, "-c", "import sys, weft; assert 'numpy' not in sys.modules"], check=True)


@pytest.mark.parametrize("device", ["cpu", "interp"])
def test_ctrl_c_stops_every_kind_of_long_call(tmp_path, device):
    """The timer's thread could not send the signal if the call held the GIL."""
    (tmp_path / "long.weft").write_text(
        """
def fib(n: i64) -> i64 = if n < 2 then n else fib(n - 1) + fib(n - 2)
def total(n: i64) = sum([i * i % 7 for i < n])
def wrapped(x: f64[m], n: i64) = sum([x[i % m] for i < n])
def each(x, f) = v => sum(map(w => f(v * w + 1), x))
def nested(x: f64[_]) = each(x, each(x, each(x, each(x, each(x, each(x, each(x, sqrt)))))))(1.0)
"""
    )
    run(
        tmp_path,
        f"""
        jit = weft.jit(device="{device}", threads=2)
        script = weft.load("{tmp_path}/long.weft", device="{device}", threads=2)
        big = np.ones(200_000)
        cases = [
            (jit(endless), [0], [1]),
            (jit(lambda x: weft.scan(weft.max, 0, weft.map(endless, x))), [np.zeros(9, int)], [np.ones(200_000, int)]),
            (jit(lambda x, n: weft.for_loop(n, x, lambda i, x: x[::-1] + 1)), [big, 1], [big, 10**15]),
            (jit(lambda n: weft.for_loop(n, 1.0, lambda i, s: s * 0.5 + 1)), [1], [10**15]),
            (script.fib, [12], [90]),
            (script.nested, [np.ones(2)], [np.ones(100)]),
        ]
        if "{device}" == "cpu":  # The interpreter would need memory for each term.
            cases += [(script.total, [3], [10**15]), (script.wrapped, [big, 3], [big, 10**15])]
        for function, short, long in cases:
            before = np.asarray(function(*short))
            signal.signal(signal.SIGINT, signal.default_int_handler)
            expect_interrupt(function, *long)
            np.testing.assert_array_equal(function(*short), before)
        """,
    )


def test_interrupted_calls_leak_nothing(tmp_path):
    run(
        tmp_path,
        """
        def megabytes():
            with open("/proc/self/statm") as sizes:
                return int(sizes.read().split()[0]) * os.sysconf("SC_PAGE_SIZE") >> 20

        f = weft.jit(lambda x: weft.while_loop(x + 1, lambda x: x[0] > 0, lambda x: x[::-1] + 1), threads=1)
        x = np.ones(4_000_000)
        f(-x)
        sizes = []
        for _ in range(12):
            expect_interrupt(f, x)
            sizes.append(megabytes())
        assert sizes[-1] - sizes[3] < 150, sizes
        """,
    )


def test_a_handler_that_raises_nothing_lets_the_call_go_on(tmp_path):
    run(
        tmp_path,
        """
        heard = []
        def handler(number, frame):
            heard.append(number)
            if len(heard) == 2:
                raise KeyboardInterrupt
            threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()

        f = weft.jit(endless)
        f(0)
        signal.signal(signal.SIGINT, handler)
        expect_interrupt(f, 1)
        assert len(heard) == 2 and signal.getsignal(signal.SIGINT) is handler
        """,
    )


def test_the_process_ends_while_daemon_threads_are_in_calls(tmp_path):
    run(
        tmp_path,
        """
        f = weft.jit(endless)
        kept = weft.jit(lambda x: x + 1)(np.ones(3))
        f(0)
        def call_often():
            while True:
                f(0)
        threading.Thread(target=f, args=[1], daemon=True).start()
        threading.Thread(target=call_often, daemon=True).start()
        time.sleep(0.05)
        """,
    )


def test_forked_children_run_and_compile_while_the_parent_does(tmp_path):
    run(
        tmp_path,
        """
        import multiprocessing

        @weft.jit(threads=2, device="cpu")
        def squares(x):
            return x * x

        def work(k):
            check_weft()
            f = weft.jit(endless)
            f(0)
            signal.signal(signal.SIGINT, signal.default_int_handler)
            expect_interrupt(f, 1)
            return squares(np.full(500_000, k))

        def keep_busy():
            while not done:
                check_weft()

        done = False
        check_weft()  # A fork must not fall into an import.
        squares(np.full(500_000, 1))
        busy = threading.Thread(target=keep_busy)
        busy.start()
        with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
            assert [result[-1] for result in pool.map(work, range(4), 1)] == [0, 1, 4, 9]
        done = True
        busy.join()
        """,
    )


def test_a_forked_child_refuses_the_opencl_of_its_parent(tmp_path):
    if not has_opencl():
        pytest.skip("there is no OpenCL device")
    run(
        tmp_path,
        """
        f = weft.jit(lambda x: x + 1, device="opencl")
        assert f(np.ones(3, np.float32))[0] == 2
        if os.fork() == 0:
            check_weft("auto")
            for function in (f, weft.jit(lambda x: x, device="opencl")):
                try:
                    function(np.ones(3, np.float32))
                    os._exit(1)
                except weft.Error as error:
                    assert "forked" in str(error), error
            os._exit(0)
        assert os.wait()[1] == 0
        """,
    )


RIVALS = {
    "jax": """
import jax
def check_rival():
    assert jax.jit(lambda x: (x * x).sum())(jax.numpy.arange(4.0)) == 14
def exchange():
    result = weft.jit(lambda x: x + 1)(jax.numpy.arange(4.0))
    assert jax.numpy.from_dlpack(result).tolist() == jax.numpy.asarray(result).tolist() == [1, 2, 3, 4]
""",
    "numba": """
import numba
def total(n):
    s = 0
    for i in numba.prange(n):
        s += i
    return s
def check_rival():
    assert numba.njit(total, parallel=True)(1000) == 499500
def exchange():
    assert numba.njit(lambda x: x.sum())(np.asarray(weft.jit(lambda x: x + 1)(np.arange(4)))) == 10
""",
}


@pytest.mark.parametrize("rival_first", [True, False])
@pytest.mark.parametrize("rival", RIVALS)
def test_beside_another_compiler(tmp_path, rival, rival_first):
    if importlib.util.find_spec(rival) is None:
        pytest.skip(f"{rival} is not installed")
    start = RIVALS[rival] + "check_rival()\n"
    rest = "check_weft()\n" + ("check_weft('opencl')\n" if has_opencl() else "") + "exchange()\ncheck_rival()\n"
    run(tmp_path, rest if rival_first else "check_weft()\n" + start + rest, first=start if rival_first else "")


def test_the_command(tmp_path):
    (tmp_path / "a.weft").write_text("def main(x: i32[n]) = sum(x)")

    def command(*words):
        return subprocess.run([sys.executable, "-m", "weft", *words], capture_output=True, text=True)

    assert command("run", tmp_path / "a.weft", "[1,2,3]").stdout == "6\n"
    assert command("--version").stdout == f"weft {weft.__version__}\n"
    assert command("run").returncode == 2


def test_tuning_reports_progress_and_passes_on_its_errors(tmp_path):
    run(
        tmp_path,
        f"""
        os.environ["WEFT_CACHE_DIR"] = {os.fspath(tmp_path)!r}
        def stop(device, done):
            raise LookupError(device)
        try:
            weft.tune("cpu", threads=1, progress=stop)
            raise AssertionError("it reported nothing")
        except LookupError as error:
            assert error.args[0].startswith("cpu")
        """,
    )
