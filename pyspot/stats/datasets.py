"""The data sets that come with R."""

import pandas as pd

from pyspot import rbridge


def dataset(name: str, package: str = "datasets") -> pd.DataFrame:
    """A data set that comes with R or with an R package.

    Args:
        name: Its name in R, such as "AirPassengers" or "Machines".
        package: The package that has it, such as "nlme" or "lme4".

    Returns:
        Its columns, with factors as categoricals. A vector or a single series is the column "value".

    Examples:
        >>> dataset("sleepstudy", "lme4").columns.tolist()
        ['Reaction', 'Days', 'Subject']
    """
    frame: pd.DataFrame = rbridge.call("dataset", name=name, package=package).value
    return frame
