"""The roles that a table's columns can have, and the form in which a run stores a schema."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Role = Literal["feature", "target", "id", "group", "time", "left-out"]
KindName = Literal["numeric", "nominal", "text", "date"]
# What a column's cells look like, whatever its role.
Look = Literal["ids", "emails", "text", "dates"]


class StoredSchema(BaseModel):
    """A ``Schema`` as ``run.json`` holds it. It names columns, and holds none of their cells.

    A run of an older format lists only the columns that it left out.
    """

    model_config = ConfigDict(frozen=True)

    roles: dict[str, Role] = {}
    kinds: dict[str, KindName] = {}
    looks_like: dict[str, Look] = {}
    declared: list[str] = []
    date_formats: dict[str, str] = {}
    groups: str | None = None
    group_pattern: str | None = None
    time: str | None = None
