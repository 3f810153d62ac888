"""Writes the made-up customers that the manual uses: customers.csv and new.csv, beside this file.

New customers on a monthly plan leave most often, the more so at a high price or after calling
support. In the west, leaving has nothing to do with any column.
"""

from pathlib import Path

import numpy as np
import pandas as pd

PAST, NEW = 2_000, 200


def made_up_customers(rows: int) -> pd.DataFrame:
    random = np.random.RandomState(0)
    table = pd.DataFrame(
        {
            "id": [f"C{number:04}" for number in range(1, rows + 1)],
            "months": random.randint(1, 73, rows),
            "plan": random.choice(["monthly", "yearly"], rows, p=[0.6, 0.4]),
            "price": random.uniform(15, 95, rows).round(2),
            "support_calls": random.poisson(1.2, rows),
            "region": random.choice(["east", "north", "west"], rows, p=[0.45, 0.4, 0.15]),
        }
    )
    risk = (
        4 * np.exp(-table["months"] / 15)
        + (table["plan"] == "monthly") * (0.5 + table["price"] / 40)
        + 0.5 * table["support_calls"]
        - 4.4
    ).where(table["region"] != "west", -1.2)
    table["left"] = np.where(risk + random.logistic(size=rows) > 0, "yes", "no")
    return table


if __name__ == "__main__":
    customers, folder = made_up_customers(PAST + NEW), Path(__file__).parent
    customers[:PAST].to_csv(folder / "customers.csv", index=False, lineterminator="\n")
    new = customers[PAST:].drop(columns="left")
    new.to_csv(folder / "new.csv", index=False, lineterminator="\n")
