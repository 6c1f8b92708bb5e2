"""Each tuner on one scenario, starting from its defaults. It returns its winner and its own CPU seconds."""

import json
import subprocess
import time
import warnings
from pathlib import Path

import numpy as np

import pyspot as ps
from pyspot.tuning.space import Space

FIRST_INSTANCE = 10**7  # those below measure the winners


class Meter:
    """Makes runs, and keeps their CPU time apart from the tuner's."""

    def __init__(self, scenario):
        scenario.value({}, 0, 0)  # compiles
        self.scenario, self.runs, self._inside, self._start = scenario, 0, 0.0, time.process_time()

    def run(self, settings, instance, seed):
        began = time.process_time()
        value = self.scenario.value(settings, int(instance), int(seed))
        self._inside += time.process_time() - began
        self.runs += 1
        return value

    def seconds(self):
        return time.process_time() - self._start - self._inside


def pyspot(scenario, runs, seed):
    tune, meter = ps.tune, Meter(scenario)

    def problems(rng):
        return int(rng.integers(FIRST_INSTANCE, 2**31))

    def solver(instance, budget, rng, **settings):
        return meter.run(settings, instance, rng.integers(2**31))

    tuning = tune(problems, solver, scenario.space, max_runs=runs, basis=scenario.basis, seed=seed, confirm=0)
    assert meter.runs == runs
    return tuning.best, meter.seconds()


def _irace_line(name, parameter):
    if isinstance(parameter, ps.Choice):
        kind, values = "c", ", ".join(map(json.dumps, parameter.values))
    else:
        kind = ("i" if isinstance(parameter, ps.Integer) else "r") + (",log" if parameter.log else "")
        values = f"{parameter.low}, {parameter.high}"
    when = "".join(f' | {parent} == "{level}"' for parent, (level,) in (parameter.when or {}).items())
    return f'{name} "" {kind} ({values}){when}'


def irace(scenario, runs, seed):
    """With the t test where the mean is wanted, and otherwise Friedman's."""
    defaults = Space(scenario.space).active(scenario.defaults)
    row = [json.dumps(defaults[name]) if name in defaults else "NA" for name in scenario.space]
    task = {
        "parameters": "\n".join(_irace_line(*entry) for entry in scenario.space.items()),
        "defaults": f"{' '.join(scenario.space)}\n{' '.join(row)}",
        "instances": np.random.default_rng(seed).integers(FIRST_INSTANCE, 2**31, 500).tolist(),
        "test": "t-test" if scenario.basis == "means" else "F-test",
        "runs": runs,
        "seed": seed,
    }

    def active(settings):
        return {name: value for name, value in settings.items() if value is not None and name in scenario.space}

    command = ["Rscript", Path(__file__).with_name("tuning_irace.R")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        print(json.dumps(task), file=child.stdin, flush=True)
        for line in child.stdout:
            message = json.loads(line[1:]) if line.startswith("@") else {}
            if "best" in message:
                return active(message["best"]), message["seconds"]
            if "runs" in message:
                values = [scenario.value(active(one), int(instance), seed) for one, instance, seed in message["runs"]]
                print(json.dumps(values), file=child.stdin, flush=True)
    raise RuntimeError("irace ended without a winner.")


def _suggested(trial, space):
    settings = {}
    for name, one in space.items():
        if all(settings.get(parent) in levels for parent, levels in (one.when or {}).items()):
            if isinstance(one, ps.Choice):
                settings[name] = trial.suggest_categorical(name, one.values)
            else:
                suggest = trial.suggest_int if isinstance(one, ps.Integer) else trial.suggest_float
                settings[name] = suggest(name, one.low, one.high, log=one.log)
    return settings


def optuna(scenario, runs, seed):
    """Multivariate TPE with the Wilcoxon pruner, on a fixed set of instances.

    A pruned trial is valued by its paired difference from the best, since its own few instances would mislead TPE.
    """
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore")
    rng, meter = np.random.default_rng(seed), Meter(scenario)
    instances = rng.integers(FIRST_INSTANCE, 2**31, (scenario.optuna_instances, 2))
    sampler = optuna.samplers.TPESampler(multivariate=True, group=True, seed=seed)
    study = optuna.create_study(sampler=sampler, pruner=optuna.pruners.WilcoxonPruner(p_threshold=0.1))
    study.enqueue_trial(Space(scenario.space).active(scenario.defaults))
    best, best_values = None, None
    while meter.runs < runs:
        trial, values = study.ask(), np.full(len(instances), np.nan)
        settings = _suggested(trial, scenario.space)
        for place in rng.permutation(len(instances))[: runs - meter.runs].tolist():
            values[place] = meter.run(settings, *instances[place])
            trial.report(values[place], place)
            if trial.should_prune():
                break
        if np.isnan(values).any():
            study.tell(trial, best_values.mean() + max(np.nanmean(values - best_values), 1e-9))
        else:
            study.tell(trial, values.mean())
            if best is None or values.mean() < best_values.mean():
                best, best_values = settings, values
    return best, meter.seconds()


TUNERS = {"pyspot": pyspot, "irace": irace, "optuna": optuna}
