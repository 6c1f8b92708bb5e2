"""Commands and their flags. A flag that is not given is left out, so that the defaults are those of the API."""

from argparse import SUPPRESS, Action, ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any

from pyspot.options import (
    ADJUSTMENTS,
    ALPHA,
    BASES,
    CASES,
    CONFIDENCE,
    CROSSCHECK_FOLDER,
    DEFAULT_ADJUSTMENT,
    DEFAULT_METHOD,
    DEFAULT_PAIRS,
    DEFAULT_RACE_TEST,
    FIGURE_WIDTH,
    FIRST_TEST,
    INSTANCE_COST,
    METHODS,
    MODELS,
    PAIRS,
    PAIRWISE,
    POWER,
    RACE_TESTS,
    REPRODUCTION_FOLDER,
    RESAMPLES,
    SEED,
    TRANSFORMS,
)
from pyspot.version import __version__


class _Once(Action):
    """A second value must not silently replace the first."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, value: Any, flag: str | None = None) -> None:
        if getattr(namespace, self.dest, value) != value:
            parser.error(f"{flag} takes one value, and was given {getattr(namespace, self.dest)} and {value}")
        setattr(namespace, self.dest, value)


def _number_or_column(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _switch(group: Any, name: str, text: str, **options: Any) -> None:
    group.add_argument(f"--{name}", help=text, action="store_true", **options)


def _flag(group: Any, name: str, value: str | Sequence[str], text: str, default: object = None, **options: Any) -> None:
    """`value` is a placeholder or the choices. `default` is only shown."""
    options["metavar" if isinstance(value, str) else "choices"] = value
    group.add_argument(
        f"--{name}", help=text if default is None else f"{text} (default: {default})", action=_Once, **options
    )


def _repeatable(group: Any, name: str, value: str, text: str, **options: Any) -> None:
    group.add_argument(f"--{name}", help=f"{text}; repeatable", metavar=value, action="append", **options)


def _reading(command: ArgumentParser) -> None:
    group = command.add_argument_group("columns and rows", "Columns named value, algorithm and instance need no flag.")
    _flag(group, "response", "COL", "the measured value")
    _repeatable(group, "algorithm", "COL", "names the algorithm, or one of its factors")
    _repeatable(group, "instance", "COL", "names the instance, alone or with others")
    _repeatable(group, "feature", "COL", "describes the instances, such as their size")
    _flag(group, "family", "COL", "groups related instances, and makes those groups the unit")
    _repeatable(group, "run", "COL", "numbers the replicates")
    _flag(group, "success", "COL", "is false where a run failed")
    _repeatable(group, "where", "COL=VALUE", "keep only these rows")
    _repeatable(group, "ignore", "COL", "means nothing for the analysis")
    group = command.add_argument_group("scale")
    _switch(group, "maximize", "higher values are better")
    _flag(group, "failed", "drop|worst|parK", "what becomes of failed runs; par2 counts them as twice the cutoff")
    _flag(group, "cutoff", "T", "the time limit, where the response is a run time", type=float)
    _flag(group, "precision", "EPS", "values at or below it are equal", type=float)
    _flag(group, "at", "N|Nd", "take the best value after N evaluations, or N times the dimension")
    _flag(group, "transform", TRANSFORMS, "analyse this scale")
    _flag(group, "offset", "X", "is added before the log", type=float)
    for side in ("best", "worst"):
        _flag(group, side, "COL|X", f"the known {side} value, for an error", f"the {side} seen", type=_number_or_column)
    group = command.add_argument_group("reading the file", "Needed only if a message asks for one.")
    _switch(group, "wide", "each algorithm has its own column")
    _switch(group, "single-algorithm", "all runs share one algorithm; the columns of a wide table are its runs")
    _switch(group, "single-instance", "all runs share one instance")
    _flag(group, "separator", "CHAR", "one character, or tab")
    _flag(group, "decimal", "MARK", "the decimal mark: . or ,")
    _repeatable(group, "sheet", "NAME", "a sheet of a workbook to read")
    _flag(group, "case", CASES, "whether names that differ only in case are the same")
    _repeatable(group, "ok", "WORD", "a status that means a finished run")


def _outputs(command: ArgumentParser, *, page: bool = True) -> None:
    group = command.add_argument_group("output")
    _switch(group, "json", "print JSON instead of text", dest="as_json")
    if page:
        _switch(group, "full", "print all the evidence, and not just what matters most")
        _flag(group, "report", "FILE.html", "write a self-contained page")
        _flag(group, "export", "DIR", "write each table and figure as files")
        _flag(group, "width", "INCHES", "of the exported figures", f"{FIGURE_WIDTH}, one column", type=float)


def _inference(command: ArgumentParser) -> None:
    _switch(command, "fixed-instances", "speak of these instances only, not of their class")
    _flag(command, "control", "NAME", "compare each algorithm with this one only")
    _flag(command, "alpha", "A", "the level of the tests", ALPHA, type=float)


def _analysis(command: ArgumentParser) -> None:
    _flag(command, "basis", BASES, "what the verdict rests on", "means only if the data support that")
    _flag(command, "margin", "M", "differences up to this size do not matter", type=float)
    _inference(command)
    _flag(command, "pairs", PAIRS, "how pairs of means are tested", DEFAULT_PAIRS)
    _flag(command, "trim", "Z", "first remove runs whose standardized residual is beyond this", type=float)


def _running(command: ArgumentParser, folder: str = "STUDY-results") -> None:
    group = command.add_argument_group("running a study")
    _flag(group, "out", "DIR", "where the runs are stored", folder)
    _flag(group, "workers", "N", "local worker processes", 1, type=int)
    _flag(group, "scheduler", "ADDRESS", "a Dask scheduler to use instead")
    _switch(group, "retry-failed", "run again what failed before")
    _repeatable(group, "unchanged", "NAME", "an algorithm, or problems, whose edits alter no finished run")


def _test(command: ArgumentParser) -> None:
    _flag(command, "method", METHODS, "the global test", DEFAULT_METHOD)
    _flag(command, "pairwise", "NAME", f"the test of pairs: {', '.join(PAIRWISE)}")
    _flag(command, "adjust", ADJUSTMENTS, "for the number of pairs", DEFAULT_ADJUSTMENT)
    _flag(command, "model", MODELS, "of the F test", "the fullest")
    _switch(command, "complete-instances", "leave out instances that some algorithm lacks")
    _flag(command, "resamples", "N", "random permutations", RESAMPLES, type=int)
    _flag(command, "seed", "N", "of the permutations", SEED, type=int)
    _inference(command)


def _race(command: ArgumentParser) -> None:
    _flag(command, "test", RACE_TESTS, "the test that drops candidates", DEFAULT_RACE_TEST)
    _flag(command, "first-test", "N", "instances before the first test", FIRST_TEST, type=int)
    _flag(command, "confidence", "C", "of each test", CONFIDENCE, type=float)
    _flag(command, "max-runs", "N", "stop before this many runs are passed", type=int)
    _flag(command, "shuffle", "SEED", "replay the instances in a random order", type=int)
    _flag(command, "confirm", "N", "then analyse the survivors on this many unseen instances", type=int)
    _flag(command, "baseline", "NAME", "a candidate to confirm against")
    _switch(command, "fixed-instances", SUPPRESS)  # accepted only to be refused with the reason
    _running(command)


def _curves(command: ArgumentParser) -> None:
    _repeatable(command, "target", "T", "a value to be reached, for expected running times and the ECDF", type=float)
    _flag(command, "area", "FILE.csv", "write each run's area over its convergence curve, for analyze")
    _inference(command)


def _plan(command: ArgumentParser) -> None:
    _flag(command, "difference", "D", "between two algorithms, to be detected", type=float, required=True)
    _flag(command, "power", "P", "to be reached", POWER, type=float)
    _flag(command, "max-runs", "N", "find the best split of this many runs", type=int)
    _flag(command, "instance-cost", "C", "what a new instance costs, in runs", INSTANCE_COST, type=float)
    _flag(command, "instances", "N", "fix the number of instances", type=int)
    _flag(command, "basis", BASES, "if the analysis will be told which to use")
    _flag(command, "replicates", "N", "fix the runs per instance", type=int)
    _flag(command, "alpha", "A", "the level of the test", ALPHA, type=float)
    _switch(command, "fixed-instances", SUPPRESS)


def build_parser() -> ArgumentParser:
    """Each command's name is that of its function in `commands`."""
    parser = ArgumentParser(
        "pyspot",
        description="Compare optimizers on whole problem classes.",
        epilog="Exit status: 0 done, 1 a check failed, 2 bad input.",
    )
    parser.add_argument("--version", action="version", version=f"pyspot {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, text: str, source: str = "") -> ArgumentParser:
        usage = " ".join(word for word in ("pyspot", name, source, "[options]") if word)
        command = commands.add_parser(name, help=text, description=text, usage=usage, argument_default=SUPPRESS)
        if source == "STUDY.toml":
            command.add_argument("study", metavar=source, help="a study file")
        elif source:
            what = "CSV, TSV, xlsx or Parquet; the folder of `pyspot run`; a folder or an archive of tables or logs"
            command.add_argument("files", metavar=source, nargs="+", help=what)
        return command

    reproduce = add("reproduce", 'Reproduce the paper "Mixed Models in SPOT".')
    _flag(reproduce, "out", "DIR", "where the results go", REPRODUCTION_FOLDER)
    _flag(reproduce, "export", "DIR", "also write each table and figure in every format")
    _running(add("run", "Carry out a study, or resume it.", "STUDY.toml"))
    analyze = add("analyze", "Say which algorithms differ on the problem class.", "FILE...")
    _analysis(analyze)
    _switch(analyze, "simplify", "also eliminate fixed terms backwards")
    test = add("test", "Apply a classical test: on values, on ranks or by permutation.", "FILE...")
    _test(test)
    race = add("race", "Race the algorithms of a study, or replay a table.", "FILE...|STUDY.toml")
    _race(race)
    plan = add("plan", "Plan the size of a study from a pilot.", "FILE...")
    _plan(plan)
    curves = add("curves", "Compare algorithms over their budgets, or solvers by their run times.", "FILE...")
    _curves(curves)
    crosscheck = add("crosscheck", "Redo an analysis with a stand-alone R script.", "FILE...")
    _flag(crosscheck, "out", "DIR", "where the script and the data go", CROSSCHECK_FOLDER)
    _analysis(crosscheck)
    for command in (analyze, test, race, plan, curves, crosscheck):
        _outputs(command, page=command is not crosscheck)
        _reading(command)
    tune = add("tune", "Tune an algorithm's parameters, and confirm the winner on unseen instances.", "STUDY.toml")
    _flag(tune, "max-runs", "N", "runs for the search; the confirmation's come on top", type=int)
    _flag(tune, "basis", ("means", "ranks"), "what is tuned: the rank within instances, or the mean", "ranks")
    _flag(tune, "confirm", "N", "unseen instances for the confirmation, or 0 for none", 30, type=int)
    _running(tune)
    _outputs(tune)
    doctor = add("doctor", "Check that Python, R and their packages work together.")
    _switch(doctor, "install", "install missing R packages into your library")
    return parser
