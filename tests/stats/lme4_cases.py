"""Pairs of formula and data for the comparison with plain R."""

import datetime
import decimal
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
from support import simulated

from pyspot.stats import dataset


@dataclass
class Case:
    formula: str
    data: pd.DataFrame
    prepare: str = ""  # R code that gives the columns of `d` their types
    for_r: pd.DataFrame | None = None  # what R reads, if not `data`
    options: dict = field(default_factory=dict)
    arguments: str = ""  # those options in R
    kind: str = "lmer"
    fast: bool = False
    least_lme4: int = 1
    written_out: str = ""


def sleep_cases(sleep):
    rng = np.random.default_rng(1)
    days = sleep["Days"]
    d = sleep.assign(
        late=days > 4,
        phase=np.array(["a", "b", "c"])[days.astype(int) % 3],
        x=rng.normal(size=180),
        w=rng.uniform(0.5, 3, 180),
        day=days.astype(int).astype(str),
    )
    types = "d$Subject <- factor(d$Subject); d$late <- d$late == 'True'; d$day <- factor(d$day)"
    formulas = {
        "intercepts": "Reaction ~ Days + (1|Subject)",
        "slopes": "Reaction ~ Days + (Days|Subject)",
        "uncorrelated": "Reaction ~ Days + (Days||Subject)",
        "crossed": "Reaction ~ x + (1|Subject) + (1|Days)",
        "nested": "Reaction ~ Days + (1|Subject/late)",
        "only_an_intercept": "Reaction ~ (1|Subject)",
        "no_intercept": "Reaction ~ 0 + Days + (1|Subject)",
        "cell_means": "Reaction ~ phase - 1 + (1|Subject)",
        "offset": "Reaction ~ Days + offset(10.4*Days) + (1|Subject)",
        "two_offsets": "Reaction ~ Days + offset(9*Days) + offset(5*x) + (Days|Subject)",
        "boolean_as_number": "Reaction ~ as.numeric(late) + (1|Subject)",
        "boolean_compared": "Reaction ~ I(late==TRUE) + (1|Subject)",
        "boolean_in_ifelse": "Reaction ~ ifelse(late, Days, 0) + (late|Subject)",
        "response_on_the_right": "Reaction ~ Days + I(Reaction > 300) + (1|Subject)",
        "response_of_a_log_on_the_right": "log(Reaction) ~ Days + Reaction + (1|Subject)",
        "pi": "Reaction ~ sin(2*pi*Days/7) + (1|Subject)",
        "raw_polynomial": "Reaction ~ poly(Days, 2, raw=T) + (1|Subject)",
        "polynomial": "Reaction ~ poly(Days, 3) + (1|Subject)",
        "spline": "Reaction ~ splines::ns(Days, 3) + (1|Subject)",
        "own_contrasts": "Reaction ~ C(phase, contr.sum) + (1|Subject)",
        "scaled_response": "scale(Reaction) ~ Days + (1|Subject)",
        "log_response": "log(Reaction) ~ Days * phase + (1|Subject)",
        "difference_as_response": "I(Reaction - 20*x) ~ Days + (1|Subject)",
        "dummy": "Reaction ~ Days + (1|Subject) + (0 + dummy(phase, 'b')|Subject)",
        "function_in_a_term": "Reaction ~ sapply(Days, sqrt) + (1|Subject)",
        "rank_deficient": "Reaction ~ Days + I(2*Days) + x + (1|Subject)",
        "factor_of_a_number": "Reaction ~ factor(Days) + (1|Subject)",
    }
    cases = {name: Case(formula, d, types) for name, formula in formulas.items()}
    for name, term in {"cs": "cs(Days|Subject)", "diag": "diag(Days|Subject)", "ar1": "ar1(0 + day|Subject)"}.items():
        cases[name] = Case(f"Reaction ~ Days + {term}", d, types, least_lme4=2)
    model = formulas["slopes"]
    cases["ml"] = Case(model, d, types, options={"reml": False}, arguments=", REML = FALSE")
    cases["weights"] = Case(model, d, types, options={"weights": "w"}, arguments=", weights = w")
    cases["weights_as_array"] = Case(
        formulas["offset"], d, types, options={"weights": d["w"].to_numpy()}, arguments=", weights = w"
    )
    for contrasts in ("sum", "helmert"):
        # Plain lmerTest stops at a logical term with these contrasts.
        as_factor = "d$late <- factor(d$late)"
        cases[contrasts] = Case("Reaction ~ phase * late + (1|Subject)", d, as_factor, options={"contrasts": contrasts})
    few = d[["Reaction", "Days", "x", "Subject"]]
    # Plain lmer fits a dot, but what follows needs it written out.
    cases["dot"] = Case("Reaction ~ . - Subject + (1|Subject)", few, written_out="Reaction ~ Days + x + (1|Subject)")
    cases["dot_in_lm"] = Case("Reaction ~ .", d[["Reaction", "Days", "phase"]], kind="lm")
    cases["lm_with_weights"] = Case(
        "Reaction ~ Days + offset(x)", d, kind="lm", options={"weights": d["w"] * (days > 0)},
        arguments=", weights = w * (Days > 0)",
    )  # fmt: skip
    cases["lm_of_a_boolean"] = Case("late ~ Reaction", d, types, kind="lm")
    names = d.rename(columns={"Reaction": "my y", "Days": "my.y", "x": ".response"})
    cases["similar_names"] = Case("`my y` ~ my.y + .response + (1|Subject)", names, types)
    gaps = d.assign(Reaction=d["Reaction"].mask(d.index % 11 == 10), x=d["x"].mask(d.index % 7 == 6))
    gaps = gaps.assign(phase=d["phase"].mask(d.index % 13 == 12), k=(days % 2).mask(d.index % 17 == 16))
    # Not in the rows to predict, where plain lme4 stops at a missing factor.
    gaps = gaps.assign(shift=d["phase"].mask(d.index % 50 == 49))
    for name, terms in {
        "gaps": "Days + x + shift",
        "scale_over_gaps": "scale(Days) + I(x - mean(x, na.rm=TRUE))",
        "gaps_filled": "is.na(x) + ifelse(is.na(x), 0, x) + addNA(phase)",
        "factor_with_gaps": "factor(k)",
        "undefined_term": "sqrt(8.5 - Days)",
    }.items():
        cases[name] = Case(f"Reaction ~ {terms} + (1|Subject)", gaps, types)
    levels = ["c", "unused", "b", "a"]
    cases["unused_level"] = Case(
        "Reaction ~ as.numeric(phase) + (1|Subject)",
        d.assign(phase=pd.Categorical(d["phase"], levels)),
        "d$phase <- factor(d$phase, c('c', 'unused', 'b', 'a'))",
    )
    subject = sleep["Subject"].cat.codes.astype("int64")
    for name, ids in {
        "long_ids": subject + 2**53,
        "ids_of_16_digits": subject + 2 * 10**15,
        "unsigned_ids": subject.astype("uint64") + np.uint64(2**63),
        "ids_beyond_64_bits": subject.astype(object) + 10**30,
        "long_ids_with_a_gap": (subject + 2**60).astype("Int64").mask(d.index == 100),
    }.items():
        for_r = d.assign(Subject=d["Subject"].mask(ids.isna()))
        cases[name] = Case(formulas["intercepts"], d.assign(Subject=ids), types, for_r)
    return cases


def dtype_cases(sleep):
    """The column v in every dtype, with a gap where the dtype can hold one. R reads small integers and converts."""
    days = sleep["Days"].astype("int64")
    gap = sleep.index == 100
    letters = pd.Series(list("abcdefghij"))[days].reset_index(drop=True)
    times = pd.Timestamp("1970-01-01") + pd.to_timedelta(days, unit="s")
    # Near zero, since lmerTest's derivatives are noisy in their third digit for a predictor like 18,262 + Days.
    dates = pd.Series([datetime.date(1970, 1, 1 + day) for day in days])
    as_time, as_date = "as.POSIXct(v, origin = '1970-01-01', tz = 'UTC')", "as.Date('1970-01-01') + v"
    as_letter, as_duration = "factor(letters[v + 1])", "as.difftime(v, units = 'secs')"
    columns = {}
    for bits in (8, 16, 32, 64):
        columns |= {name: (days.astype(name), "v") for name in (f"int{bits}", f"uint{bits}")}
        columns |= {name: (days.astype(name).mask(gap), "v") for name in (f"Int{bits}", f"UInt{bits}")}
    for name in ("float16", "float32", "float64", "longdouble", "Float32", "Float64", "int64[pyarrow]"):
        columns[name] = days.astype(name).mask(gap), "v"
    for name in ("str", "string[python]", "string[pyarrow]", "object", "category"):
        columns[name] = letters.astype(name).mask(gap), as_letter
    for name in ("boolean", "bool[pyarrow]", "object"):
        columns[f"booleans as {name}"] = (days > 4).astype(name).mask(gap), "v > 4"
    in_arrow = {
        "double": (days.astype(float), pa.float64(), "v"),
        "decimal": (days.map(decimal.Decimal), pa.decimal128(5, 2), "v"),
        "string": (letters, pa.string(), as_letter),
        "dictionary": (letters, pa.dictionary(pa.int32(), pa.string()), as_letter),
        "date": (dates, pa.date32(), as_date),
        "timestamp": (times, pa.timestamp("us"), as_time),
        "duration": (pd.to_timedelta(days, unit="s"), pa.duration("us"), as_duration),
    }
    for name, (values, kind, in_r) in in_arrow.items():
        listed = [None if missing else value for value, missing in zip(values, gap, strict=True)]
        columns[f"arrow {name}"] = pd.Series(pd.arrays.ArrowExtensionArray(pa.array(listed, kind))), in_r
    columns |= {
        "bool": (days > 4, "v > 4"),
        "ordered": ((days % 4).astype(pd.CategoricalDtype([3, 1, 2, 0], True)), "ordered(v %% 4, c(3, 1, 2, 0))"),
        "object integers": (days.astype(object).mask(gap, None), "v"),
        "object mixed numbers": (pd.Series([day / 2 if day % 2 else day // 2 for day in days], dtype=object), "v / 2"),
        "object decimals": (days.map(decimal.Decimal).mask(gap), "v"),
        "object dates": (dates.mask(gap), as_date),
        "object times": (times.astype(object).mask(gap), as_time),
        "object durations": (pd.Series([datetime.timedelta(seconds=day) for day in days], dtype=object), as_duration),
        "datetime64[s]": (times.astype("datetime64[s]").mask(gap), as_time),
        "datetime64[ns]": (times.astype("datetime64[ns]"), as_time),
        "datetime with zone": (times.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo").mask(gap), as_time),
        "timedelta64": (pd.to_timedelta(days, unit="s").mask(gap), as_duration),
        "period": (pd.to_datetime(dates).dt.to_period("D").mask(gap), f"factor({as_date})"),
        "interval": (
            pd.Series(pd.arrays.IntervalArray.from_arrays(days + 5, days + 6)),
            "factor(v, labels = sprintf('(%d, %d]', 5:14, 6:15))",
        ),
        "sparse": (days.astype(pd.SparseDtype(float, 0)), "v"),
        "sparse booleans": ((days > 4).astype(pd.SparseDtype(bool)), "v > 4"),
    }
    return {
        f"dtype {name}": Case(
            "Reaction ~ v + (1|Subject)",
            sleep.assign(v=column),
            f"d$v <- with(d, {in_r})",
            sleep.assign(v=days.mask(np.asarray(column.isna()))),
        )
        for name, (column, in_r) in columns.items()
    }


def large_cases():
    """Around the 2,000 rows where NumPy takes over the search."""

    def runs(instances=50, **options):
        frame = simulated(4, instances, 10, **options)
        frame = frame.rename(columns={"value": "y", "algorithm": "a", "instance": "i"})
        code = frame["a"].str[1:].astype(int)
        return frame.assign(p=code > 1, q=np.array(["u", "v"])[code % 2], w=1 + frame["run"] % 3)

    d, more = runs(), runs(56)
    paper, logical = "y ~ a + (1|i) + (1|i:a)", "d$p <- d$p == 'True'"
    within_instances = d.groupby(["i", "a"])["y"].transform("mean") - d.groupby("i")["y"].transform("mean")
    flat = d.assign(y=d["y"] - 0.9 * within_instances)
    long_ids = d.assign(i=d["i"].str[1:].astype("int64") + 2**53)
    return {
        "1999 rows": Case(paper, d[1:]),
        "2000 rows": Case(paper, d, fast=True),
        "large, unbalanced": Case(paper, more.sample(frac=0.95, random_state=1), fast=True),
        "large, gaps": Case(paper, more.assign(y=more["y"].mask(more.index % 23 == 22)), fast=True),
        "large, singular": Case(paper, flat, fast=True),
        "large, reversed": Case("y ~ (1|a:i) + a + (1|i)", d, options={"contrasts": "sum"}, fast=True),
        "large, cells only": Case("y ~ a + (1|i:a)", d, fast=True),
        "large, blocks only": Case("y ~ a + (1|i)", d, fast=True),
        "large, one algorithm": Case("y ~ 1 + (1|i)", d, fast=True),
        "large, factorial": Case("y ~ p * q + (1|i) + (1|i:p) + (1|i:p:q)", d, logical, fast=True),
        "large, ordered": Case(
            paper, d.astype({"a": pd.CategoricalDtype(ordered=True)}), "d$a <- ordered(d$a)", fast=True
        ),
        "large, long ids": Case(paper, long_ids, for_r=d, fast=True),
        "large, interaction twice": Case("y ~ a + (1|i:a) + (1|a:i)", d),
        "large, block twice": Case("y ~ a + (1|i) + (1|i)", d),
        "large, additive": Case("y ~ p + q + (1|i)", d, logical),
        "large, no intercept": Case("y ~ 0 + a + (1|i)", d),
        "large, offset": Case("y ~ a + offset(run / 3) + (1|i)", d),
        "large, weights": Case(paper, d, options={"weights": "w"}, arguments=", weights = w"),
        "large, ml": Case(paper, d, options={"reml": False}, arguments=", REML = FALSE"),
    }


def all_cases():
    sleep, herds, ticks = (dataset(name, "lme4") for name in ("sleepstudy", "cbpp", "grouseticks"))
    periods = "d$period <- factor(d$period)"
    successes = "cbind(incidence, size - incidence) ~ period + (1|herd)"

    def glmer(formula, data, prepare, family, **options):
        options["family"] = "poisson" if family == "poisson" else "binomial"
        return Case(formula, data, prepare, kind="glmer", options=options, arguments=f", family = {family}")

    slow = sleep.assign(slow=sleep["Reaction"] > 300)
    return {
        **sleep_cases(sleep),
        **dtype_cases(sleep),
        **large_cases(),
        "cake": Case("angle ~ recipe * temperature + (1|recipe:replicate)", dataset("cake", "lme4"), "d <- lme4::cake"),
        "airquality": Case("Ozone ~ Solar.R + Wind + (1|Month)", dataset("airquality"), "d <- airquality"),
        "singular": Case("Yield ~ 1 + (1|Batch)", dataset("Dyestuff2", "lme4"), "d <- lme4::Dyestuff2"),
        "successes": glmer(successes, herds, periods, "binomial"),
        "probit": glmer(successes, herds, periods, "binomial('probit')", link="probit"),
        "quadrature": glmer(successes, herds, periods, "binomial, nAGQ = 7", quadrature_points=7),
        "shares": glmer(
            "incidence / size ~ period + (1|herd)", herds, periods, "binomial, weights = size", weights="size"
        ),
        "boolean successes": glmer("slow ~ Days + (1|Subject)", slow, "d$slow <- d$slow == 'True'", "binomial"),
        "counts": glmer("TICKS ~ YEAR + (1|BROOD)", ticks, "d <- lme4::grouseticks", "poisson"),
        "rates": glmer("incidence ~ period + offset(log(size)) + (1|herd)", herds, periods, "poisson"),
    }
