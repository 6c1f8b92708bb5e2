"""The SQLite file that holds a study's runs and where they came from."""

from pyspot.io.store.reading import READ_AS, Member, StoredTable, file_of, read
from pyspot.io.store.schema import FILE_NAME
from pyspot.io.store.writing import Store

__all__ = ["FILE_NAME", "READ_AS", "Member", "Store", "StoredTable", "file_of", "read"]
