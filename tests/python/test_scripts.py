"""Text programs, called from Python."""

import ctypes
import pickle

import numpy as np
import pytest

import weft

TEXT = """
def main(a: f32, x: f32[n]) = a * x
def narrow(k: u8, x: i32[n]) = i32(k) + sum(x)
def rows(m: f64[r, c]) = r
def centre(p: {x: f64, y: f64}[n]) = {x = sum(p.x) / f64(n), y = sum(p.y) / f64(n)}
def swap(pair: (i32, f32[n])) = (pair.1, pair.0)
def pick(x: i64[n], i: i64) = x[i]
"""
X = np.arange(3, dtype=np.float32)


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    path = tmp_path_factory.mktemp("scripts") / "prog.weft"
    path.write_text(TEXT)
    return weft.load(path)


def test_calls_by_position_and_by_name(script):
    for result in [script.main(2.0, X), script.main(2, X), script.main(x=X, a=2.0), script["main"](2.0, x=X)]:
        np.testing.assert_array_equal(np.asarray(result), 2 * X, strict=True)
    assert script.main.__doc__ == "main(a: f32, x: f32[_])"
    assert pickle.loads(pickle.dumps(script.main))(3, X)[1] == 3


def test_data_converts_if_no_value_changes(script):
    assert script.narrow(200, np.arange(4)) == script.narrow(np.int64(200), [1.0, 5.0]) == 206
    assert script.main(1, np.array([0.5, np.nan]))[0] == 0.5
    assert script.main(1, [0.1])[0] == np.float32(0.1)
    assert script.rows([]) == 0


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("narrow", (256, [1]), "argument 'k' must be u8.*256"),
        ("narrow", (-1, [1]), "argument 'k' must be u8.*-1"),
        ("narrow", (1, [1.5]), r"argument 'x' must be i32\[_\].*1\.5"),
        ("main", (1, np.array([0.1])), r"astype\(numpy.float32\)"),
        ("main", (1, np.ones((2, 2), np.float32)), "of rank 2"),
        ("main", (1, "text"), "but is a str"),
        ("main", (1,), "takes 2 arguments"),
        ("centre", ({"x": X, "z": X},), "a record of x, z"),
    ],
)
def test_arguments_that_do_not_fit(script, name, arguments, message):
    with pytest.raises(weft.Error, match=message):
        script[name](*arguments)


def test_records_and_tuples(script):
    table = np.array([(4, 1), (6, 3)], [("y", "f8"), ("x", "f8")])
    for points in [table, {"y": table["y"], "x": table["x"]}, ([1, 3], [4, 6]), [{"x": 1, "y": 4}, {"x": 3, "y": 6}]]:
        centre = script.centre(points)
        assert (centre.x, centre.y) == tuple(centre) == (2, 5)
    values, count = script.swap((7, [1, 2]))
    assert values.tolist() == [1, 2] and count == 7 and count.dtype == np.int32


def test_inside_a_trace(script):
    assert weft.jit(lambda x: weft.sum(script.main(2, x + 1)))(X) == 12


def test_errors_name_the_line_of_the_text(script):
    with pytest.raises(IndexError, match=r"prog.weft:7:.*index 5 is out of bounds for size 2"):
        script.pick([1, 2], 5)
    with pytest.raises(AttributeError, match="main"):
        script.mian
    with pytest.raises(weft.Error, match="absent.weft"):
        weft.load("absent.weft")


def test_export(tmp_path):
    (tmp_path / "prog.weft").write_text(TEXT)
    weft.export(tmp_path / "prog.weft", tmp_path / "out", "narrow", name="small")
    library = ctypes.CDLL(str(tmp_path / "out/libsmall.so"))
    assert hasattr(library, "small_narrow") and not hasattr(library, "small_main")
    with pytest.raises(weft.Error, match="absent"):
        weft.export(tmp_path / "prog.weft", tmp_path / "out", "absent")
