"""One function for each command. It returns False if a check failed."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import pyspot as ps
from pyspot.cli.output import Output
from pyspot.errors import InputError, counted

_RUNNER_FLAGS = ("out", "workers", "scheduler", "retry_failed", "unchanged")


def _roles(options: dict[str, Any]) -> dict[str, Any]:
    for role in ("algorithm", "instance"):
        if options.pop(f"single_{role}", False):
            if role in options:
                raise InputError(f"Give --{role} or --single-{role}, not both.")
            options[role] = False
    return options


def _on_the_class(command: str, options: dict[str, Any]) -> None:
    if options.pop("fixed_instances", False):
        raise InputError(f"A {command} is about new instances of the class, so --fixed-instances does not apply.")


def analyze(file: str, **options: Any) -> None:
    Output.take(options).show(ps.analyze(file, **_roles(options)))


def test(file: str, **options: Any) -> None:
    Output.take(options).show(ps.test(file, **_roles(options)))


def plan(file: str, **options: Any) -> None:
    _on_the_class("plan", options)
    Output.take(options).show(ps.plan(file, **_roles(options)))


def crosscheck(file: str, **options: Any) -> bool:
    output = Output.take(options)
    output.show(result := ps.crosscheck(file, **_roles(options)))
    return result.agrees


def _store(study: str, options: dict[str, Any]) -> Path:
    from pyspot.io.store import FILE_NAME

    folder = Path(options.pop("out", f"{Path(study).stem}-results"))
    if (folder / "results.csv").exists() and not (folder / FILE_NAME).exists():
        raise InputError(f"{folder} has a results.csv that no study there made. Move it, or give another --out.")
    folder.mkdir(parents=True, exist_ok=True)
    return folder / FILE_NAME


def run(file: str, **options: Any) -> None:
    design = ps.read_study(file)
    store = _store(file, options)
    results = ps.run(design, store=store, progress=True, **options)
    # Renamed into place, so that a kill never leaves half a table.
    results.to_csv(unfinished := store.with_name("results.csv.part"))
    table = unfinished.replace(store.with_name("results.csv"))
    print(f"{counted(len(results), 'run')} are in {table}.")
    if failed := int(results.failures.sum()):
        first = results.frame[results.failures].iloc[0]
        print(
            f"{counted(failed, 'run')} failed, and --retry-failed runs them again. The first was {first['algorithm']} "
            f"on instance {first['instance']} ({first['status']}): {first['message']}"
        )


def race(file: str, confirm: int | None = None, baseline: str | None = None, **options: Any) -> None:
    _on_the_class("race", options)
    output = Output.take(options)
    if baseline is not None and confirm is None:
        raise InputError("--baseline belongs to --confirm.")
    source: Any = file
    if file.lower().endswith(".toml"):
        source = ps.read_study(file)
        options["store"] = _store(file, options)
    elif stray := [flag for flag in _RUNNER_FLAGS if flag in options]:
        raise InputError(f"--{stray[0].replace('_', '-')} belongs to a study file, not to a replay.")
    log = partial(print, file=sys.stderr if output.as_json else sys.stdout, flush=True)
    result = ps.race(source, log=log, **_roles(options))
    if confirm is not None:
        result = result.confirmed_by(ps.confirm(result, instances=confirm, baseline=baseline))
    output.show(result, without="Log")


def reproduce(out: str = "reproduction", export: str | None = None) -> bool:
    from pyspot import paper

    result = paper.reproduce()
    result.write(out)
    if export:
        ps.export(result, export)
    print(result.summary().to_text())
    print(f"\nThe data, comparison.csv, transcript.txt, report.html and the figures are in {out}.")
    return not len(result.unexplained)


def doctor(install: bool = False) -> bool:
    from pyspot.cli.doctor import examine

    return examine(install)
