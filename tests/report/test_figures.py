"""Figures show the numbers of the tables, and stay legible in a column."""

from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from support import frame_of, simulated

import pyspot as ps
from pyspot.plots import style
from pyspot.report.illustrations import illustrations


def lines_of(ax, kind):
    return [line for line in ax.lines if (line.get_gid() or "").startswith(kind)]


def joined_by_bars(ax):
    """The pairs of names whose lines one bar crosses, read as a reader would."""
    name_at = {tuple(text.xy): text.get_text() for text in ax.texts}
    hanging = {name_at[tuple(line.get_xydata()[-1])]: line.get_xdata()[1] for line in lines_of(ax, "algorithm")}
    crossed = [
        [name for name, x in hanging.items() if min(bar.get_xdata()) <= x <= max(bar.get_xdata())]
        for bar in lines_of(ax, "group")
    ]
    return {pair for names in crossed for pair in combinations(names, 2)}


@given(st.lists(st.sampled_from([0.0, 0.01, 0.5, 1.0, np.nan]), min_size=15, max_size=15), st.booleans())
def test_a_diagram_never_joins_what_the_text_separates(p, are_tied):
    comparison = ps.test(simulated(6, 5, 1)).comparison
    means = comparison.means.assign(mean=3.5) if are_tied else comparison.means
    comparison = replace(comparison, means=means, pairs=comparison.pairs.assign(p=p), wins=np.ones(15))
    ax = ps.plots.critical_difference(comparison, Figure().add_subplot())
    joined, pairs = joined_by_bars(ax), comparison.pairs[["a", "b", "p"]].to_numpy()
    unseparated = {(a, b) for a, b, p in pairs if p >= 0.05}
    assert joined <= unseparated
    assert joined >= unseparated & set(pairwise(comparison.algorithms))
    assert (len(joined) == sum(not p < 0.05 for *_, p in pairs)) == ("No bar fits" not in ax.get_xlabel())


@pytest.mark.parametrize(("basis", "maximize"), [("ranks", False), ("ranks", True), ("means", False), ("means", True)])
def test_in_a_diagram_each_name_hangs_from_its_mean_with_the_best_on_the_left(basis, maximize):
    analysis = ps.analyze(simulated(5, 12, 1), basis=basis, maximize=maximize)
    ax = ps.plots.critical_difference(analysis)
    left, right = ax.get_xlim()
    starts = [left + (right - left) * line.get_xdata()[0] for line in lines_of(ax, "algorithm")]
    np.testing.assert_allclose(starts, analysis.lead.means["mean"])
    assert [text.get_text() for text in ax.texts] == analysis.lead.algorithms
    assert [text.xy[0] < 0 for text in ax.texts] == [True, True, True, False, False]
    assert (left, right) == (1, 5) if basis == "ranks" else (left > right) == maximize


def intervals_in(ax):
    return [segment[:, 0].tolist() for segment in ax.collections[0].get_segments()]


@pytest.mark.parametrize("basis", ["means", "ranks"])
def test_plots_draw_the_verdicts_numbers_on_the_given_axes(basis):
    analysis, ax = ps.analyze(simulated(spread=3), basis=basis), Figure().add_subplot()
    lead = analysis.lead
    assert ps.plots.differences(analysis, ax) is ax
    assert 0 < lead.separated.sum() < 6
    assert intervals_in(ax) == lead.pairs.loc[lead.separated, ["lower", "upper"]].to_numpy().tolist()
    assert intervals_in(ps.plots.means(analysis)) == lead.means[["lower", "upper"]].to_numpy().tolist()
    figure = Figure()
    assert ps.plots.residuals(analysis, figure) is figure and len(figure.axes) == 4


def test_intervals_that_would_contradict_the_verdict_are_not_drawn():
    frame = simulated(6, 10, 1, spread=3)
    wilcoxon, nemenyi = (ps.test(frame, method="friedman", pairwise=name) for name in ("wilcoxon", "nemenyi"))
    assert wilcoxon.comparison.separated.sum() > nemenyi.comparison.separated.sum()
    assert [len(intervals_in(ps.plots.means(test))) for test in (wilcoxon, nemenyi)] == [0, 6]
    with pytest.raises(ps.InputError, match="rests on ranks"):
        ps.plots.predictions(ps.analyze(frame, basis="ranks"))


def test_the_interaction_figure_keeps_the_algorithm_and_instance_that_stand_out():
    values = np.random.default_rng(0).normal(size=(60, 12)) + np.arange(12)
    values[37, 10] += 80
    analysis = ps.analyze(frame_of(values))
    assert analysis.ranked.dominant == ["i037"] and "a10 varies" in " ".join(analysis.assumptions.findings)
    ax = ps.plots.interaction(analysis)
    names = [text.get_text() for text in ax.figure.legends[0].get_texts()]
    assert len(names) == 6 and {"a00", "a10"} <= set(names)
    assert [label.get_text() for label in ax.get_xticklabels()] == ["i037"]
    assert [ax.get_xticks()[0], values[37, 10]] in [point for line in ax.lines for point in line.get_xydata().tolist()]


def test_axes_are_logarithmic_where_values_span_orders_of_magnitude():
    normal = np.random.default_rng(0).normal(size=(40, 3))
    wide = 10 ** (3 * normal)
    tables = [normal, np.abs(normal), wide, np.where(normal < -1, 0, wide)]
    drawn = [ps.plots.boxes(frame_of(table)) for table in tables]
    assert [ax.get_xscale() for ax in drawn] == ["linear", "linear", "log", "symlog"]
    assert ["log scale" in ax.get_xlabel().replace("\n", " ") for ax in drawn] == [False, False, True, True]
    assert all(
        ax.get_xlim()[0] <= table.min() and table.max() <= ax.get_xlim()[1]
        for ax, table in zip(drawn, tables, strict=True)
    )


@pytest.mark.parametrize("scale", ["linear", "log"])
@pytest.mark.parametrize("limits", [(0.1, 1), (3.27e7, 3.29e7), (2e-9, 7e-9), (1000.001, 1000.004), (1e-8, 1e8)])
def test_a_ticks_label_is_its_whole_value(limits, scale):
    ax = style.axes(None)
    if scale == "log":
        ax.set_yscale("log")
    ax.set_ylim(limits)
    ax.figure.draw_without_rendering()
    ticks = [tick for tick in ax.yaxis._update_ticks() if tick.label1.get_text()]
    assert len(ticks) > 1 and not ax.yaxis.get_offset_text().get_text()
    for tick in ticks:
        text = tick.label1.get_text()
        digits = text.rstrip("⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
        exponent = text[len(digits) :].translate(str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789"))
        value = f"{digits.removesuffix('10').removesuffix('×') or 1}e{exponent}" if exponent else text
        assert float(value) == pytest.approx(tick.get_loc(), rel=1e-12, abs=0)


def test_lines_differ_without_their_colours():
    looks = [style.series(number) for number in range(8)]
    assert len({look["marker"] for look in looks}) == len({look["linestyle"] for look in looks}) == 8


@pytest.mark.parametrize(
    ("k", "n", "long", "width"),
    [(2, 4, False, 3.5), (12, 4, True, 3.5), (12, 900, False, 3.5), (100, 30, True, 3.5), (18, 30, True, 7.16)],
)
def test_no_label_overlaps_another_or_leaves_the_figure(k, n, long, width):
    names = [
        f"A rather long name of configuration {number} with restarts and {number % 3} islands" for number in range(k)
    ]
    frame = simulated(k, n, 2, names=names if long else None)
    frame["instance"] = ("some/folder/of/instances/" if long else "") + frame["instance"]
    frame["value"] *= 1e6 if long else 1
    results = [
        *(ps.analyze(frame, basis=basis) for basis in ("means", "ranks")),
        ps.race(frame, first_test=2, log=None),
    ]
    for illustration in (figure for result in results for figure in illustrations(result)):
        with ps.plots.figure_width(width):
            figure = illustration.draw().figure
        figure.draw_without_rendering()
        texts = [*figure.texts, *(text for legend in figure.legends for text in legend.get_texts())]
        for ax in figure.axes:
            ticks = [*ax.xaxis._update_ticks(), *ax.yaxis._update_ticks()]
            texts += [ax.title, ax.xaxis.label, ax.yaxis.label, *ax.texts]
            texts += [label for tick in ticks for label in (tick.label1, tick.label2) if label.get_visible()]
        boxes = [(text.get_window_extent().padded(-1), text.get_text()) for text in texts if text.get_text()]
        outside = [text for box, text in boxes if not all(figure.bbox.contains(*end) for end in (box.p0, box.p1))]
        touching = [(a, b) for (first, a), (second, b) in combinations(boxes, 2) if first.overlaps(second)]
        assert (outside, touching) == ([], []), illustration.name
        assert figure.get_figheight() < 8.5, illustration.name


@given(st.lists(st.text("ab1 /", min_size=1, max_size=90), min_size=1, max_size=6, unique=True))
def test_shortened_names_stay_apart(names):
    assert len(set(style.fitted(names))) == len(names)


@pytest.mark.parametrize(
    ("pattern", "parts"),
    [
        ("/home/user/benchmarks/solvers/{}/release/bin/solver", ["cadical", "kissat"]),
        ("ES(mutation=gauss, sigma={}, selection=plus, restarts=yes)", ["0.125", "0.1255", "12.5"]),
        ("minisathack{}_2011-03-02_fixed", ["EBMini", "contra", "LR"]),
    ],
)
def test_shortened_names_keep_what_tells_them_apart(pattern, parts):
    short = style.fitted([*(pattern.format(part) for part in parts), "random"], 20, 1)
    assert all(part in name and len(name) <= 20 for part, name in zip([*parts, "random"], short, strict=True))


def test_pictures_of_instances():
    for problems in (
        ps.TimeSeries(),
        ps.GaussianLandscapes(2),
        ps.GaussianLandscapes(5),
        ps.PerturbedSeries(np.arange(24.0), 4),
    ):
        figure = ps.plots.instances(ps.Design(problems, ps.ES, instances=2))
        assert [ax.get_title() for ax in figure.axes if ax.get_title()] == ["1", "2"]
        assert figure._repr_png_().startswith(b"\x89PNG")
