"""Every column and row is accounted for, or pyspot asks."""

import gzip
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import cli, cli_json, frame_of, simulated

import pyspot as ps

NAMES = ["DE", "GA", "PSO"]
LONG = simulated(3, 7, 1, names=NAMES).drop(columns="run").assign(value=lambda frame: frame["value"].round(3))
WIDE = LONG.pivot(index="instance", columns="algorithm", values="value").rename_axis(columns=None)


def means_of(results):
    cells = results.cells
    return cells.algorithms, cells.instances, cells.means.round(9).tolist()


def saved(text, name="runs.csv"):
    Path(name).write_text(text)
    return name


def with_sd(wide, form):
    return wide.map(lambda value: form.format(value, value / 17))


def two_levels(wide):
    return pd.concat({"mean": wide, "std": wide / 17}, axis=1).swaplevel(axis=1).sort_index(axis=1)


def stacked(wide):
    return pd.concat({"Mean": wide, "Std": wide / 17}, names=["Stat"]).swaplevel().sort_index()


def workbook(frame, **options):
    frame.to_excel("runs.xlsx", **options)
    return "runs.xlsx"


def sheets(wide):
    with pd.ExcelWriter("runs.xlsx") as book:
        pd.DataFrame({"about": ["one sheet for each solver"]}).to_excel(book, sheet_name="notes")
        for name in wide:
            column = wide[name].rename("value")
            pd.concat([column, pd.Series({"": column.mean()})]).rename_axis("instance").rename("value").to_excel(
                book, sheet_name=name
            )
    return "runs.xlsx"


def folder(wide, path="runs/{}.csv"):
    for name in wide:
        Path(path.format(name)).parent.mkdir(parents=True, exist_ok=True)
        wide[name].rename("value").to_csv(path.format(name))
    return "runs"


def zipped(wide):
    with zipfile.ZipFile("runs.zip", "w") as archive:
        for name in wide:
            archive.writestr(f"results/{name}.csv", wide[name].rename("value").to_csv())
    return "runs.zip"


def gzipped(wide):
    Path("runs.csv.gz").write_bytes(gzip.compress(wide.to_csv().encode()))
    return "runs.csv.gz"


def long_of(wide):
    return wide.rename_axis(columns="algorithm").stack().rename("value").reset_index()


def with_footer(wide, *labels):
    rows = {"Mean": wide.mean(), "Average rank": wide.rank(axis=1).mean(), "Wins": wide.rank(axis=1).eq(1).sum()}
    rows |= {"Total": wide.sum(), "": wide.mean(), "W/T/L": pd.Series("3/1/2", wide.columns), "Median": wide.median()}
    return pd.concat([wide, pd.DataFrame({label: rows[label] for label in labels}).T]).rename_axis("instance")


SHAPES = {
    "long": lambda wide: saved(long_of(wide).to_csv(index=False)),
    "wide": lambda wide: saved(wide.to_csv()),
    "wide, semicolons": lambda wide: saved(
        "My table\n\n" + (wide + 0.0).to_csv(sep=";", decimal=",", float_format="%.4f")
    ),
    "wide, spaces": lambda wide: saved(wide.to_csv(sep=" ")),
    "no name for the instances": lambda wide: saved(wide.to_csv(index_label="")),
    "two blanks in the header": lambda wide: saved(wide.assign(**{"": ""})[["", *wide]].to_csv(index_label="")),
    "pandas' index": lambda wide: saved(wide.reset_index().to_csv()),
    "pandas' index twice": lambda wide: saved(wide.reset_index().reset_index(names="Unnamed: 0").to_csv()),
    "text column": lambda wide: saved(wide.assign(file=wide.index + ".cnf", kind="random").to_csv()),
    "footers": lambda wide: saved(with_footer(wide, "Mean", "Median", "Average rank", "Wins", "W/T/L").to_csv()),
    "unlabelled footers": lambda wide: saved(with_footer(wide, "Total", "").to_csv()),
    "margins": lambda wide: saved(long_of(wide).pivot_table("value", "instance", "algorithm", margins=True).to_csv()),
    "summary columns": lambda wide: saved(
        wide.assign(Average=wide.mean(axis=1), Best=wide.min(axis=1), **{"": wide.sum(axis=1)}).to_csv()
    ),
    "long with means": lambda wide: saved(long_of(with_footer(wide, "Mean")).to_csv(index=False)),
    "long with unlabelled means": lambda wide: saved(long_of(with_footer(wide, "")).to_csv(index=False)),
    "plus-minus": lambda wide: saved(with_sd(wide, "{} ± {:.2e}").to_csv()),
    "parentheses and marks": lambda wide: saved(with_sd(wide, "{} ({:.2f})+").to_csv()),
    "mean and sd columns": lambda wide: saved(
        two_levels(wide).set_axis([" ".join(name) for name in two_levels(wide)], axis=1).to_csv()
    ),
    "two header rows": lambda wide: saved(two_levels(wide).to_csv()),
    "two header rows in a workbook": lambda wide: workbook(two_levels(wide)),
    "statistics above algorithms": lambda wide: workbook(pd.concat({"mean": wide, "std": wide / 17}, axis=1)),
    "two header rows in a frame": two_levels,
    "mean and sd rows": lambda wide: saved(stacked(wide).to_csv()),
    "merged rows in a workbook": lambda wide: workbook(stacked(wide)),
    "long, merged": lambda wide: workbook(long_of(wide).set_index(["instance", "algorithm"])),
    "long, mean and sd": lambda wide: saved(
        long_of(wide).rename(columns={"value": "mean"}).assign(std=0.1).to_csv(index=False)
    ),
    "pivot of a named value": lambda wide: workbook(long_of(wide).pivot(index="instance", columns="algorithm")),
    "sheets": sheets,
    "folder": folder,
    "folders": lambda wide: folder(wide, "runs/{}/results.csv"),
    "zip": zipped,
    "gzip": gzipped,
    "dict": lambda wide: {name: wide[name].rename("value").reset_index() for name in wide},
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_table_reads_as_it_looks(shape):
    assert means_of(ps.read_results(SHAPES[shape](WIDE))) == means_of(ps.Results(LONG))


@settings(max_examples=150)
@given(
    st.sampled_from(list(SHAPES)),
    st.lists(
        st.sampled_from(["DE", "2-opt", "k-means", "A", "CMA-ES", "best_fit", "17", "4", "é"]),
        min_size=2,
        max_size=4,
        unique=True,
    ),
    st.sampled_from(["f{}", "{}", "0{}", "g-{}.txt"]),
    st.integers(2, 9),
    st.sampled_from([(1, 3), (1000, 0), (0.001, 4), (-50, 1)]),
    st.integers(0, 999),
)
def test_any_shape_gives_the_same_numbers_or_a_question(
    tmp_path_factory, monkeypatch, shape, names, label, n, scale, seed
):
    monkeypatch.chdir(tmp_path_factory.mktemp("shape"))
    values = (np.random.default_rng(seed).uniform(1, 30, (n, len(names))) * scale[0]).round(scale[1])
    wide = pd.DataFrame(values, pd.Index([label.format(i) for i in range(1, n + 1)], name="instance"), names)
    try:
        found = ps.read_results(SHAPES[shape](wide))
    except ps.InputError as error:
        assert "`" in str(error) or "row" in str(error).lower()
    else:
        assert means_of(found) == means_of(ps.Results(long_of(wide)))


def test_what_is_left_out_is_said_first_and_in_the_audit():
    name = saved(with_footer(WIDE.assign(file="a.cnf").iloc[:, :3], "Mean").assign(file="a.cnf", empty="").to_csv())
    first = cli("analyze", name).stdout.splitlines()[0]
    assert first.startswith("Read 3 algorithms (DE, GA and PSO), 7 instances and 21 runs. Lower value is better.")
    notes = " ".join(cli_json("analyze", name)["audit"]["notes"])
    assert all(word in first and word in notes for word in ("'Mean'", "'file'", "'empty'"))


def split_by(name, levels, shift=30.0, **options):
    parts = [simulated(2, 6, 3, seed=place, **options).assign(**{name: level}) for place, level in enumerate(levels)]
    return pd.concat(
        [part.assign(value=part["value"] + shift * place) for place, part in enumerate(parts)], ignore_index=True
    )


@pytest.mark.parametrize("numbered", [True, False])
@pytest.mark.parametrize(
    ("name", "levels", "shift"),
    [
        ("dim", [10, 30], 0),
        ("metric", ["loss", "accuracy"], 30),
        ("max_evals", [100, 1000], 0),
        ("q", [1, 2, 3], 30),
        ("kind", "xy", 30),
    ],
)
def test_a_column_that_splits_the_cells_gets_a_question(name, levels, shift, numbered):
    frame = split_by(name, levels, shift)
    frame = frame if numbered else frame.drop(columns="run")
    frame.to_csv("runs.csv", index=False)
    asked = cli("test", "runs.csv")
    flags = ("--instance", "--family", "--algorithm", "--feature", "--where", "--run", "--ignore")
    assert asked.returncode == 2 and all(word in asked.stderr for word in (f"'{name}'", *flags))
    k = len(levels)
    assert ps.Results(frame, instance=["instance", name]).cells.counts.tolist() == [[3, 3]] * 6 * k
    assert ps.Results(frame, algorithm=["algorithm", name]).cells.counts.tolist() == [[3] * 2 * k] * 6
    for pooling in ({"ignore": name}, {"run": name} if numbered else {"ignore": [name]}):
        assert ps.Results(frame, **pooling).cells.counts.tolist() == [[3 * k] * 2] * 6
    kept = ps.Results(frame, where={name: levels[1]})
    assert means_of(kept) == means_of(ps.Results(frame[frame[name] == levels[1]].drop(columns=name)))


def test_replicates_need_no_flag():
    frame, rng = simulated(3, 8, 6), np.random.default_rng(0)
    logged = frame.assign(
        seed=rng.integers(10**6, size=len(frame)),
        timestamp=pd.date_range("2020", periods=len(frame), freq="s").astype(str),
        evaluations=(frame["value"] * 100).round(),
        seconds=frame["value"].round(),
        gap=frame["value"] / 20 - 1,
        k=frame["run"],
        host=rng.choice(["n1", "n2"], len(frame)),
    )
    for table in (
        logged.drop(columns="run"),
        logged.assign(dim=frame["run"] % 2),
        logged.drop(columns="run").assign(seed=42),
    ):
        assert means_of(ps.Results(table)) == means_of(ps.Results(frame))


def test_algorithms_that_ran_in_different_dimensions_get_a_question():
    with pytest.raises(ps.InputError, match="'dim'"):
        ps.Results(LONG.assign(dim=np.where(LONG["algorithm"] == "DE", 10, 30)))


def test_instance_columns_may_also_be_the_family_and_a_feature():
    frame = split_by("dim", [2, 5]).rename(columns={"instance": "function"})
    cells = ps.Results(frame, instance=["function", "dim"], family="function", feature="dim").cells
    assert (len(cells.instances), len(cells.families.labels), cells.features.labels) == (12, 6, ["2", "5"])


def test_a_flag_given_twice_keeps_no_value_silently(capsys):
    from pyspot.cli import main

    with pytest.raises(SystemExit, match="2"):
        main(["analyze", saved(WIDE.to_csv()), "--response", "DE", "--response", "GA"])
    assert "takes one value" in capsys.readouterr().err


@pytest.mark.parametrize("words", [(True, False), ("yes", "no"), (1, 0)])
def test_a_solver_that_gives_up_is_not_fastest(words):
    frame = frame_of(np.array([[2.0, 0.1], [3, 0.1], [4, 5]]), ["steady", "quitter"])
    frame["found"] = np.where(frame["value"] > 1, *words)
    with pytest.raises(ps.InputError, match=r"'found' seems to mark 2 runs as failed.*success='found'"):
        ps.Results(frame)
    assert ps.Results(frame, success="found", failed="worst").rank().cells.means.tolist() == [[2, 1]] * 3
    assert not ps.Results(frame, ignore="found").failures.any()


def test_no_algorithm_or_instance_vanishes():
    frame = LONG.assign(value=LONG["value"].mask((LONG["algorithm"] == "GA") | (LONG["instance"] == "i003")))
    with pytest.raises(ps.InputError, match="7 of GA's 7"):
        ps.analyze(frame)
    for choice in ("drop", "worst"):
        notes = " ".join(ps.analyze(frame, failed=choice).audit.notes)
        assert "Every run of GA failed" in notes and "Every run on i003 failed" in notes
    assert np.ptp(ps.Results(frame, failed="worst").cells.means[3]) == 0
    gaps = ps.Results(WIDE.mask(WIDE.iloc[0, 0] == WIDE))
    assert not gaps.failures.any() and gaps.cells.observed.sum() == 20


def test_runs_that_occur_twice_get_a_question():
    with pytest.raises(ps.InputError, match="96 runs occur twice under the same number in the column 'run'"):
        ps.Results(pd.concat([simulated()] * 2, ignore_index=True))


def test_unicode_normalization_makes_no_second_name():
    assert ps.Results(frame_of(np.ones((2, 2)), ["\u00e9", "e\u0301"]).drop(columns="run")).cells.algorithms == [
        "\u00e9"
    ]


@pytest.mark.parametrize(("word", "maximize"), [("max", True), ("Maximise", True), ("MIN", False)])
def test_the_words_for_a_direction(word, maximize):
    assert ps.Results(LONG.assign(direction=word)).maximize == maximize
    with pytest.raises(ps.InputError, match="says 'sideways'"):
        ps.Results(LONG.assign(direction="sideways"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("instance A B\ni1 1.0 10\ni2  20\ni3 3.0 30\n", "Row 3 of runs.csv has fewer cells"),
        (WIDE.assign(nodes=5, **{"Best known": 3}).to_csv(), "'nodes' and 'Best known' may describe"),
        (WIDE.assign(Mean=WIDE["DE"] + 3).to_csv(), "Is the column 'Mean' a summary or an algorithm"),
        (WIDE.T.to_csv(index_label="method"), "'method' seems to name algorithms"),
        ("instance,A best,A worst,B best,B worst\nf1,1,2,3,4\nf2,2,3,4,5\n", "Choose one, as in --response best"),
        ("instance,A,B\nf1,1,2\n,17,29\nf2,2,3\nf3,4,4\n", "row 3: the run has a value but no name"),
    ],
)
def test_a_wide_table_in_doubt_gets_a_question(text, words):
    asked = cli("test", saved(text))
    assert asked.returncode == 2 and words in asked.stderr


def test_the_answers_to_those_questions():
    assert ps.Results(WIDE.assign(time=1.0), wide=True, algorithm="time").cells.algorithms == [*NAMES, "time"]
    transposed = ps.read_results(saved(WIDE.T.to_csv(index_label="method")), wide=True, algorithm="method")
    assert means_of(transposed) == means_of(ps.Results(LONG))
    errors = ps.read_results(
        WIDE.assign(nodes=5, optimum=10), ignore="nodes", transform="relative-error", best="optimum"
    )
    np.testing.assert_allclose(errors.cells.means, WIDE / 10 - 1)
    assert ps.Results(WIDE, algorithm=False).cells.means[:, 0] == pytest.approx(WIDE.mean(axis=1))
    best = ps.read_results(saved("instance,A best,A worst,B best,B worst\nf1,1,2,3,4\nf2,2,3,4,5\n"), response="worst")
    assert best.cells.means.tolist() == [[2, 4], [3, 5]]


def test_a_problem_may_be_named_like_a_summary():
    frame = LONG.replace({"instance": {"i002": "sum", "i006": "median"}, "algorithm": {"GA": "Mean"}})
    assert len(ps.Results(frame)) == len(LONG)


def test_several_files_with_their_own_algorithms():
    for dimension in (2, 5):
        LONG.assign(value=LONG["value"] * dimension).to_csv(f"d{dimension}.csv", index=False)
    assert "'source' (d2 and d5)" in cli("test", "d2.csv", "d5.csv").stderr
    assert len(ps.read_results(["d2.csv", "d5.csv"], feature="source").cells.instances) == 14
    LONG.rename(columns={"value": "cost"}).to_csv("d5.csv", index=False)
    assert "'value' is missing from d5" in cli("test", "d2.csv", "d5.csv").stderr


FAMILIES = split_by("dim", [2, 5], 0).assign(
    kin=lambda frame: frame["instance"].str[-1].astype(int) // 2, good=lambda frame: frame.index != 4
)


@pytest.mark.parametrize(
    "options",
    [
        {"instance": ["instance", "dim"], "family": "kin"},
        {"instance": ["dim", "instance"], "family": "instance", "maximize": True},
        {"feature": "dim", "transform": "log", "offset": 1},
        {"ignore": "dim", "success": "good", "failed": "worst", "transform": "rank"},
        {"algorithm": ["dim", "algorithm"], "cutoff": 23, "failed": "par2", "transform": "log"},
        {"run": "dim", "precision": 19, "success": "good", "failed": "drop"},
        {"algorithm": False, "ignore": "dim"},
        {"response": "kin", "where": {"dim": 2}},
        {"instance": "kin", "ignore": ["dim", "instance"]},
    ],
)
def test_what_is_written_reads_back_as_the_same_analysis(options):
    results = ps.read_results(FAMILIES, **options)
    results.to_csv("saved.csv")
    again, expected = ps.analyze("saved.csv").to_dict(), ps.analyze(results).to_dict()
    for key in ("verdict", "scale", "means", "pairs", "fixed_effects"):
        assert str(again[key]) == str(expected[key])


def test_flags_override_saved_roles():
    design = ps.Design(
        ps.grid(ps.TimeSeries, dimension=[1, 2]), ps.grid(ps.ES, mu=[2, 3], nu=[2, 3]), instances=3, budget=20
    )
    ps.run(design).to_csv("results.csv")
    assert "'nu'" in cli("test", "results.csv", "--algorithm", "mu").stderr
    assert ps.read_results("results.csv", algorithm="mu", ignore="nu").cells.counts.tolist() == [[2, 2]] * 6
    assert ps.read_results("results.csv", algorithm="mu", feature="nu").cells.counts.shape == (12, 2)
    assert ps.read_results("results.csv", algorithm="algorithm").cells.factors.sizes == {"algorithm": 4}
    assert ps.read_results("results.csv", family="dimension").roles.features == ()


def test_an_archive_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("pyspot.io.containers.MAX_BYTES", 100)
    for source in (gzipped(WIDE), zipped(WIDE)):
        with pytest.raises(ps.InputError, match="larger than the limit"):
            ps.read_results(source)
