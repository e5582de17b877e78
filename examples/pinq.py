"""A search log in the manner of PINQ (McSherry 2009): filter, group, join and partition, then add noise.

PINQ tracks each operator's stability while the program runs. Here it is in the types, and is checked before.
"""

from typing import Final, Literal, assert_type

import numpy as np

import typedp as dp

REGIONS: Final = ("east", "north", "south", "west")


class Search(dp.Schema):
    address: dp.Col[int]
    text: dp.Col[str]


class Searcher(dp.Schema):
    address: dp.Col[int]
    searches: dp.Col[int]


class Network(dp.Schema):
    prefix: dp.Col[int]
    region: dp.Col[str]


class Located(Searcher, Network): ...


@dp.analysis(epsilon=0.2)
def noisy_count(searchers: dp.Table[Located, Literal["2"]]) -> int:
    return dp.laplace(searchers.count(), scale=10)


@dp.analysis(epsilon=0.5)
def who_searches_for(log: dp.Table[Search], word: str, networks: dp.PublicTable[Network]) -> tuple[int, dict[str, int]]:
    """The unit is one search, as in the paper."""
    matches = log.where(Search.text.contains(word))
    total = dp.laplace(matches.count(), scale=10)  # 0.1

    # Grouping is 2-stable: one more search takes its group's old row away, and adds a new one.
    searchers = matches.per_key(Search.address, Searcher, Searcher.searches.set_to(Search.text.count()))
    keen = searchers.where(Searcher.searches >= 3)
    located = keen.join_public(networks, Located, on=Searcher.address // 256, other_on=Network.prefix)
    assert_type(located, dp.Table[Located, Literal["2"]])

    # The two rows may fall in two parts, so this costs two runs, however many regions there are.
    return total, located.partition(Located.region, REGIONS).map(noisy_count)  # 0.4


if __name__ == "__main__":
    random = np.random.default_rng(0)
    texts = random.choice(["cricket scores", "weather", "cricket bat", "train times"], 100_000)
    log = dp.table({"address": random.integers(0, 80 * 256, len(texts)), "text": texts}, Search)
    regions = random.choice(REGIONS, 80, p=[0.1, 0.2, 0.3, 0.4])
    networks = dp.PublicTable({"prefix": range(80), "region": regions}, Network)

    total, by_region = dp.Budget(epsilon=0.5).run(who_searches_for, log, "cricket", networks)
    print(f"In a generated log, about {total:,} searches mention cricket. Addresses with three or more:")
    for region, count in by_region.items():
        print(f"  {region:6}{count:6,}")
