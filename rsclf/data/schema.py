"""The schema: what each column of a table is for, and how its cells are read."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from rsclf.data.kinds import KINDS, Date, Kind
from rsclf.support.roles import Look, Role, StoredSchema


@dataclass(frozen=True)
class Schema:
    """Each column's role and kind. It is decided once, and stored with a run and with a model.

    Attributes
    ----------
    roles
        Every column of the table, in order.
    kinds
        How each column's cells are read. A column that was never read, such as one that --drop
        names, has no kind. Only a model's schema holds levels and ranges.
    looks_like
        The columns that look like ids, e-mail addresses, free text or dates.
    declared
        The columns whose kind the user or the file stated, or which either said to leave out.
    date_formats
        The ``strptime`` format of each column of dates that was given one. The key "" is for the
        others.
    groups, time
        The columns that give each row's group and its time. Either may be a feature too.
    group_pattern
        A regular expression whose first group picks a row's group out of its cell.
    is_stored
        Whether it comes from a run. Reading then follows it, and questions nothing.
    """

    roles: dict[str, Role]
    kinds: dict[str, Kind] = field(default_factory=dict)
    looks_like: dict[str, Look] = field(default_factory=dict)
    declared: frozenset[str] = frozenset()
    date_formats: dict[str, str] = field(default_factory=dict)
    groups: str | None = None
    group_pattern: str | None = None
    time: str | None = None
    is_stored: bool = False

    # How the table is written. New rows are expected to be written likewise.
    is_file: bool = False
    has_header: bool = True
    sep: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    # LIBSVM's index of the first column.
    first_index: int | None = None
    # How the file spells the labels "true" and "false".
    label_spellings: dict[str, str] = field(default_factory=dict)

    def named(self, role: Role) -> list[str]:
        """Return the columns that have this role."""
        return [name for name, its_role in self.roles.items() if its_role == role]

    def looking_like(self, *looks: Look) -> list[str]:
        """Return the columns that have one of these looks."""
        return [name for name in self.roles if self.looks_like.get(name) in looks]

    @property
    def target(self) -> str:
        return self.named("target")[0]

    @property
    def features(self) -> dict[str, Kind]:
        """The kind of each feature."""
        return {name: self.kinds[name] for name in self.named("feature")}

    @property
    def layout(self) -> list[str]:
        """The columns that new rows without a header may have."""
        return list(self.roles) if self.is_file else self.named("feature")

    def with_role(self, role: Role, names: Iterable[str]) -> "Schema":
        """Return a copy in which these columns have this role."""
        return replace(self, roles=self.roles | dict.fromkeys(names, role))

    def stored(self) -> StoredSchema:
        """Return what a run stores, which is enough to read the same table in the same way."""
        return StoredSchema(
            roles=self.roles,
            kinds={name: kind.name for name, kind in self.kinds.items()},
            looks_like=self.looks_like,
            declared=sorted(self.declared),
            date_formats=self.date_formats,
            groups=self.groups,
            group_pattern=self.group_pattern,
            time=self.time,
        )

    def as_stored(self, stored: StoredSchema) -> "Schema":
        """Return this schema with a run's decisions in place of its own."""
        roles, kinds = dict(self.roles), dict(self.kinds)
        for name in roles:
            if name in stored.roles:
                roles[name] = stored.roles[name]
            elif isinstance(kinds.get(name), Date) and name not in self.declared:
                # An older run names the dates that it left out, so it took these for a category.
                roles[name] = "feature"
                del kinds[name]
            if name in stored.kinds and type(kinds.get(name)) is not KINDS[stored.kinds[name]]:
                kinds[name] = KINDS[stored.kinds[name]]()
        if list(roles.values()).count("target") > 1:  # the table has gained a last column
            roles[self.target] = "left-out"
        if "target" not in roles.values():
            roles[self.target] = "target"
        # An older run does not name its target, and took each spelling there for a class.
        as_spelt = [] if "target" in stored.roles.values() else [self.target]
        return replace(
            self,
            roles=roles,
            kinds=kinds,
            looks_like={name: look for name, look in stored.looks_like.items() if name in roles},
            declared=self.declared.union(stored.declared, as_spelt),
            date_formats=self.date_formats | stored.date_formats,
            groups=stored.groups if stored.groups in roles else self.groups,
            group_pattern=stored.group_pattern,
            time=stored.time if stored.time in roles else self.time,
            is_stored=True,
        )
