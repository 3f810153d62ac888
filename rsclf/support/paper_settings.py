"""What a published study chose for a data set. The registry gives it, and a run records it."""

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt


class PaperSettings(BaseModel):
    """A data set's number in the paper, and what ``paper`` and ``paper-retuned`` mean for it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    number: PositiveInt
    order: PositiveInt
    rho: float = Field(ge=0)
    retuned_order: PositiveInt | None = None
    # Under ``preprocessing: paper`` it divides every column, in place of the column's largest size.
    divisor: PositiveFloat | None = None
