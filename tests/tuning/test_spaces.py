"""Parameters, conditions and irace's files."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from support import in_r

import pyspot as ps
from pyspot.tuning.conditions import condition
from pyspot.tuning.space import Space

IRACE = """# name  switch  type  values  condition
algorithm  "--"          c      (as, mmas, "a,#b")   # a comment
local      "--local "    o      (0, 1, 02)
alpha      "--alpha="    r      (0.00, 5.00)
ants       "--ants "     i,log  (5, 100)
rank       "-r "         i      (1, 100)  | algorithm %in% c("as", "mmas") && local != 0
deep       ""            r,log  (1e-3, 1) | rank > 50

[forbidden]
alpha == 0 & ants < 10

[global]
digits = 2
"""


def drawn(space, count=4000):
    space = Space(space)
    return [space.settings(point) for point in space.deactivated(space.sample(count, np.random.default_rng(0)))]


def test_values_are_uniform_on_their_scales_and_have_their_types():
    space = {"r": ps.Real(0.01, 100, log=True), "i": ps.Integer(1, 4), "c": ps.Choice(["a", 2, None, 0.5])}
    rows = drawn(space)
    assert np.quantile([row["r"] for row in rows], [0.25, 0.5, 0.75]) == pytest.approx([0.1, 1, 10], rel=0.01)
    assert np.bincount([row["i"] for row in rows]).tolist() == [0, 1000, 1000, 1000, 1000]
    assert [[row["c"] for row in rows].count(value) for value in space["c"].values] == [1000] * 4
    assert {(type(row["r"]), type(row["i"])) for row in rows} == {(float, int)}
    assert max(len(repr(row["r"])) for row in rows) <= 7


@pytest.mark.parametrize("real", [ps.Real(0.9999, 0.99999), ps.Real(-3e9, 1e9), ps.Real(1e-30, 1e-20, log=True)])
def test_rounding_keeps_a_thousand_values_of_any_range(real):
    values = {row["x"] for row in drawn({"x": real})}
    assert len(values) > 890 and real.low <= min(values) and max(values) <= real.high
    assert all(real.value(float(real.coordinate(value))) == value for value in values)


def test_a_parameter_is_active_only_if_its_parents_are():
    space = {
        "c": ps.Real(0, 1, when="b > 2"),
        "b": ps.Integer(1, 4, when={"a": ["x"]}),
        "a": ps.Choice(["x", "y"]),
    }
    rows = drawn(space, 200)
    assert all(("b" in row) == (row["a"] == "x") and ("c" in row) == (row.get("b", 0) > 2) for row in rows)
    assert {len(row) for row in rows} == {1, 2, 3}


def test_conditions_mean_what_they_mean_in_r():
    texts = [
        "a > 1 | k == 'x'",
        "!(a > 1) & k != 'y'",
        "!a %in% c(1, 3) || k %in% 'x' && a == 1",
        "a * 2 - 1 >= 3 / a + -1",
        "is.na(a) | a %% 2 == 1",
        "k == 1 | as.numeric(a) < 2",
        "!(k == 'x' & a < 3)",
    ]
    cases = list(itertools.product([1, 2, 3, None], ["x", "y", "1", None]))
    spelled = [["NA" if value is None else repr(value) for value in case] for case in cases]
    calls = [f"isTRUE(with(list(a = {a}, k = {k}), {text}))" for text in texts for a, k in spelled]
    ours = [condition(text).holds({"a": a, "k": k}) for text in texts for a, k in cases]
    assert ours == in_r("c(" + ",\n".join(calls) + ")").astype(bool).tolist()


def test_python_s_spelling_works_too():
    rule = condition("not a > 1 and k not in ['x', 'y'] or k in ('z')")
    assert [rule.holds({"a": a, "k": k}) for a, k in [(1, "w"), (1, "x"), (2, "w"), (2, "z")]] == [1, 0, 0, 1]


def test_an_irace_file_is_read():
    Path("p.txt").write_text(IRACE)
    space = ps.read_irace("p.txt")
    assert space["algorithm"].values == ("as", "mmas", "a,#b") and space["local"].values == (0, 1, "02")
    assert (space["alpha"], space["ants"]) == (ps.Real(0, 5), ps.Integer(5, 100, log=True))
    for row in drawn(space, 200):
        assert ("rank" in row) == (row["algorithm"] != "a,#b" and row["local"] != 0)
        assert ("deep" in row) == (row.get("rank", 0) > 50)
    assert [space.forbids({"alpha": 0.0, "ants": ants}) for ants in (9, 10)] == [True, False]
    settings = {"algorithm": "as", "local": 0, "alpha": 1.5, "ants": 7, "rank": None, "deep": None}
    command = ps.Program(["aco", *space.switches], settings).arguments()
    assert command == ["aco", "--as", "--local", "0", "--alpha=1.5", "--ants", "7"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('b "" r (0, 1) | system("touch hacked")', "the function 'system'"),
        ('b "" r (0, 1) | a == 1; 2', "';'"),
        ('b "" r (0, 1) | a ==', "sudden end"),
        ('b "" r (0, 1) | aa == 1', "Did you mean 'a'"),
        ('b "" r (0, 1) | a == "three"', "value of a"),
        ('b "" i (1, "a")', "depend on nothing"),
        ('b "" i (1, 2.5)', "whole numbers"),
        ('b "" r,log (0, 1)', "above 0"),
        ('b "" x (0, 1)', "Unknown type"),
        ('b "" c (x,, y)', "commas"),
        ('a "" r (0, 1)', "twice"),
        ("b r (0, 1)", "Expected name"),
        ("[other]", "Unknown section"),
    ],
)
def test_what_is_not_understood_is_an_error_with_its_line(line, message):
    Path("p.txt").write_text(f'a "" c (1, 2)\n\n{line}\n')
    with pytest.raises(ps.InputError, match=f"p.txt, line 3: .*{message}"):
        ps.read_irace("p.txt")
    assert not Path("hacked").exists()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ps.Real(1, 1), "the lower first"),
        (lambda: ps.Real(0, np.inf), "finite"),
        (lambda: ps.Integer(1, 5, default=9), "not among"),
        (lambda: ps.Choice("abc"), "list of values"),
        (lambda: ps.Choice([1, 1]), "twice"),
        (lambda: ps.Choice([print]), "a name"),
        (lambda: Space({"a": (0, 1)}), "must be a Real"),
        (lambda: Space({"a": ps.Real(0, 1, when="b > 0"), "b": ps.Real(0, 1, when="a > 0")}), "circle"),
        (lambda: Space({"a": ps.Choice(["on", "off"])}, [{"a": "of"}]), "Did you mean 'off'"),
    ],
)
def test_bad_spaces_are_refused(make, message):
    with pytest.raises(ps.InputError, match=message):
        make()
