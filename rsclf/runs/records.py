"""The records that ``run.json`` holds. docs/reports.md describes them for users."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, computed_field

from rsclf.decisions import CostMatrix
from rsclf.metrics import MetricName, OutputKind, usual_positive
from rsclf.notices import Notice, note_texts, warning_texts
from rsclf.support.paper_settings import PaperSettings
from rsclf.support.roles import StoredSchema

FORMAT_VERSION = 4

Status = Literal["ok", "failed", "skipped"]
SplitKind = Literal["stratified", "grouped", "holdout", "subsample", "forward", "fixed"]

# Each tuned parameter's values: a list, or a range such as {"log": [0.01, 100]}.
Grid = dict[str, list[Any] | dict[str, list[int | float]]]


class Record(BaseModel):
    """The base of the stored records. They cannot be changed, and they ignore unknown keys."""

    model_config = ConfigDict(frozen=True, validate_by_name=True, serialize_by_alias=True)


class Origin(Record):
    """How to load a data set again.

    ``reference`` is its name or path as the user gave it, and ``from_run`` is a file's path as seen
    from the run folder.
    """

    reference: str
    from_run: str | None = None
    options: dict[str, Any] = {}


class Sample(Record):
    """What --sample drew from: the ``size`` asked for, and the whole data's rows and hash."""

    size: int
    all_rows: int
    fingerprint: str


class DatasetRecord(Record):
    """A data set of a run: its shape, its splits, where it came from and what could mislead."""

    name: str
    rows: int
    features: int
    nominal_features: int = 0
    missing_cells: int = 0
    classes: list[str]
    class_counts: list[int]
    fingerprint: str
    split_fingerprint: str
    # "fixed" is the data set's own: one hold-out split, or an OpenML task's official folds.
    split_kind: SplitKind
    repeats: int
    folds: int
    mean_train_rows: float
    mean_test_rows: float
    paper: PaperSettings | None = None
    source: str = ""
    credit: str = ""
    licence: str = ""
    unlike_paper: str = ""
    caveats: list[str] = []
    notices: list[Notice] = []
    positive: str | None = None
    # With --costs: a row for each true class, and a column for each predicted one.
    costs: CostMatrix | None = None
    # None for data that was given in memory.
    origin: Origin | None = None
    columns: StoredSchema = StoredSchema()
    # If only a sample was used. The rest of the record then describes that sample.
    sample: Sample | None = None
    # An earlier data set of the run that holds the same rows.
    copy_of: str | None = None
    # The default methods of `rsclf compare` that were not run on it, with the reasons.
    left_out_methods: dict[str, str] = {}

    # Stored too, for programs that read run.json as it was before notices had kinds.
    @computed_field  # type: ignore[prop-decorator]
    @property
    def notes(self) -> list[str]:
        return list(note_texts(self.notices))

    @computed_field  # type: ignore[prop-decorator]
    @property
    def warnings(self) -> list[str]:
        return list(warning_texts(self.notices))

    @property
    def positive_position(self) -> int | None:
        """The position of the positive class in ``classes``, if there is one."""
        if self.positive in self.classes:
            return self.classes.index(self.positive)
        return usual_positive(self.class_counts)


class MissingDataset(Record):
    """A data set that the config lists, but that could not be had."""

    name: str
    reason: str


class MethodRecord(Record):
    """A method of a run, as it was configured."""

    label: str
    use: str
    description: str = ""
    # As configured, so a value may be "paper" or "paper-retuned". A result has the resolved ones.
    params: dict[str, Any] = {}
    grid: Grid = {}
    preprocessing: str = "train"
    # None unless the method is restricted to these data sets.
    datasets: list[str] | None = None
    # "fm-reg[order=2]" has the family "fm-reg" and swept {"order": 2}.
    family: str
    swept: dict[str, Any] = {}
    # Whether it was given from Python as an object, which `use` and `params` do not describe.
    is_object: bool = False
    # The file that its predictions came from, if rsclf did not fit it.
    predictions: str | None = None
    # Params and grid as a Python literal, where JSON would change them, as it does {0: 1}.
    literal: str | None = None
    # In a merged run, the folder of the method's own config, from the run folder.
    base: str | None = None
    # How many draws from its grid it was tuned over. None means every combination.
    trials: int | None = None
    # The versions of the libraries that it uses, and a hash of each local module that it imports.
    # The hashes are None if the run did not record them.
    libraries: dict[str, str] = {}
    sources: dict[str, str] | None = {}


class Result(Record):
    """One method on one data set. Its scores are in the CSV files."""

    dataset: str
    method: str
    status: Status
    reason: str = ""
    use: str
    # Every parameter of the estimator except those in the grid.
    params: dict[str, Any] = {}
    grid: Grid = {}
    preprocessing: str = "train"
    # Terms per class, and how many coefficients matter (the mean over folds), where known.
    terms: int | None = None
    active_terms: float | None = None
    # Of the triangular factor that a least-squares method solved with: the median over splits.
    condition: float | None = None
    # The weight that a blend gave each of its members, in each split.
    member_weights: dict[str, list[float]] = {}
    seconds: float = 0.0
    flags: list[str] = []
    notes: list[str] = []
    # What it gave in every fold, and whether scores.npz holds that.
    answer: OutputKind = OutputKind.LABELS
    scores_kept: bool = False
    # Whether it gave a single class wherever the test rows had several. None if unknown.
    one_class: bool | None = None
    # Why it has no scores, if the cause is not the method.
    why_no_scores: str = ""
    # Whether the estimator was given a seed that can change its result. False if that is unknown.
    is_randomised: bool = False


class Environment(Record):
    """The software that computed a run."""

    python: str
    platform: str
    libraries: dict[str, str]
    blas: list[str]
    source_fingerprint: str


class MergedRun(Record):
    """One of the runs that ``rsclf merge`` made a run from."""

    name: str
    machine: str | None
    environment: Environment


class Manifest(Record):
    """The whole of ``run.json``. An older format is brought up to date as it is read."""

    # The version that the run was stored in.
    format_version: int = FORMAT_VERSION
    tool: Literal["rsclf"] = "rsclf"
    name: str
    command: Literal["bench", "compare"] = "bench"
    # Whether its report has a leaderboard, curves and a confusion matrix for each data set.
    leaderboard: bool = False
    # The config's folder, from the run folder. Its modules and its registry are found from there.
    base: str | None = None
    metric: MetricName
    control: str | None
    significance: bool = True
    seed: int
    config: dict[str, Any]
    environment: Environment
    # A hash that tells apart the machines that measured times. None if it is not known.
    machine: str | None = None
    merged_from: list[MergedRun] = []
    wall_seconds: float = 0.0
    datasets: list[DatasetRecord]
    missing_datasets: list[MissingDataset] = []
    methods: list[MethodRecord]
    results: list[Result] = Field(alias="cells")
