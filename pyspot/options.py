"""What the Python functions and the command line share: choices, defaults and the spelling of an option.

Nothing heavy is imported here, so that `pyspot --help` is quick.
"""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

TRANSFORMS = ("log", "rank", "relative-error", "scale-invariant")
FAILED = ("drop", "worst")
CASES = ("fold", "keep")

ALPHA = 0.05
BASES = ("means", "ranks")
PAIRS = ("bonferroni", "holm", "tukey", "paired-comparison")
DEFAULT_PAIRS = "bonferroni"

METHODS = ("anova", "friedman", "permutation")
DEFAULT_METHOD = "friedman"
PAIRWISE = ("t", "t-pooled", "t-welch", "tukey", "conover", "nemenyi", "wilcoxon", "sign", "permutation", "none")
ADJUSTMENTS = ("holm", "bonferroni", "bh", "none")
DEFAULT_ADJUSTMENT = "holm"
MODELS = ("one-factor", "blocks", "interaction")
RESAMPLES = 10_000
SEED = 0

RACE_TESTS = ("friedman", "t-holm", "t-bonferroni", "t-none")
DEFAULT_RACE_TEST = "friedman"
FIRST_TEST = 5
CONFIDENCE = 0.95
CONFIRMATION_INSTANCES = 30

POWER = 0.8
INSTANCE_COST = 0.0

FIGURE_WIDTH = 3.5  # inches: a column of a two-column paper
CROSSCHECK_FOLDER = "crosscheck"
REPRODUCTION_FOLDER = "reproduction"

_on_command_line = ContextVar("on_command_line", default=False)


@contextmanager
def spelled_as_flags() -> Iterator[None]:
    """Let messages name flags instead of keywords."""
    token = _on_command_line.set(True)
    try:
        yield
    finally:
        _on_command_line.reset(token)


def option(keyword: str, value: object = None) -> str:
    """An option as the user would write it, for a message.

    >>> option("first_test"), option("failed", "worst"), option("instance", False)
    ('`first_test`', "`failed='worst'`", '`instance=False`')
    >>> with spelled_as_flags():
    ...     option("first_test"), option("failed", "worst"), option("instance", False)
    ('--first-test', '--failed worst', '--single-instance')
    """
    if not _on_command_line.get():
        return f"`{keyword}`" if value is None else f"`{keyword}={value!r}`"
    flag = keyword.replace("_", "-")
    if value is False:
        return f"--single-{flag}"
    if value is None or value is True:
        return f"--{flag}"
    if isinstance(value, dict):
        words = [f"{column}={wanted}" for column, wanted in value.items()]
    else:
        words = [str(word) for word in (value if isinstance(value, list) else [value])]
    return " ".join(f"--{flag} {shlex.quote(word)}" for word in words)
