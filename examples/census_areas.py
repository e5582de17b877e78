"""People by region, district and block, on made-up data. The counts are whole, never negative, and add up."""

from collections.abc import Sequence
from itertools import product

import numpy as np

import typedp as dp

# The areas come from the map, never from the data.
BLOCKS = list(product(["North", "South", "West"], range(1, 9), range(1, 26)))


class Resident(dp.Schema):
    region: dp.Col[str]
    district: dp.Col[int]
    block: dp.Col[int]
    age: dp.Col[int]


@dp.analysis(rho=0.1)
def adults(residents: dp.Table[Resident], blocks: Sequence[tuple[str, int, int]]) -> dict[tuple[object, ...], int]:
    levels = [Resident.region, Resident.district, Resident.block]
    return dp.stats.hierarchy(residents.where(Resident.age >= 18), levels, blocks, rho=0.1)


def made_up(size: int = 30_000) -> dp.Table[Resident]:
    random = np.random.default_rng(0)
    columns = {
        "region": random.choice(["North", "South", "West"], size),
        "district": random.integers(1, 9, size),
        "block": np.minimum(random.geometric(0.2, size), 25),
        "age": random.integers(0, 90, size),
    }
    return dp.table(columns, Resident)


if __name__ == "__main__":
    for area, count in dp.Budget(rho=0.1).run(adults, made_up(), BLOCKS).items():
        if len(area) < 3:
            print(f"{count:>7,}  {' '.join(map(str, area)) or 'Everywhere'}")
