"""Branches, loops and recursion, and the types that their values settle on."""

import functools
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pytest
from agreement import assert_same, run

import weft

X = np.array([3, -1, 4, 1, -5], np.float32)


def test_only_the_chosen_branch_runs():
    f = weft.jit(lambda k: weft.map(lambda n: weft.if_else(n == 0, lambda: 0, lambda: 12 // n), k))
    assert_same(f(np.int8([0, 5])), np.int8([0, 2]))


def test_a_long_chain_of_branches_is_traced_in_linear_time():
    calls = []

    def lookup(x, key):
        calls.append(key)
        return x if key == 40 else weft.if_else(x == key, lambda: -key, lambda: lookup(x, key + 1))

    assert_same(run(lambda x: weft.map(lambda a: lookup(a, 0), x), X), np.float32([-3, -1, -4, -1, -5]))
    assert len(calls) == 41


def test_a_branch_may_give_nothing():
    def check(x):
        weft.if_else(x[0] > 0, lambda: weft.assert_that(x[1] > 0, "both"), lambda: None)
        return x

    assert_same(run(check, -X), -X)
    with pytest.raises(AssertionError, match="both"):
        run(check, X)


def test_a_python_number_as_state_takes_the_type_that_the_body_gives():
    def sums(x):
        return weft.for_loop(weft.len(x), (0, 0, 0), lambda i, a, b, n: (a + x[i], b + a, n + 1))

    assert_same(run(sums, X), (X.sum(), X.cumsum()[:-1].sum(), 5))


def test_state_widens_as_a_python_variable_would():
    assert_same(run(lambda x: weft.for_loop(2, x, lambda i, s: s + np.float64(1)), X), np.float64(X) + 2)


def test_while_loops_over_scalars_and_over_arrays_that_shrink():
    def collatz(n):
        return weft.while_loop(
            (n, 0), lambda n, _: n != 1, lambda n, k: (weft.where(n % 2 == 0, n // 2, 3 * n + 1), k + 1)
        )[1]

    assert_same(weft.jit(lambda k: weft.map(collatz, k))(np.int32([1, 6, 27])), np.array([0, 8, 111]))
    assert_same(run(lambda x: weft.while_loop(lambda a: weft.len(a) > 2, lambda a: a[1:], x), X), X[-2:])


@weft.recursive
def gcd(a, b):
    return weft.if_else(b == 0, lambda: a, lambda: gcd(b, a % b))


@weft.recursive
def is_even(n):
    return weft.if_else(n != 0, lambda: is_odd(n - 1), lambda: True)


@weft.recursive
def is_odd(n):
    return weft.if_else(n == 0, lambda: False, lambda: is_even(n - 1))


def test_tail_calls_use_no_stack():
    assert gcd(12, 18) == 6
    assert_same(weft.jit(lambda k: weft.map(lambda n: gcd(n, 12), k))(np.uint8([8, 9])), np.uint8([4, 3]))
    assert weft.jit(is_even)(10**7) and not is_even(7)


def test_recursion_finds_the_types_of_its_parameters_and_result():
    def total(x):
        @weft.recursive
        def go(i, f, acc=0):
            return weft.if_else(i == weft.len(x), lambda: acc, lambda: go(i + 1, f, acc=acc + f(x[i])))

        @weft.recursive
        def halves(a):
            n = weft.len(a)
            return weft.if_else(n == 0, lambda: 0, lambda: a[0] + halves(a[1 : n // 2 + 1]) + halves(a[n // 2 + 1 :]))

        return go(0, abs), halves(x)

    assert_same(run(total, X), (abs(X).sum(), X.sum()))


def test_recursion_without_a_branch_declares_its_result():
    def count(parents, returns):
        @weft.recursive(returns=returns)
        def size(node):
            children = weft.filter(lambda child: parents[child] == node, weft.iota(weft.len(parents)))
            return 1 + weft.sum(weft.map(size, children))

        return size(0)

    parents = np.array([-1, 0, 0, 1, -1])
    assert_same(run(functools.partial(count, returns=weft.i32), parents), np.int32(4))
    with pytest.raises(TypeError, match="returns="):
        run(functools.partial(count, returns=None), parents)


def test_threads_trace_at_the_same_time():
    barrier = Barrier(4)

    def scaled(scale):
        def element(a):
            barrier.wait(timeout=60)
            return a * scale

        return run(lambda x: weft.map(element, x), X)

    with ThreadPoolExecutor(4) as pool:
        assert_same(list(pool.map(scaled, range(4))), [X * scale for scale in range(4)])
