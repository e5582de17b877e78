"""One use of each operator. Each takes two user tables of `Visit`, which may change together."""

from hypothesis import strategies as st

import typedp as dp
from tests.tables.samples import Visit

PAGES = ["a", "b", "a|b", None]

visits = st.tuples(
    st.integers(0, 3), st.sampled_from(PAGES), st.sampled_from([None, -1.0, 0.1, 2.0, 1e308, float("nan")])
)


class Other(dp.Schema):
    other_user: dp.Col[int]
    page: dp.Col[str]


class Pair(Visit, Other):
    pass


class Page(dp.Schema):
    page: dp.Col[str]


class Label(dp.Schema):
    page: dp.Col[str]
    label: dp.Col[str]


class Labelled(Visit, Label):
    pass


class Totals(dp.Schema):
    rows: dp.Col[int]
    pages: dp.Col[int]
    last: dp.Col[str]
    least: dp.Col[float]
    total: dp.Col[float]
    mean: dp.Col[float]
    ids: dp.Col[int]


SUMMARIES = (
    Totals.rows.set_to(Visit.user.count()),
    Totals.pages.set_to(Visit.page.count_distinct()),
    Totals.last.set_to(Visit.page.max()),
    Totals.least.set_to(Visit.seconds.min()),
    Totals.total.set_to(Visit.seconds.clip(-1, 3).sum()),
    Totals.mean.set_to(Visit.seconds.clip(-1, 3).mean()),
    Totals.ids.set_to(Visit.user.clip(0, 9).sum()),
)


class Seen(Visit, Totals):
    pass


SPENT = Visit.seconds.set_to(Visit.seconds.clip(-1, 3).sum())
BY_PAGE = {"on": Visit.page, "other_on": Other.page}


def labels():
    return dp.PublicTable({"page": ["a", "a", "b", None], "label": ["x", "y", None, "z"]}, Label)


def renamed(table):
    return table.select(Other, Other.other_user.set_to(Visit.user))


def with_labels(table, **limit):
    return table.join_public(labels(), Labelled, on=Visit.page, other_on=Label.page, keep_unmatched=True, **limit)


TABLES = {
    "limit_rows": lambda a, b: a.limit_rows(2),
    "limit_by": lambda a, b: a.limit_by(Visit.page, keys_per_user=2, rows_per_key=1),
    "where": lambda a, b: a.limit_rows(2).where(Visit.seconds > 0),
    "select": lambda a, b: renamed(a.limit_rows(1)),
    "rewritten id": lambda a, b: a.select(Visit, Visit.user.set_to(0)).limit_rows(1),
    "distinct": lambda a, b: a.limit_rows(2).select(Visit, Visit.user.set_to(0)).distinct(),
    "distinct for users": lambda a, b: a.select(Visit, Visit.user.set_to(0)).distinct().limit_rows(2),
    "concat": lambda a, b: a.limit_rows(1).concat(b.limit_rows(2)),
    "concat for users": lambda a, b: a.concat(b).limit_rows(2),
    "flat_map": lambda a, b: a.limit_rows(1).flat_map(Visit, Visit.page.set_to_each(Visit.page.split("|")), max_rows=2),
    "flat_map of columns": lambda a, b: a.limit_rows(1).flat_map(
        Visit, Visit.seconds.set_to_each([Visit.seconds, Visit.user, -Visit.user]), max_rows=2
    ),
    "per_user": lambda a, b: a.per_user(Totals, *SUMMARIES),
    "per_key": lambda a, b: a.limit_rows(1).per_key(Visit.page, Totals, *SUMMARIES),
    "join_public": lambda a, b: with_labels(a.limit_rows(1), rows_per_key=2),
    "join_public for users": lambda a, b: with_labels(a).limit_rows(3),
    "join": lambda a, b: a.limit_rows(1).join(
        renamed(b.limit_rows(1)), Pair, **BY_PAGE, rows_per_key=1, other_rows_per_key=2
    ),
    "join with itself": lambda a, b: a.limit_rows(1).join(
        renamed(a.limit_rows(1)), Pair, **BY_PAGE, rows_per_key=2, other_rows_per_key=2
    ),
    "join_unique": lambda a, b: a.limit_rows(1).join_unique(renamed(b.limit_rows(1)), Pair, **BY_PAGE),
    "join for users": lambda a, b: a.join(renamed(b), Pair, **BY_PAGE).limit_rows(3),
    "left join for users": lambda a, b: a.join(renamed(b), Pair, **BY_PAGE, keep_unmatched=True).limit_rows(3),
    "with_per_user": lambda a, b: a.with_per_user(Seen, *SUMMARIES).limit_rows(2),
    "per_user_and_key": lambda a, b: a.per_user_and_key(Visit.page, Visit, SPENT).limit_rows(2),
    "per_user_and_key of a rewritten id": lambda a, b: (
        a.select(Visit, Visit.user.set_to(0)).per_user_and_key(Visit.user, Totals, *SUMMARIES).limit_rows(1)
    ),
    "first_rows": lambda a, b: a.first_rows(2, by=Visit.page),
    "last_rows": lambda a, b: a.last_rows(1, by=(Visit.seconds > 0, Visit.page.length())),
}

SECONDS = Visit.seconds.clip(-0.5, 0.1)
VECTOR = [Visit.seconds, Visit.user]


def by_page(table):
    return table.limit_by(Visit.page, keys_per_user=2, rows_per_key=2)


def grouped(table):
    return by_page(table).group_by(Visit.page, PAGES)


VALUES = {
    "count": lambda a, b: a.limit_rows(2).count(),
    "count_distinct": lambda a, b: a.limit_rows(2).count_distinct((Visit.page, Visit.seconds)),
    "sum": lambda a, b: a.limit_rows(2).sum(SECONDS),
    "sum of non-negatives": lambda a, b: a.limit_rows(1).sum(Visit.seconds.clip(0.1, 0.1)),
    "sum of a condition": lambda a, b: a.limit_rows(2).sum(Visit.seconds > 0),
    "sum of a product": lambda a, b: a.limit_rows(1).sum((SECONDS * Visit.user.clip(1, 2) - 0.3).fill_null(0.5)),
    "count_by": lambda a, b: by_page(a).count_by(Visit.page, PAGES),
    "count_by another key": lambda a, b: by_page(a).count_by(Visit.user, range(4)),
    "count_by two keys": lambda a, b: by_page(a).count_by((Visit.page, Visit.seconds > 0), [("a", True), (None, None)]),
    "sum_by": lambda a, b: by_page(a).sum_by(Visit.page, PAGES, SECONDS),
    "grouped sum": lambda a, b: by_page(a).group_by(Visit.page, PAGES, [SECONDS]).sum(SECONDS),
    "grouped presence": lambda a, b: by_page(a).group_by(Visit.page, PAGES).count_present(SECONDS),
    "weigh_ends": lambda a, b: a.limit_rows(2).weigh_ends(SECONDS),
    "weigh_ends of ints": lambda a, b: a.limit_rows(1).weigh_ends(Visit.seconds.floor().clip(-2, 1)),
    "weigh_ends of one point": lambda a, b: a.limit_rows(1).weigh_ends(Visit.seconds.clip(0.1, 0.1)),
    "grouped weigh_ends": lambda a, b: by_page(a).group_by(Visit.page, PAGES, [SECONDS]).weigh_ends(SECONDS),
    "grouped weigh_ends with nulls": lambda a, b: grouped(a).weigh_ends(SECONDS, nulls=True),
    "grouped weigh_ends with a middle": lambda a, b: grouped(a).weigh_ends(Visit.seconds.clip(-1, 3), middle=True),
    "grouped weigh_ends of every int": lambda a, b: grouped(a).weigh_ends(
        Visit.seconds.to_int().clip(-(2**63), 2**63 - 1), middle=True, nulls=True
    ),
    "count_vector": lambda a, b: grouped(a).count_vector(),
    "sum_vector": lambda a, b: grouped(a).sum_vector(Visit.user.clip(-1, 2) - 3),
    "distinct_vector": lambda a, b: grouped(a).distinct_vector(Visit.seconds),
    "distinct_vector of users": lambda a, b: grouped(a).distinct_vector((Visit.user, Visit.page)),
    "count_by a public table": lambda a, b: by_page(a).count_by(Visit.page, dp.PublicTable({"page": PAGES}, Page)),
    "sum_by a product": lambda a, b: by_page(a).sum_by((Visit.page, Visit.user), dp.product(PAGES, range(3)), SECONDS),
    "histogram": lambda a, b: a.limit_rows(2).histogram(SECONDS, 5),
    "sum_vectors": lambda a, b: a.limit_rows(2).sum_vectors(VECTOR, max_norm=1.1),
    "sum_vectors in L1": lambda a, b: a.limit_rows(2).sum_vectors(VECTOR, max_norm=1.1, norm=dp.L1),
    "count_users": lambda a, b: a.concat(b).count_users(),
    "count_users_by": lambda a, b: a.count_users_by(Visit.page, PAGES),
}
