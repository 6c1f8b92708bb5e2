"""The paper "Mixed Models in SPOT": its data, its four case studies, and every number that they print."""

from pyspot.paper.data import constructed_samp, mamp, mamp2, samp
from pyspot.paper.reproduction import Reproduction, reproduce
from pyspot.paper.stream import Stream

__all__ = ["Reproduction", "Stream", "constructed_samp", "mamp", "mamp2", "reproduce", "samp"]
