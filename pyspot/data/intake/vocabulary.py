"""Every word that the reading of a table goes by. Names are compared in lower case, without spaces and underscores."""

import re

from pyspot.data.names import column_key


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Cells --------------------------------------------------------------------------------------------------------------

NO_VALUE = _words("na n/a #n/a nan null none <na> - -- \u2013 \u2014 . ? #div/0! #value! #num! #ref! #name? #null!") | {
    ""
}
FAILED = _words(
    "fail failed failure error crash crashed timeout timedout timelimit tle dnf memout oom killed abort aborted nan "
    "infeasible segfault pruned"
)
FINISHED = _words("ok success succeeded done finished complete completed solved optimal feasible converged") | {""}
YES = _words("true t yes y 1 x wahr vrai")
NO = _words("false f no n 0 falsch faux") | {""}
MAXIMIZE = _words("max maximize maximise maximum maximization maximisation higher high larger higherisbetter")
MINIMIZE = _words("min minimize minimise minimum minimization minimisation lower low smaller lowerisbetter")

# Columns that have a meaning by their name ----------------------------------------------------------------------------

RUN_NUMBERS = _words("replicate run rep repetition trial runid runno runnumber repeat replication fold runofsource")
SEEDS = _words("seed algseed randomseed rngseed")
EVALUATIONS = _words("evaluations evals evaluation eval fevals nfev nevals fes functionevaluations")
TRUE_IF_FAILED = _words("failed crashed timeout timedout")
OUTCOMES = _words("found success successful succeeded solved converged feasible valid finished completed reached ok")
FAULTS = TRUE_IF_FAILED | _words("fail failure crash oom memout killed aborted error errors exception")
EXIT_CODE = re.compile(r"(exit|return|ret|error)(code|status)|exit|rc")
DIRECTIONS = _words("direction sense goal objectivesense maximize maximise minimize minimise higherisbetter")
BOOKKEEPING = _words("status message direction") | RUN_NUMBERS | SEEDS | EVALUATIONS | TRUE_IF_FAILED
INDEX = re.compile(r"|unnamed:\d+(level\d+)?|index|idx|level0|row|#|no|nr")

# Words within a column's name -----------------------------------------------------------------------------------------

ALGORITHM = re.compile(r"alg|solver|method|optimi[sz]er|config|heuristic|variant|classifier")
INSTANCE = _words(
    "instance inst problem prob function func fun fn f fid dataset data graph benchmark task name id file case"
)
# What a run is made on or with. Rows that differ in it are no replicates.
PROBLEM_SETTING = _words("dim dims dimension dimensions function func fid dataset problem benchmark metric measure")
RUN_SETTING = _words("budget limit cutoff setting settings config configuration variant param parameter scenario")
# What is measured or logged during a run. Replicates differ in it.
MEASUREMENT = EVALUATIONS | _words(
    "seed time timestamp date datetime start started end ended runtime walltime cputime cpu wall elapsed duration "
    "seconds secs sec ms iterations iters generations steps calls restarts memory mem host hostname pid"
)
# What stands beside the algorithms in a wide table.
DESCRIPTION = _words(
    "size n m d k dim dimension dimensions nodes vertices edges arcs cities jobs machines items vars variables "
    "clauses constraints rows cols samples features classes attributes density capacity optimum optimal opt fopt bks "
    "bk known bound lb ub reference target budget time runtime seconds sec cpu cost gap accuracy error loss score "
    "fitness objective iterations memory id year function problem improvement diff difference speedup vehicles fes "
    "evaluations evals limit nnz nonzeros fmin fmax"
)
FILLER = _words(
    "num number no nb of best lower upper value val solution s ms in total avg mean instance problem max min"
)

# Statistics in place of runs ------------------------------------------------------------------------------------------

MEAN = _words("mean avg average ave")
SPREAD = _words("sd std stdev stddev stdv dev deviation standarddeviation se sem stderr var variance ci iqr")
OTHER_STATISTICS = _words("best worst min max median rank count time runtime sr p pvalue cost gap error accuracy")
# These label a summary unless it is plain that they do not. The next ones are also names of problems and algorithms.
_SUMMARY = re.compile(
    r"(grand|sub)?totals?|overall|average|avg|ave|mean|(geo(metric)?|arithmetic|overall|shiftedgeo(metric)?)mean|gmean|sgm"
    r"|(average|avg|ave|mean|sum(of)?|total|overall|final|friedman)rank(s|ing)?|ranksum|ranking"
    r"|(#|no(of)?|number(of)?|total)?(wins|losses|ties)|(#|no(of)?|number(of)?)(best|solved|opt(imal|ima)?)|(best|win)count"
    r"|w(ins?)?/[td](ies?|raws?)?/l(oss(es)?)?|w/l(/[td])?|[+=≈~−–/]{2,}|pvalues?"
    r"|(total|average|avg|ave|mean)(\(.*\)|:.*|(run)?time|gap|error|cost|accuracy|score)|(std|sd|stdev|stddev|standarddeviation)"
)
_PERHAPS_SUMMARY = _words(
    "all sum median min max minimum maximum best worst rank count solved vbs virtualbest oracle score arpd rpd apd"
)


_SYMBOLS = ("|V|", "|E|", "f*", "f(x*)")


def words_in(name: object) -> list[str]:
    """The words of a name, in lower case.

    >>> words_in("numNodes"), words_in("Best known (2020)"), words_in("max_evals")
    (['num', 'nodes'], ['best', 'known', '2020'], ['max', 'evals'])
    """
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).casefold())


def is_summary(name: str) -> bool:
    """Whether a label says "total", "average rank" or the like."""
    return _SUMMARY.fullmatch(re.sub(r"\.|:$|\(%\)$|\(m?s\)$", "", column_key(name))) is not None


def may_be_summary(name: str) -> bool:
    """Whether a label is that of a summary, or could be one, as "max" or "All" could."""
    return is_summary(name) or column_key(name).rstrip(":") in _PERHAPS_SUMMARY


def describes_instance(name: str) -> bool:
    """Whether a column of numbers in a wide table is named like a size, an optimum or a time.

    >>> [describes_instance(name) for name in ("#nodes", "Best known", "time (s)", "k-means", "2-opt")]
    [True, True, True, False, False]
    """
    words = set(words_in(name))
    return (bool(words & DESCRIPTION) and words <= DESCRIPTION | FILLER | {"v", "e"}) or name in _SYMBOLS
