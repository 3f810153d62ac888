"""Rows that sum up others are left out, and rows that only look like them are kept."""

import io

import numpy as np
import pandas as pd
import pytest

random = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "region": np.repeat(["north", "south", "west"], 10),
        "spend": random.uniform(100, 900, 30).round(2),
        "orders": random.integers(1, 9, 30),
        "y": np.arange(30) % 2,
    }
)


def summed(rows, caption, how="sum"):
    figures = rows.drop(columns="region").agg(how).round(2)
    return pd.DataFrame([{"region": caption, **figures}])


WITH_SUBTOTALS = [
    part for name, rows in ROWS.groupby("region") for part in (rows, summed(rows, f"{name} Total"))
]
TABLES = {
    "last": [ROWS, summed(ROWS, "Total")],
    "first": [summed(ROWS, "TOTAL:"), ROWS],
    "no caption": [ROWS, summed(ROWS, None)],
    "another language": [ROWS, summed(ROWS, "Yhteensä")],
    "and a mean": [ROWS, summed(ROWS, "Sum"), summed(ROWS, "Average", "mean")],
    "subtotals": [*WITH_SUBTOTALS, summed(ROWS, "Grand Total")],
}


@pytest.mark.parametrize("name", TABLES)
def test_totals_are_left_out(read, name):
    table, workbook = pd.concat(TABLES[name]), io.BytesIO()
    table.to_excel(workbook, index=False, engine="openpyxl")
    texts = [table.to_csv(index=False), table.to_csv(index=False, sep=";", decimal=",")]
    for content in (*texts, workbook.getvalue()):
        dataset = read(content)
        assert dataset.X.spend.tolist() == ROWS.spend.tolist()
        assert any("Left out the totals in" in note for note in dataset.notes)


@pytest.mark.parametrize("level", ["total", "Total knee", "average"])
@pytest.mark.parametrize("rows", [[29], range(2, 30, 4)])
def test_a_level_named_like_a_caption_is_data(read, level, rows):
    table = ROWS.assign(region=ROWS.region.mask(ROWS.index.isin(rows), level))
    assert len(read(table.to_csv(index=False)).y) == 30


def test_a_last_row_that_is_the_sum_by_chance_is_data(read):
    assert len(read("a,y\n1,u\n2,v\n3,u\n").y) == 3
    assert len(read("a,y\n" + "1,u\n-1,v\n" * 9 + "1,u\n1,v\n").y) == 20
