"""The examples run, and the docstrings, the manual and the types keep up with the package."""

import ast
import inspect
import re
import subprocess
import sys
from pathlib import Path

import weft

ROOT = Path(__file__).parents[2]
PUBLIC = {name: getattr(weft, name) for name in weft.__all__}


def run_examples(page):
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
    assert blocks
    exec(compile("\n".join(blocks), f"<{page}>", "exec"), {"__name__": "examples"})


def test_the_readme_example(capsys):
    run_examples("README.md")
    assert capsys.readouterr().out == "5.0\n"


def test_the_manuals_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples("docs/python.md")


def test_everything_public_has_a_docstring():
    members = {name: item for name, item in vars(weft.Value).items() if not name.startswith("_")}
    documented = {name: item for name, item in PUBLIC.items() if callable(item)} | members
    assert [name for name, item in documented.items() if not item.__doc__] == []


def test_the_manual_names_every_function():
    words = set(re.findall(r"\w+", (ROOT / "docs/python.md").read_text()))
    assert [name for name, item in PUBLIC.items() if inspect.isfunction(item) and name not in words] == []


def test_importing_the_package_loads_neither_numpy_nor_the_operations():
    code = (
        "import sys, weft; print(sorted({'numpy', 'inspect', 'weft._language'} & set(sys.modules)), weft.sum.__name__)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[] sum\n"


def declared_in(block):
    """The classes, functions and variables of a stub, or of a class in it."""
    names = {node.name for node in block.body if isinstance(node, ast.ClassDef | ast.FunctionDef)}
    return names | {node.target.id for node in block.body if isinstance(node, ast.AnnAssign)}


def public(names):
    return {name for name in names if not name.startswith("_")}


def test_the_stub_lists_what_the_extension_has():
    stub = ast.parse(Path(weft.__file__).with_name("_core.pyi").read_text())
    assert public(declared_in(stub)) == public(vars(weft._core))
    for block in stub.body:
        if isinstance(block, ast.ClassDef):
            assert public(declared_in(block)) == public(vars(getattr(weft._core, block.name))), block.name
