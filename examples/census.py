"""A census-style release: people, mean hours and the share of high earners, by sex and race, under zCDP.

    python examples/census.py [PATH_TO_adult.data]

The real table is UCI's Adult (Becker and Kohavi 1996). Without its path, the people are generated.
"""

import sys
from itertools import product

import numpy as np

import typedp as dp
from typedp.stats import Aggregates, Count, Mean

# Keys come from the questionnaire, never from the data.
SEXES = ("Female", "Male")
RACES = ("Amer-Indian-Eskimo", "Asian-Pac-Islander", "Black", "Other", "White")
GROUPS: list[tuple[str, str]] = list(product(SEXES, RACES))


class Person(dp.Schema):
    age: dp.Col[int]
    workclass: dp.Col[str]
    fnlwgt: dp.Col[int]
    education: dp.Col[str]
    school_years: dp.Col[int]
    marital_status: dp.Col[str]
    occupation: dp.Col[str]
    relationship: dp.Col[str]
    race: dp.Col[str]
    sex: dp.Col[str]
    capital_gain: dp.Col[int]
    capital_loss: dp.Col[int]
    hours: dp.Col[int]
    country: dp.Col[str]
    income: dp.Col[str]


@dp.analysis(rho=0.5)
def census(people: dp.Table[Person]) -> tuple[dp.Estimate, Aggregates[tuple[str, str]]]:
    median_age = dp.stats.median(people, Person.age.clip(0, 100), rho=0.02)
    groups = dp.stats.aggregate(
        people,
        (Person.sex, Person.race),
        GROUPS,
        {
            "people": Count(),
            "mean_hours": Mean(Person.hours.clip(0, 80)),
            "share_over_50k": Mean((Person.income == ">50K").clip(0, 1)),
        },
        rho=0.48,
    )
    return median_age, groups


def generated(size: int = 30_000) -> dp.Table[Person]:
    random = np.random.default_rng(0)
    unused = "workclass fnlwgt education school_years marital_status occupation relationship capital_gain capital_loss"
    columns = {
        "age": random.integers(17, 66, size),
        "race": random.choice(RACES, size, p=[0.01, 0.03, 0.1, 0.01, 0.85]),
        "sex": random.choice(SEXES, size),
        "hours": random.poisson(40, size),
        "income": random.choice(["<=50K", ">50K"], size, p=[0.75, 0.25]),
    }
    return dp.table(columns | {name: [None] * size for name in (*unused.split(), "country")}, Person)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        people = dp.read_table(sys.argv[1], Person)
    else:
        print("These people are generated. Give the path of adult.data for real ones.\n")
        people = generated()
    median_age, groups = dp.Budget(rho=0.5).run(census, people)
    print(f"Median age: {median_age:.0f}\n\n{groups}\n")
    print(f"rho 0.5 is epsilon {dp.to_epsilon(0.5, 1e-6):.2f} at delta 1e-6")
