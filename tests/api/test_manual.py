"""Every code block of the README and the manual runs."""

import re
from pathlib import Path

import matplotlib
import pytest
from matplotlib import pyplot

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.stem)
def test_page(page, tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    scripts = (ROOT / "scripts/check-package").read_text() + (ROOT / ".ci/run").read_text()
    namespace = {"__name__": "__main__"}
    for language, code in blocks(page):
        assert language in ("python", "sh")
        if language == "python":
            exec(compile(code, page, "exec"), namespace)
        else:
            # Running these here would run the tests within the tests, so CI must hold them.
            assert all(line.split("  #")[0].strip() in scripts for line in code.splitlines())
    pyplot.close("all")
