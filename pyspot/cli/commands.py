"""One function for each command. It returns False if a check failed."""

import logging
import sys
from functools import partial
from pathlib import Path
from typing import Any

import pyspot as ps
from pyspot.cli.output import Output
from pyspot.errors import InputError, counted
from pyspot.options import REPRODUCTION_FOLDER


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


def analyze(files: list[str], **options: Any) -> None:
    """`pyspot analyze`"""
    Output.take(options).show(ps.analyze(files, **_roles(options)))


def test(files: list[str], **options: Any) -> None:
    """`pyspot test`"""
    Output.take(options).show(ps.test(files, **_roles(options)))


def plan(files: list[str], **options: Any) -> None:
    """`pyspot plan`"""
    _on_the_class("plan", options)
    Output.take(options).show(ps.plan(files, **_roles(options)))


def curves(files: list[str], area: str | None = None, **options: Any) -> None:
    """`pyspot curves`"""
    output = Output.take(options)
    if area is not None and Path(area).resolve() in [Path(file).resolve() for file in files]:
        raise InputError(f"--area would overwrite {area}, which holds the runs.")
    result = ps.curves(files, **_roles(options))
    if area is not None:
        if not isinstance(result, ps.Curves):
            raise InputError("--area is for runs with traces, and --cutoff for run times. Give one of them.")
        result.area.to_csv(area)
        print(f"Wrote {area}", file=sys.stderr)
    output.show(result)


def crosscheck(files: list[str], **options: Any) -> bool:
    """`pyspot crosscheck`"""
    output = Output.take(options)
    output.show(result := ps.crosscheck(files, **_roles(options)))
    return result.agrees


def _store(study: str, options: dict[str, Any]) -> Path:
    from pyspot.io.store import FILE_NAME

    if "scheduler" in options:
        logging.disable(logging.ERROR)  # Dask logs a traceback for what our own message explains
    folder = Path(options.pop("out", f"{Path(study).stem}-results"))
    table = folder / "results.csv"
    if table.exists():
        with table.open("rb") as file:
            is_ours = b"replicate,seed,value,evaluations,status,message" in file.readline()
        if not is_ours or not (folder / FILE_NAME).exists():
            raise InputError(f"{folder} has a results.csv that no study there made. Move it, or give another --out.")
    folder.mkdir(parents=True, exist_ok=True)
    return folder / FILE_NAME


def run(study: str, **options: Any) -> None:
    """`pyspot run`"""
    from pyspot.io import output

    design = ps.read_study(study)
    store = _store(study, options)
    output.check_unedited(table := store.with_name("results.csv"))
    results = ps.run(design, store=store, progress=True, **options)
    # Renamed into place, so that a kill never leaves half a table.
    results.to_csv(unfinished := store.with_name("results.csv.part"))
    output.put_in_place(unfinished, table)
    print(f"{counted(len(results), 'run')} are in {table}.")
    if failed := int(results.failures.sum()):
        first = results.frame[results.failures].iloc[0]
        print(
            f"{counted(failed, 'run')} failed, and --retry-failed runs them again. The first was {first['algorithm']} "
            f"on instance {first['instance']} ({first['status']}): {first['message']}"
        )


def race(files: list[str], confirm: int | None = None, baseline: str | None = None, **options: Any) -> None:
    """`pyspot race`"""
    _on_the_class("race", options)
    output = Output.take(options)
    if baseline is not None and confirm is None:
        raise InputError("--baseline belongs to --confirm.")
    source: Any = files
    if len(files) == 1 and files[0].lower().endswith(".toml"):
        source = ps.read_study(files[0])
        options["store"] = _store(files[0], options)
    elif "out" in options:
        raise InputError("--out belongs to a study, not to a replay.")
    log = partial(print, file=sys.stderr if output.as_json else sys.stdout, flush=True)
    result = ps.race(source, log=log, **_roles(options))
    if confirm is not None:
        result = result.confirmed_by(ps.confirm(result, instances=confirm, baseline=baseline))
    if not output.as_json:
        print()
    output.show(result)


def reproduce(out: str = REPRODUCTION_FOLDER, export: str | None = None) -> bool:
    """`pyspot reproduce`"""
    from pyspot import paper

    result = paper.reproduce()
    result.write(out)
    if export:
        ps.export(result, export)
    print(result.summary().to_text())
    print(f"\nThe data, comparison.csv, transcript.txt, report.html and the figures are in {out}.")
    return not len(result.unexplained)


def doctor(install: bool = False) -> bool:
    """`pyspot doctor`"""
    from pyspot.cli.doctor import examine

    return examine(install)


def tune(study: str, **options: Any) -> None:
    """`pyspot tune`"""
    from pyspot.tuning.study import read_tuning

    output, keywords = Output.take(options), read_tuning(study)
    options["store"] = _store(study, options)
    output.show(ps.tune(**{**keywords, "progress": True, **options}))
