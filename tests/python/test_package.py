import re

import weft


def test_version():
    assert re.fullmatch(r"\d+\.\d+\.\d+", weft.__version__)
