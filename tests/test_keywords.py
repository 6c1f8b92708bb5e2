"""The public names: their keywords and their documentation."""

import inspect

import pytest
from support import cli, simulated

import pyspot as ps
from pyspot import options
from pyspot.classical.overall import MODELS
from pyspot.classical.pairwise import PAIRWISE
from pyspot.numerics.adjust import ADJUSTMENTS
from pyspot.racing.rules import TESTS

PUBLIC = {name: getattr(module, name) for module in (ps.stats, ps.plots, ps.paper, ps) for name in module.__all__}
FUNCTIONS = {
    name: value for name, value in PUBLIC.items() if inspect.isfunction(value) and name in ps.__all__ and name != "grid"
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_option_is_an_explicit_and_documented_keyword(name):
    parameters = inspect.signature(FUNCTIONS[name]).parameters
    assert all(parameter.kind is not parameter.VAR_KEYWORD for parameter in parameters.values())
    documented = " ".join(line.partition(":")[0] for line in FUNCTIONS[name].__doc__.splitlines() if ":" in line)
    assert set(parameters) - set(documented.replace(",", " ").split()) == set()
    assert "Returns:" in FUNCTIONS[name].__doc__


def test_every_public_name_and_method_has_a_docstring():
    members = dict(PUBLIC)
    for name, value in PUBLIC.items():
        if inspect.isclass(value) and not issubclass(value, Exception):
            found = inspect.getmembers(value, lambda member: inspect.isfunction(member) or isinstance(member, property))
            members |= {f"{name}.{key}": member for key, member in found if not key.startswith("_")}
    assert [name for name, value in members.items() if not inspect.getdoc(value)] == []


def test_a_typo_is_reported_as_one():
    with pytest.raises(TypeError, match=r"Unknown keyword 'alpah'. Did you mean 'alpha'"):
        ps.analyze(simulated(), alpah=0.1)


def test_a_message_names_the_keyword_or_the_flag():
    simulated().to_csv("runs.csv", index=False)
    with pytest.raises(ps.InputError, match="`first_test` must be"):
        ps.race("runs.csv", first_test=1)
    assert "--first-test must be" in cli("race", "runs.csv", "--first-test", 1).stderr


def test_each_choice_has_its_implementation():
    offered = [options.MODELS, options.PAIRWISE, options.ADJUSTMENTS, options.RACE_TESTS]
    assert offered == [tuple(MODELS), (*PAIRWISE, "none"), tuple(ADJUSTMENTS), tuple(TESTS)]
