"""Steps whose cost follows from a bound: transforms as values, loose types, user tables and graphs."""

from tests.generated.forms.form import Form

_QUERY = """
@dp.transform
def query_0(rows: dp.Table[Person]) -> dp.Sensitive[int, Literal["2"]]:
    return rows.count() * 2
"""
_TAKES = 'dp.Transform[[dp.Table[Person]], dp.Sensitive[int, Literal["2"]]]'
_WIDER = ('Literal["2"]]:', 'Literal["5"]]:', "* 2", "* 5")
_LIMITED = "limited_0 = users.limit_by(Person.state, keys_per_user=2, rows_per_key=3)\n"
_PARTS = ".partition(Person.state, STATES).map(dp.stats.count, epsilon=0.25)"

TRANSFORMS = [
    Form(
        "a transform as an argument",
        "release_0(people, query_0)",
        "0.5",
        top=f"""{_QUERY}
@dp.analysis(epsilon=0.5)
def release_0(rows: dp.Table[Person], query: {_TAKES}) -> int:
    return dp.laplace(query(rows), scale=4)""",
        misses={
            "its bound is larger": _WIDER,
            "it comes through Any": (*_WIDER, "people, query_0", "people, same(query_0)"),
            "it comes through a variable": (
                *_WIDER,
                "release_0(people, query_0)",
                "q_0 = query_0\nrelease_0(people, q_0)",
            ),
        },
    ),
    Form(
        "transforms in a list",
        "release_0(people, <<[query_0] ~ (query_0,)>>)",
        "0.5",
        top=f"""{_QUERY}
@dp.analysis(epsilon=0.5)
def release_0(rows: dp.Table[Person], queries: Sequence[{_TAKES}]) -> int:
    return dp.laplace(queries[0](rows), scale=4)""",
        misses={"a bound is larger": _WIDER},
    ),
    Form(
        "a transform in a variable",
        "chosen_0 = <<query_0 if yes() else plain_0 ~ [query_0, plain_0][use(0)]>>\n"
        "dp.laplace(chosen_0(people), scale=4)",
        "0.5",
        top=_QUERY + _QUERY.replace("query_0", "plain_0").replace("2", "1"),
        misses={"one bound is larger": _WIDER},
    ),
    Form(
        "a transform's norm",
        "release_0(people, counts_0)",
        "0.5",
        top="""
        @dp.transform
        def counts_0(rows: dp.Table[Person]) -> dp.Sensitive[dict[str, int], str, dp.L1]:
            return rows.count_by(Person.state, STATES)

        @dp.analysis(epsilon=0.5)
        def release_0(
            rows: dp.Table[Person], query: dp.Transform[[dp.Table[Person]], dp.Sensitive[dict[str, int]]]
        ) -> object:
            return dp.laplace(query(rows), epsilon=0.5)
        """,
        misses={
            "it is weaker": (
                *("dp.L1", "dp.LInf"),
                *("rows.count_by(Person.state, STATES)", "dp.stack({state: rows.count() for state in STATES})"),
            )
        },
    ),
    Form(
        "a recursive transform",
        "dp.laplace(repeat_0(size, 3), epsilon=0.5)",
        "0.5",
        top="""
        @dp.transform
        def repeat_0(x: dp.Sensitive[int], n: int) -> dp.Sensitive[int, Literal["(n + 1) * x"]]:
            if n == 0:
                return x
            return repeat_0(x, n - 1) + x
        """,
        misses={"it doubles": ("- 1) + x", "- 1) * 2"), "its base is larger": ("return x", "return x + x")},
    ),
    Form(
        "a transform that is overridden",
        "Child_0().size(people)",
        "0.5",
        top="""
        class Base_0:
            @dp.transform
            def prepare(self, rows: dp.Table[Person], /) -> dp.Table[Person]:
                return rows

            @dp.analysis(epsilon=0.5)
            def size(self, rows: dp.Table[Person]) -> int:
                return dp.laplace(self.prepare(rows).count(), scale=2)

        class Child_0(Base_0):
            @dp.transform  # again
            def prepare(self, given: dp.Table[Person], /) -> dp.Table[Person]:
                return given.where(Person.age > 17)
        """,
        misses={
            "without annotations": (
                *("@dp.transform  # again", "", "given: dp.Table[Person], /) -> dp.Table[Person]", "given)"),
                *("where(Person.age > 17)", "concat(given)"),
            ),
            "with a larger bound": (
                "given: dp.Table[Person], /) -> dp.Table[Person]",
                'given: dp.Table[Person], /) -> dp.Table[Person, Literal["2"]]',
                *("where(Person.age > 17)", "concat(given)"),
            ),
        },
    ),
]

LOOSE_TYPES = [
    Form(
        "a table's type",
        "outer_0(people)",
        "0.5",
        top="""
        @dp.analysis(epsilon=0.5)
        def inner_0(tables: Sequence[dp.Table[Person]]) -> int:
            return dp.laplace(tables[0].count(), scale=2)

        @dp.analysis(epsilon=0.5)
        def outer_0(rows: dp.Table[Person]) -> int:
            return inner_0([rows])
        """,
        misses={
            name: ("rows: dp.Table[Person]", f"rows: {loose}", "outer_0(people)", "outer_0(people.concat(people))")
            for name, loose in [("Any", "Any"), ("its bound is Any", "dp.Table[Person, Any]")]
        }
        | {
            "it is cast": (
                "outer_0(people)",
                "outer_0(<<cast(Any, people.concat(people)) ~ same(people.concat(people))>>)",
            )
        },
    ),
    Form(
        "a table's schema",
        "outer_0(people)",
        "0.5",
        top="""
        class Pet_0(dp.Schema):
            legs: dp.Col[int]

        @dp.analysis(epsilon=0.5)
        def inner_0(pets: dp.Table[Person]) -> int:
            return dp.laplace(pets.count(), epsilon=0.5)

        @dp.analysis(epsilon=0.5)
        def outer_0(rows: dp.Table[Person]) -> int:
            return inner_0(rows)
        """,
        misses={
            "it is left out": (
                *("pets: dp.Table[Person]", "pets: dp.Table[Pet_0]"),
                *("rows: dp.Table[Person]", "rows: <<dp.Table ~ dp.Table[Any]>>"),
            )
        },
    ),
    Form(
        "a graph's unit",
        "outer_0(network)",
        "0.5",
        top="""
        @dp.analysis(epsilon=0.5)
        def inner_0(graphs: Sequence[dp.Graph[dp.Node]]) -> object:
            return dp.laplace(graphs[0].node_count(max_degree=2), epsilon=0.5)

        @dp.analysis(epsilon=0.5)
        def outer_0(given: dp.Graph[dp.Node]) -> object:
            return inner_0([given])
        """,
        misses={
            "it is left out": (
                *(
                    "Sequence[dp.Graph[dp.Node]]",
                    "Sequence[dp.Graph[dp.Edge]]",
                    "node_count(max_degree=2)",
                    "max_degree()",
                ),
                *("given: dp.Graph[dp.Node]", "given: <<dp.Graph ~ dp.Graph[Any]>>"),
            )
        },
    ),
    Form(
        "a table that is a parameter",
        "dp.laplace(people.count(), epsilon=0.5)\nuse(0)",
        "0.5",
        top="""
        class Holder_0:
            def __init__(self, data):
                self.data = data

        TABLE_0 = dp.table(columns(), Person)
        holder_0 = Holder_0(TABLE_0)

        def has_rows_0() -> bool:
            return len(same(TABLE_0)) > 0
        """,
        misses={
            "one behind an attribute": ("use(0)", "use(holder_0.data.count() < 100)"),
            "one in a helper": ("use(0)", "use(has_rows_0())"),
        },
    ),
]

USERS = [
    Form(
        "rows for each user",
        "dp.laplace(users.limit_rows(COUNT + 1).count(), scale=4)",
        "(COUNT + 1) / 4",
        misses={"no limit": (".limit_rows(COUNT + 1)", ".where(Person.age > COUNT)"), "one more": ("1).", "2).")},
    ),
    Form(
        "users by key",
        "dp.exponential(users.count_users_by(Person.state, STATES), epsilon=0.5)",
        "0.5",
        misses={"in the wrong norm": ("exponential", "laplace")},
    ),
    Form(
        "a key column",
        f"{_LIMITED}key_0 = Person.state\n"
        "limited_0.partition(<<key_0 ~ key_0 ~ Person.state>>, STATES).map(dp.stats.count, epsilon=0.25)",
        "0.5",
        misses={
            "another column": ("<<key_0 ~ key_0 ~ Person.state>>, STATES", "Person.age, [30, 41]"),
            "the same name for another column": (
                *(
                    "key_0 = Person.state",
                    "key_0 = Person.age",
                    "<<key_0 ~ key_0 ~ Person.state>>, STATES",
                    "key_0, [30]",
                ),
                *(
                    "limited_0 = users.limit_by(Person.state",
                    "key_0: Any = Person.state\nlimited_0 = users.limit_by(key_0",
                ),
            ),
        },
    ),
    Form(
        "a computed key",
        """
        cut_0 = pick() + 20
        limited_0 = users.limit_by(Person.age > cut_0, keys_per_user=1, rows_per_key=3)
        limited_0.partition(Person.age > cut_0, [True, False]).map(dp.stats.count, epsilon=0.5)
        """,
        "0.5",
        misses={
            "its number changes": ("limited_0.partition", "cut_0 += 15\nlimited_0.partition"),
            "its number is drawn again": (
                "> cut_0",
                "> next(cuts_0)",
                "cut_0 = pick() + 20",
                "cuts_0 = iter([20, 35])",
            ),
            "another comparison": ("partition(Person.age >", "partition(Person.age >="),
        },
    ),
    Form(
        "a transform that filters",
        f"{_LIMITED}adults_0(limited_0){_PARTS}",
        "0.5",
        top="""
        @dp.transform
        def adults_0(rows: dp.Table[Person, str]) -> dp.Table[Person, Literal["rows"]]:
            return rows.where(Person.age > 17)
        """.replace('Literal["rows"]', '<<Literal["rows"] ~ str>>'),
        misses={
            "it doubles": ("where(Person.age > 17)", "concat(rows)", '<<Literal["rows"] ~ str>>', "str"),
            "it doubles at times": (
                *("return rows", "if yes():\n    return rows.concat(rows)\nreturn rows"),
                *('<<Literal["rows"] ~ str>>', "str"),
            ),
            "it rewrites the key": (
                "where(Person.age > 17)",
                "select(Person, Person.age.set_to(Person.age), "
                "Person.state.set_to((Person.age > 35).if_else('CA', 'NY')))",
            ),
        },
    ),
]

GRAPHS = [
    Form(
        "degrees under edge privacy",
        "dp.laplace(graph.degree_histogram(max_degree=COUNT + 1), scale=8)",
        "0.5",
        misses={"triangles": ("degree_histogram(max_degree=COUNT + 1)", "triangle_count(max_degree=COUNT + 4)")},
    ),
    Form(
        "edges under node privacy",
        "dp.laplace(network.edge_count(max_degree=COUNT + 1), scale=4)",
        "(COUNT + 1) / 4",
        misses={"no degree bound": ("max_degree=COUNT + 1)", ") + COUNT"), "nodes": ("edge_count", "node_count")},
    ),
    Form(
        "a ready-made graph analysis",
        "dp.graphs.edges(graph, epsilon=0.5)",
        "0.5",
        misses={"an exact count": ("dp.graphs", "use(graph.edge_count() > 3)\ndp.graphs")},
    ),
]
