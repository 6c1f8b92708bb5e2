"""The release of pyspot."""

__version__ = "0.2.0"
