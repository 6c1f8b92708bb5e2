"""Calls into R. rpy2 and R live in a child process, so that R never touches the caller's state."""

from pyspot.rbridge.launch import SCRIPTS, rscript
from pyspot.rbridge.session import Reply, call, warm_up

__all__ = ["SCRIPTS", "Reply", "call", "rscript", "warm_up"]
