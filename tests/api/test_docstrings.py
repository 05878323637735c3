"""Every public name has a full numpydoc docstring, and its examples run."""

import doctest
import inspect

import matplotlib
import pytest
from matplotlib import pyplot
from numpydoc.docscrape import NumpyDocString

import jelrs
from jelrs import stats


def public_objects():
    """By name: the functions, the classes, and each member that a class of ours defines."""
    found = {name: getattr(jelrs, name) for name in jelrs.__all__}
    found |= {f"stats.{name}": getattr(stats, name) for name in stats.__all__}
    found = {name: value for name, value in found.items() if callable(value)}
    for cls in [value for value in found.values() if isinstance(value, type)]:
        for owner in (base for base in cls.__mro__ if base.__module__.startswith("jelrs")):
            for name, member in vars(owner).items():
                is_public = not name.startswith("_") or name == "__call__"
                is_used = inspect.getattr_static(cls, name, None) is member
                if is_public and is_used and (inspect.isfunction(member) or is_property(member)):
                    found[f"{owner.__name__}.{name}"] = member
    return found


def is_property(member):
    return isinstance(member, property)


def documented(section):
    return [name.strip("* \\") for entry in section for name in entry.name.split(",")]


PUBLIC = public_objects()
WITH_PACKAGES = PUBLIC | {"jelrs": jelrs, "stats": stats}


@pytest.mark.parametrize("name", PUBLIC)
def test_sections(name):
    member = PUBLIC[name]
    sections = NumpyDocString(inspect.cleandoc(member.__doc__))
    assert sections["Summary"]
    assert ">>>" in "".join(sections["Examples"])
    is_class = isinstance(member, type)
    is_statistic = is_class and issubclass(member, stats.Statistic)
    if not is_class:
        assert sections["Returns"]
    if is_statistic and member is not stats.Statistic:
        assert sections["Notes"] or sections["References"]
    # Users make statistics and schemes, but never results.
    if inspect.isfunction(member) or is_statistic or member in (jelrs.Blocks, jelrs.ARResiduals):
        parameters = [name for name in inspect.signature(member).parameters if name != "self"]
        assert documented(sections["Parameters"]) == parameters
        assert all(entry.type and entry.desc for entry in sections["Parameters"])


@pytest.mark.parametrize("name", WITH_PACKAGES)
def test_examples(name):
    matplotlib.use("agg")
    # The namespace is empty, so that an example can be pasted as it stands.
    examples = doctest.DocTestParser().get_doctest(
        WITH_PACKAGES[name].__doc__, {}, name, None, None
    )
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(
        examples
    )
    pyplot.close("all")
    assert attempted
    assert not failed
