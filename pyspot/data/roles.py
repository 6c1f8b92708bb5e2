"""What the columns of a table of runs are."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Roles:
    """The columns that an analysis uses, by name.

    Attributes:
        response: the measured value.
        algorithm: together they name the algorithm. Several are factors. With none, there is one algorithm.
        instance: together they name the instance. With none, there is one instance.
        features: describe the instances, such as their size.
        family: groups related instances, and makes those groups the unit that is sampled.
        run: together they number the replicates of a cell.
        maximize: whether higher values are better.
    """

    response: str
    algorithm: tuple[str, ...] = ()
    instance: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    family: str | None = None
    run: tuple[str, ...] = ()
    maximize: bool = False

    @property
    def instance_key(self) -> tuple[str, ...]:
        """The columns that tell instances apart. An instance is nested in its features and its family."""
        family = () if self.family is None else (self.family,)
        return tuple(dict.fromkeys((*self.features, *family, *self.instance)))

    @property
    def labels(self) -> tuple[str, ...]:
        """The columns that tell cells apart."""
        return (*self.algorithm, *self.instance_key)
