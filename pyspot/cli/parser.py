"""Commands and their flags. A flag that is not given is left out, so that the defaults are those of the API."""

from argparse import SUPPRESS, ArgumentParser
from typing import Any

from pyspot.version import __version__


def _number_or_column(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _flag(group: Any, name: str, text: str, value: str | list[str] | None = None, **options: Any) -> None:
    """`value` is a placeholder, the list of choices, or None for a switch."""
    if value is None:
        options.setdefault("action", "store_true")
    else:
        options["choices" if isinstance(value, list) else "metavar"] = value
    group.add_argument(f"--{name}", help=text, **options)


def _roles(command: ArgumentParser) -> None:
    group = command.add_argument_group("columns and scale", "Columns named value, algorithm and instance need no flag.")
    _flag(group, "response", "the measured value", "COL")
    _flag(group, "algorithm", "names the algorithm; repeat it for several factors", "COL", action="append")
    _flag(group, "instance", "names the instance", "COL")
    _flag(group, "feature", "describes the instances, such as their size; repeatable", "COL", action="append")
    _flag(group, "family", "groups related instances, and makes those groups the unit", "COL")
    _flag(group, "maximize", "higher values are better")
    _flag(group, "transform", "analyse this scale", ["log", "rank", "relative-error", "scale-invariant"])
    _flag(group, "offset", "is added before the log", "X", type=float)
    for side in ("best", "worst"):
        _flag(
            group,
            side,
            f"the known {side} value, for an error (default: the {side} seen)",
            "COL|X",
            type=_number_or_column,
        )
    _flag(group, "failed", "what to do with failed, timed-out or infinite runs", ["drop", "worst"])
    group = command.add_argument_group("reading the file", "Needed only if a message asks for one.")
    _flag(group, "wide", "each algorithm has its own column")
    for role in ("algorithm", "instance"):
        _flag(group, f"single-{role}", f"all runs share one {role}")
    _flag(group, "separator", "one character, or tab", "CHAR")
    _flag(group, "decimal", "the decimal mark: . or ,", "MARK")
    _flag(group, "sheet", "the sheet of a workbook", "NAME")
    _flag(group, "case", "whether names that differ only in case are the same", ["fold", "keep"])
    _flag(group, "ok", "a status that means a finished run; repeatable", "WORD", action="append")


def _outputs(command: ArgumentParser, *, page: bool = True) -> None:
    group = command.add_argument_group("output")
    _flag(group, "json", "print JSON instead of text", dest="as_json")
    if page:
        _flag(group, "report", "write a self-contained page", "FILE.html")
        _flag(group, "export", "write each table and figure as files", "DIR")


def _inference(command: ArgumentParser) -> None:
    _flag(command, "fixed-instances", "speak of these instances only, not of their class")
    _flag(command, "control", "compare each algorithm with this one only", "NAME")
    _flag(command, "alpha", "the level of the tests (default: 0.05)", "A", type=float)


def _analysis(command: ArgumentParser) -> None:
    _inference(command)
    _flag(
        command,
        "pairs",
        "how pairs are tested (default: bonferroni)",
        ["bonferroni", "holm", "tukey", "paired-comparison"],
    )
    _flag(command, "trim", "first remove runs whose standardized residual is beyond this", "Z", type=float)


def _runner(command: ArgumentParser) -> None:
    group = command.add_argument_group("running a study")
    _flag(group, "out", "where the runs are stored (default: STUDY-results)", "DIR")
    _flag(group, "workers", "local worker processes (default: 1)", "N", type=int)
    _flag(group, "scheduler", "a Dask scheduler to use instead", "ADDRESS")
    _flag(group, "retry-failed", "run again what failed before")
    _flag(
        group,
        "unchanged",
        "an algorithm, or problems, whose edits alter no finished run; repeatable",
        "NAME",
        action="append",
    )


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        "pyspot",
        description="Compare optimizers on whole problem classes.",
        epilog="Exit status: 0 done, 1 a check failed, 2 bad input.",
    )
    parser.add_argument("--version", action="version", version=f"pyspot {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, text: str, file: str = "") -> ArgumentParser:
        usage = f"pyspot {name} {file} [options]".replace("  ", " ")
        command = commands.add_parser(name, help=text, description=text, usage=usage, argument_default=SUPPRESS)
        if file:
            what = "a study file" if file == "STUDY.toml" else "CSV, TSV, xlsx, Parquet, or the folder of `pyspot run`"
            command.add_argument("file", metavar=file, help=what)
        return command

    command = add("reproduce", 'Reproduce the paper "Mixed Models in SPOT".')
    _flag(command, "out", "where the results go (default: reproduction)", "DIR")
    _flag(command, "export", "also write each table and figure in every format", "DIR")

    _runner(add("run", "Carry out a study, or resume it.", "STUDY.toml"))

    analyze = add("analyze", "Say which algorithms differ on the problem class.", "FILE")
    _analysis(analyze)
    _flag(analyze, "simplify", "also eliminate fixed terms backwards")

    test = add("test", "Apply a classical test: on values, on ranks or by permutation.", "FILE")
    _flag(test, "method", "the global test (default: friedman)", ["anova", "friedman", "permutation"])
    _flag(
        test, "pairwise", "t, t-pooled, t-welch, tukey, conover, nemenyi, wilcoxon, sign, permutation or none", "NAME"
    )
    _flag(test, "adjust", "for the number of pairs (default: holm)", ["holm", "bonferroni", "bh", "none"])
    _flag(test, "model", "of the F test (default: the fullest)", ["one-factor", "blocks", "interaction"])
    _flag(test, "complete-instances", "leave out instances that some algorithm lacks")
    _flag(test, "resamples", "random permutations (default: 10000)", "N", type=int)
    _flag(test, "seed", "of the permutations (default: 0)", "N", type=int)
    _inference(test)

    race = add("race", "Race the algorithms of a study, or replay a table.", "FILE|STUDY.toml")
    _flag(
        race,
        "test",
        "the test that drops candidates (default: friedman)",
        ["friedman", "t-holm", "t-bonferroni", "t-none"],
    )
    _flag(race, "first-test", "instances before the first test (default: 5)", "N", type=int)
    _flag(race, "confidence", "of each test (default: 0.95)", "C", type=float)
    _flag(race, "max-runs", "stop before this many runs are passed", "N", type=int)
    _flag(race, "shuffle", "replay the instances in a random order", "SEED", type=int)
    _flag(race, "confirm", "then analyse the survivors on this many unseen instances", "N", type=int)
    _flag(race, "baseline", "a candidate to confirm against", "NAME")
    _runner(race)

    plan = add("plan", "Plan the size of a study from a pilot.", "FILE")
    _flag(plan, "difference", "between two algorithms, to be detected", "D", type=float, required=True)
    _flag(plan, "power", "to be reached (default: 0.8)", "P", type=float)
    _flag(plan, "max-runs", "find the best split of this many runs", "N", type=int)
    _flag(plan, "instance-cost", "what a new instance costs, in runs (default: 0)", "C", type=float)
    _flag(plan, "instances", "fix the number of instances", "N", type=int)
    _flag(plan, "replicates", "fix the runs per instance", "N", type=int)
    _flag(plan, "alpha", "the level of the test (default: 0.05)", "A", type=float)

    crosscheck = add("crosscheck", "Redo an analysis with a stand-alone R script.", "FILE")
    _flag(crosscheck, "out", "where the script and the data go (default: crosscheck)", "DIR")
    _analysis(crosscheck)

    for command in (race, plan):
        _flag(command, "fixed-instances", SUPPRESS)  # accepted only to be refused with the reason
    for command in (analyze, test, race, plan, crosscheck):
        _outputs(command, page=command is not crosscheck)
        _roles(command)

    _flag(
        add("doctor", "Check that Python, R and their packages work together."),
        "install",
        "install missing R packages into your library",
    )
    return parser
