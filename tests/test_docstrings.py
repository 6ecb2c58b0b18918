"""Every public object has a numpydoc docstring, and its examples give the output shown.

`pytest tests/test_docstrings.py -k Network.query` checks one object.
"""

import doctest
import inspect

import matplotlib
import pytest
from numpydoc.docscrape import NumpyDocString
from public_api import everything

PUBLIC = everything()

each_public_object = pytest.mark.parametrize("public", PUBLIC, ids=lambda public: public.name)


def docstring(public):
    """Return the object's own docstring, never one that it inherits."""
    return inspect.cleandoc(public.value.__doc__ or "")


def documented_names(section):
    """Return the names in a section, where one entry may be `first, second` or `*args`."""
    return [name.strip(" *\\") for entry in section for name in entry.name.split(",")]


def parameters(public):
    """Return the parameters that users pass, or None for a class that they never call."""
    if inspect.isclass(public.value) and not public.is_constructed_by_users:
        return None
    return [name for name in inspect.signature(public.value).parameters if name != "self"]


def test_the_list_reaches_functions_members_and_results():
    names = {public.name for public in PUBLIC}
    assert names >= {
        "bnet.load",
        "bnet.learn",
        "bnet.TooLarge",
        "bnet.Network.query",
        "bnet.Network.variables",
        "bnet.analysis.Solution.policies",
        "bnet.charts.tornado",
        "bnet.sklearn.BayesNetClassifier.fit",
        "Evaluation",
        "Explanation.probability",
        "FitReport",
        "Marginals.to_dict",
        "Page",
        "Plan",
    }
    assert not names & {"bnet.Network.engine", "bnet.charts.Figure", "Model"}


@each_public_object
def test_docstring_is_numpydoc(public):
    sections = NumpyDocString(docstring(public))
    assert len(sections["Summary"]) == 1, "begin with a summary of one line"
    assert sections["Summary"][0].endswith("."), "the summary is a sentence"

    if (expected := parameters(public)) is not None:
        documented = documented_names(sections["Parameters"] + sections["Other Parameters"])
        assert sorted(documented) == sorted(expected), "Parameters must match the signature"
    for entry in sections["Parameters"] + sections["Returns"]:
        assert entry.type, f"give the type of {entry.name}, as in `name : type`"
        assert entry.desc, f"describe {entry.name or entry.type}"

    if public.kind in ("function", "method"):
        returns = inspect.signature(public.value).return_annotation not in (None, "None")
        assert bool(sections["Returns"]) == returns, "Returns must match the annotation"

    described = documented_names(sections["Attributes"])
    missing = [name for name in public.fields if name not in described]
    assert not missing, "describe each field under Attributes"

    assert doctest.DocTestParser().get_examples("\n".join(sections["Examples"])), "give Examples"


@each_public_object
def test_examples_give_the_output_shown(public, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("Agg")
    test = doctest.DocTestParser().get_doctest(docstring(public), {}, public.name, None, 0)
    assert test.examples, "give Examples"

    # pandas pads its lines with spaces, which a docstring cannot keep.
    runner = doctest.DocTestRunner(
        verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
    )
    report = []
    if runner.run(test, out=report.append).failed:
        pytest.fail("".join(report), pytrace=False)
