"""What ``rsclf explain`` found: the columns that matter, their effects, and the slices."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from math import ceil
from typing import Any

from rsclf.metrics import METRICS
from rsclf.report import canvas, entries
from rsclf.report.canvas import Axes, Canvas
from rsclf.report.document import Block, Bullets, Column, Entry, Figure, Paragraph, Table
from rsclf.report.formats import plain
from rsclf.runs.explanations import Effect, ExplanationRecord, Slice, read_explanations
from rsclf.runs.run import Run
from rsclf.support.text import capital, counted, listed, printable, quoted, shorten

# The headings of the three CSV files, on which scripts rely.
IMPORTANCE = ["dataset", "method", "column", "loss", "std"]
EFFECTS = ["dataset", "method", "column", "value", "class", "prediction"]
SLICES = ["dataset", "method", "column", "value", "rows", "metric", "score", "low", "high"]

_NOT_CAUSE = (
    "Importance is not cause. It shows what this model relies on, and not what would happen if "
    "you changed a value in real life."
)
_COLUMNS_SHOWN, _PRINTED_COLUMNS, _PRINTED_EFFECTS, _PRINTED_SLICES = 20, 8, 3, 12
_PANELS_ACROSS = 3
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?")


def blocks(run: Run) -> list[Block]:
    """Return each stored explanation, and the CSV files that hold them all."""
    records = read_explanations(run)
    found: list[Block] = [Paragraph(_NOT_CAUSE)] if records else []
    if any(record.metric == "cost" for record in records):
        found.append(Paragraph("Here the cost is by the costs that the run was made with."))
    for number, record in enumerate(records, 1):
        found += _blocks(record, f"-{number}" if number > 1 else "")
    for name, headings, rows_of in [
        ("importance", IMPORTANCE, importance_rows),
        ("effects", EFFECTS, effect_rows),
        ("slices", SLICES, slice_rows),
    ]:
        if rows := [list(map(_field, row)) for record in records for row in rows_of(record)]:
            found.append(Table(name, name, list(map(Column, headings)), rows, is_file_only=True))
    return found


def shown(record: ExplanationRecord) -> list[Block]:
    """Return one explanation on its own."""
    return [Paragraph(_NOT_CAUSE), *_blocks(record, "")]


def short_version(record: ExplanationRecord) -> str:
    """Return the explanation as the terminal shows it."""
    table = _importance_table(record, "", _PRINTED_COLUMNS)
    parts = [plain.render_table(replace(table, caption=_about_loss(record, _PRINTED_COLUMNS)))]
    remarks = [
        *_effect_sentences(record, _PRINTED_EFFECTS),
        *_overlap_remark(record, _PRINTED_COLUMNS),
    ]
    parts.append("\n".join(plain.wrap(remark, "- ") for remark in [*remarks, _NOT_CAUSE]))
    for slices in _by_column(record):
        largest = sorted(slices, key=lambda one: (not one.verdict, -one.rows))[:_PRINTED_SLICES]
        table = _slices_table(record, [one for one in slices if one in largest], "")
        n_more = len(slices) - len(largest)
        more = f" The report has {counted(n_more, 'more value')}." if n_more else ""
        parts.append(plain.render_table(replace(table, caption=_verdicts(record, slices) + more)))
    return "\n\n".join(parts)


def title(record: ExplanationRecord) -> str:
    return f"The columns that {record.method} relies on, in {record.dataset}"


def importance_rows(record: ExplanationRecord) -> list[tuple[Any, ...]]:
    return [(record.dataset, record.method, i.column, i.loss, i.std) for i in record.importances]


def effect_rows(record: ExplanationRecord) -> list[tuple[Any, ...]]:
    return [
        (record.dataset, record.method, effect.column, value, label, prediction)
        for effect in record.effects
        for label, predictions in effect.predictions.items()
        for value, prediction in zip(effect.values, predictions, strict=True)
    ]


def slice_rows(record: ExplanationRecord) -> list[tuple[Any, ...]]:
    key = record.dataset, record.method
    return [
        (*key, one.column, one.value, one.rows, record.metric, one.score, one.low, one.high)
        for one in record.slices
    ]


def _field(value: str | float | None) -> Entry:
    if isinstance(value, str):
        # As text, a negative number would get the ' that keeps a spreadsheet from running it.
        return Entry(value, float(value) if _NEGATIVE_NUMBER.fullmatch(value) else None)
    return entries.whole(value) if isinstance(value, int) else entries.number(value, 6)


def _blocks(record: ExplanationRecord, suffix: str) -> Iterator[Block]:
    yield _importance_table(record, suffix, _COLUMNS_SHOWN)
    caption = "A bar is the mean loss, and its line is one standard deviation each way."
    yield Figure(f"importance{suffix}", title(record), caption, partial(_draw_losses, record))
    if remarks := [*_overlap_remark(record, _COLUMNS_SHOWN), *_effect_sentences(record, None)]:
        yield Bullets(remarks)
    if record.effects:
        caption = (
            "Each point is the mean prediction if every test row had that value, and nothing else "
            "changed. If columns are related, some of those rows could not really occur."
        )
        heading = f"How the prediction of {record.method} moves with each column"
        yield Figure(f"effects{suffix}", heading, caption, partial(_draw_effects, record))
    for number, slices in enumerate(_by_column(record), 1):
        yield _slices_table(record, slices, f"{number}{suffix}")


def _importance_table(record: ExplanationRecord, suffix: str, most: int) -> Table:
    leading = record.importances[:most]
    columns = [Column("Column", is_text=True), Column(f"Loss in {METRICS[record.metric].title}")]
    rows = [[Entry(i.column), replace(entries.number(i.loss), deviation=i.std)] for i in leading]
    caption = (
        f"{_about_loss(record, most)} Each column was shuffled {counted(record.shuffles, 'time')} "
        f"in each of {counted(record.folds, 'fold')}, with {counted(record.rows, 'test row')} in "
        "all. A loss that is no larger than its spread may be chance."
    )
    return Table(f"leading-columns{suffix}", title(record), columns, rows, caption=caption)


def _about_loss(record: ExplanationRecord, most: int) -> str:
    text = (
        f"The loss is how much worse the {METRICS[record.metric].title} gets when a column "
        "is shuffled among the test rows. ± is its standard deviation over folds and shuffles."
    )
    n_measured = len(record.importances)
    if n_measured < record.columns:
        text += (
            f" Of the {record.columns:,} columns, only the {n_measured} that move the predictions "
            "most were measured."
        )
    return text + (f" tables/importance.csv has all {n_measured}." if n_measured > most else "")


def _overlap_remark(record: ExplanationRecord, most: int) -> list[str]:
    """Return a sentence that names each overlap of the leading columns once, if there is any."""
    named: set[str] = set()
    overlaps = []
    for one in record.importances[:most]:
        if others := [name for name in one.overlaps if name not in named]:
            overlaps.append(printable(f"{one.column} with {listed(others, 4)}"))
        named.add(one.column)
    text = (
        f"Some columns share much of their information: {'; '.join(overlaps)}. One can stand in "
        "for another, so together they may matter more than their losses suggest."
    )
    return [text] if overlaps else []


def _quantity(record: ExplanationRecord, label: str | None) -> str:
    """Return what an effect measures, for one class or for any."""
    of_class = "each class" if label is None else quoted(label)
    if record.has_probabilities:
        return f"probability of {of_class}"
    return f"share predicted as {of_class}"


def _effect_sentences(record: ExplanationRecord, most: int | None) -> Iterator[str]:
    for effect in record.effects[:most]:
        label, shares = max(effect.predictions.items(), key=lambda of: max(of[1]) - min(of[1]))
        ends = sorted([shares.index(min(shares)), shares.index(max(shares))])
        first, last = (
            f"{shares[at]:.1%} at {printable(effect.values[at])}"
            if effect.places
            else f"{shares[at]:.1%} for {quoted(effect.values[at])}"
            for at in ends
        )
        quantity = _quantity(record, label)
        yield f"{printable(effect.column)}: the {quantity} goes from {first} to {last}."


def _by_column(record: ExplanationRecord) -> list[list[Slice]]:
    return [list(slices) for _, slices in groupby(record.slices, lambda one: one.column)]


def _slices_table(record: ExplanationRecord, slices: Sequence[Slice], suffix: str) -> Table:
    metric, name = METRICS[record.metric].title, slices[0].column
    columns = [Column(name, is_text=True), *map(Column, ["Rows", capital(metric), "Low", "High"])]
    rows = [
        [
            *(Entry(one.value), entries.whole(one.rows)),
            Entry("n/a") if one.score is None else entries.number(one.score),
            *(entries.number(one.low), entries.number(one.high)),
        ]
        for one in slices
    ]
    heading = f"{capital(metric)} of {record.method} by {name}"
    if any(one.without_model is not None for one in slices):
        columns.append(Column("With no model"))
        rows = [
            [*row, entries.number(one.without_model)] for row, one in zip(rows, slices, strict=True)
        ]
    return Table(f"by-column{suffix}", heading, columns, rows, caption=_verdicts(record, slices))


def _against_no_model(slices: Sequence[Slice]) -> Iterator[str]:
    """Yield where the model costs less than giving the whole slice one class, and where not."""
    by_verdict: dict[str, list[str]] = defaultdict(list)
    for one in slices:
        is_dearer = (one.score or 0) > (one.without_model or 0)
        unsure = "costs more, though that may be chance," if is_dearer else "is not clearly cheaper"
        verdict = {"better": "costs less", "worse": "costs more"}.get(one.verdict or "", unsure)
        by_verdict[verdict].append(quoted(one.value))
    for verdict, values in by_verdict.items():
        where = f"{printable(slices[0].column)} is {listed(values, word='or')}"
        yield f"Against using no model, it {verdict} where {where}."


def _verdicts(record: ExplanationRecord, slices: Sequence[Slice]) -> str:
    """Return a caption that names only the slices which differ by more than chance."""
    metric = METRICS[record.metric].title
    sentences = ["Low and High bound a 95% interval."]
    if any(one.without_model is not None for one in slices):
        return " ".join([*sentences, *_against_no_model(slices)])
    n_scored = sum(one.score is not None for one in slices)
    # Of two slices, it is enough to say which is worse.
    for verdict in ("worse", "better") if n_scored > 2 else ("worse",):
        if values := [quoted(one.value) for one in slices if one.verdict == verdict]:
            where = f"where {printable(slices[0].column)} is {listed(values, word='or')}"
            sentences.append(f"The {metric} is {verdict} {where} than elsewhere.")
    if not any(one.verdict for one in slices):
        sentences.append("No value stands out from the rest by more than chance could explain.")
    elif sum(one.verdict is not None for one in slices) < n_scored:
        sentences.append("No other value stands out.")
    if n_scored < len(slices):
        sentences.append(f"n/a marks rows that lack a class which the {metric} needs.")
    return " ".join(sentences)


def _draw_losses(record: ExplanationRecord, figure: Canvas) -> None:
    leading = record.importances[:_COLUMNS_SHOWN]
    (axes,) = canvas.panels_of_rows(figure, [canvas.label(one.column) for one in leading], 1)
    losses, spreads = [one.loss for one in leading], [one.std for one in leading]
    axes.barh(range(len(leading)), losses, 0.7, xerr=spreads, color=canvas.SKY, error_kw={"lw": 1})
    axes.axvline(0, color=canvas.GREY, linewidth=0.8)
    axes.set_xlabel(f"Loss in {METRICS[record.metric].title} when the column is shuffled")


def _draw_effects(record: ExplanationRecord, figure: Canvas) -> None:
    """Draw a panel for each column. They share one scale, so that effects can be compared."""
    effects, labels = record.effects, list(record.effects[0].predictions)
    across = min(len(effects), _PANELS_ACROSS)
    down = ceil(len(effects) / across)
    figure.set_size_inches(canvas.WIDTH, 0.5 + 2.4 * down)
    panels = list(figure.subplots(down, across, sharey=True, squeeze=False).flat)
    for axes, effect in zip(panels, effects, strict=False):
        lines = _draw_effect(axes, effect)
    for axes in panels[len(effects) :]:
        axes.remove()
    panels[0].set_ylim(bottom=0)
    panels[0].yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    only = canvas.label(labels[0]) if len(labels) == 1 else None
    figure.supylabel(capital(_quantity(record, only)), fontsize="medium")
    if only is None:
        canvas.legend(figure, lines, list(map(canvas.label, labels)), beside=True)


def _draw_effect(axes: Axes, effect: Effect) -> list[Any]:
    """Draw a line through a numeric column's values, or a dot for each level. Return the marks."""
    on_axis = [place for place in effect.places or [] if place is not None]
    places: list[float] = list(range(len(effect.values)))
    ticks = list(range(len(places)))
    if on_axis:
        span = (on_axis[-1] - on_axis[0]) or 1
        # A gap, which comes last, is drawn apart from the line.
        places = [*on_axis, on_axis[-1] + 0.3 * span][: len(effect.values)]
        ticks = [0]
        for at, place in enumerate(places):
            ticks += [at] * (place - places[ticks[-1]] >= 0.26 * span)
    marks = []
    for number, shares in enumerate(effect.predictions.values()):
        axes.plot(on_axis, shares[: len(on_axis)], markersize=0, **canvas.line(number))
        marks += axes.plot(places, shares, linestyle="", **canvas.marker(number))
    names = [shorten(canvas.label(effect.values[at]), 20) for at in ticks]
    is_crowded = max(map(len, names)) * len(names) > 32
    slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks([places[at] for at in ticks], names, size=9, **(slant if is_crowded else {}))
    axes.margins(x=0.06 if on_axis else 0.5 / len(places))
    axes.set_title(canvas.label(effect.column))
    axes.grid(axis="y")
    return marks
