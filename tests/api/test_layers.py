"""The layers of the Rust kernels, and the one Python rule that import-linter cannot see."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
KERNELS = ROOT / "src/kernels"
# From the top down.
LAYERS = [
    "engine",
    "statistics",
    "shared",
    "statistic",
    "likelihood",
    "sampling",
    "design",
    "numeric",
    "error",
]
MODULES = {
    path: [part for part in path.relative_to(KERNELS).with_suffix("").parts if part != "mod"]
    for path in sorted(KERNELS.rglob("*.rs"))
    if path != KERNELS / "mod.rs"
}


def used_modules(path):
    """What a file's paths lead to, as lists of names from `kernels` down."""
    source = path.read_text().split("#[cfg(test)]")[0]
    for start, rest, group in re.findall(
        r"(crate::kernels::|(?:super::)+)((?:\w+(?:::)?)*)(\{[^;]*\})?", source
    ):
        above = [] if start.startswith("crate") else MODULES[path][: -start.count("super")]
        for last in re.findall(r"[{,]\s*(\w+)", group) or [""]:
            yield [name for name in [*above, *rest.split("::"), last] if name]


@pytest.mark.parametrize("path", MODULES, ids=lambda path: str(path.relative_to(KERNELS)))
def test_a_kernel_uses_no_layer_above_it_and_no_other_family(path):
    layer, *family = MODULES[path][:2]
    assert not re.search("pyo3|numpy::|crate::bindings", path.read_text())
    for used in filter(None, used_modules(path)):
        assert LAYERS.index(used[0]) >= LAYERS.index(layer), used
        assert not layer == used[0] == "statistics" or used[1:2] == family, used


def test_families_have_one_name_in_python_the_registry_and_the_kernels():
    def names(folder):
        return {path.stem.lstrip("_") for path in (ROOT / folder).iterdir()} - {"mod"}

    families = names("src/bindings/registry")
    assert families <= names("python/jelrs/stats")
    assert families == names("src/kernels/statistics") - {"high_dimensional"}


def test_python_layers_take_only_the_extension_and_the_statistics_from_the_package_itself():
    for path in (ROOT / "python/jelrs").rglob("*.py"):
        taken = re.findall(r"^ *(from jelrs import .*|import jelrs)$", path.read_text(), re.M)
        assert set(taken) <= {"from jelrs import _core", "from jelrs import stats"}, path
