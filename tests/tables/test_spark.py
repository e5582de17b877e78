"""The Spark engine on a real local Spark. Its un-noised values must equal those of polars."""

import math
import os
import shutil
from collections import Counter
from datetime import date, datetime
from fractions import Fraction

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import typedp as dp
from tests.tables.expressions import COLUMNS, mismatches
from tests.tables.pipelines import PAGES, TABLES, VALUES
from tests.tables.samples import (
    DATES,
    FLOATS,
    TEXTS,
    Mixed,
    Visit,
    evaluate,
    every_pair,
    frame_of,
    hostile_rows,
    make,
    rows_of,
    seeded,
    value_of,
)
from tests.tables.test_keys import FORMS, ROWS, expected_counts
from typedp.primitives.tables.engines import spark_frame
from typedp.primitives.tables.schema import fields
from typedp.testing.running import drawing_from
from typedp.testing.running import seeded as seeded_source

pytestmark = [
    pytest.mark.skipif(not (shutil.which("java") or os.environ.get("JAVA_HOME")), reason="Spark needs Java"),
    pytest.mark.xdist_group("spark"),
]

TYPES = {"int": "long", "float": "double", "str": "string", "bool": "boolean", "date": "date"}
TYPES["datetime"] = "timestamp_ntz"


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.ansi.enabled": "true",
        "spark.sql.session.timeZone": "America/Los_Angeles",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        # The rest only make tiny jobs quicker.
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.autoBroadcastJoinThreshold": "-1",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
        "spark.sql.constraintPropagation.enabled": "false",
        "spark.shuffle.compress": "false",
        "spark.broadcast.compress": "false",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


def on_spark(spark, rows, schema=Visit, user=None):
    layout = ", ".join(f"{field.name} {TYPES[field.kind]}" for field in fields(schema))
    arrow = frame_of(rows, schema).to_arrow()
    frame = spark.createDataFrame(arrow, layout)
    return dp.table(frame, schema) if user is None else dp.table(frame, schema, user=user)


@pytest.fixture
def as_in_production(spark):
    """Generated code and several partitions, which the other tests leave out for speed."""
    names = ["codegen.wholeStage", "codegen.factoryMode", "constraintPropagation.enabled", "shuffle.partitions"]
    before = {f"spark.sql.{name}": spark.conf.get(f"spark.sql.{name}") for name in names}
    for name, value in zip(before, ["true", "FALLBACK", "true", "3"], strict=True):
        spark.conf.set(name, value)
    yield
    for name, value in before.items():
        spark.conf.set(name, value)


def test_every_operation_on_every_pair_of_hostile_values(spark, as_in_production):
    rows = every_pair()
    assert mismatches(rows, evaluate(on_spark(spark, rows, Mixed), COLUMNS)) == {}


@seeded(2)
@given(st.lists(hostile_rows, min_size=80, max_size=100))
def test_both_engines_agree_on_hostile_rows(spark, rows):
    def values(table):
        limited = table.limit_rows(3)
        clipped = [Mixed.i.clip(-(2**63), 2**63), (Mixed.x / Mixed.y).clip(-1e308, 0.1), (Mixed.i % Mixed.j).clip(0, 9)]
        groups = limited.group_by((Mixed.b, Mixed.d.weekday() > 3), [(True, True), (False, None)], clipped)
        vectors = limited.sum_vectors([Mixed.x, Mixed.y, Mixed.i], max_norm=0.3)
        return [value_of(value) for value in (groups.count(), *map(groups.sum, clipped), vectors)]

    in_cluster, local = on_spark(spark, rows, Mixed, Mixed.s.fill_null("")), make(rows, Mixed, Mixed.s.fill_null(""))
    assert values(in_cluster) == values(local)
    assert mismatches(rows, evaluate(in_cluster, COLUMNS)) == {}


@pytest.mark.parametrize("user", [Mixed.s, Mixed.x])
def test_both_engines_keep_the_same_rows_of_a_user(spark, as_in_production, user):
    rows = every_pair()
    assert rows_of(on_spark(spark, rows, Mixed, user).limit_rows(2)) == rows_of(make(rows, Mixed, user).limit_rows(2))


@pytest.fixture(scope="module")
def both(spark):
    seconds = [None, -1.0, 0.1, -0.0, 0.0, 1e308, math.nan]
    first = [(n * n % 11 if n % 13 else None, PAGES[n % 4], seconds[n % 7]) for n in range(60)]
    first += [*first[:9], (20, "c", 1.0)]
    second = [*first[::7], (21, "c", 2.0)]
    return [
        [load(rows, Visit, Visit.user) for rows in (first, second)] for load in (lambda *a: on_spark(spark, *a), make)
    ]


@pytest.mark.parametrize("name", TABLES)
def test_both_engines_give_the_same_rows(both, name):
    in_cluster, local = (rows_of(TABLES[name](*tables)) for tables in both)
    assert in_cluster == local


@pytest.mark.parametrize("name", VALUES)
def test_both_engines_give_the_same_values(both, name):
    in_cluster, local = (value_of(VALUES[name](*tables)) for tables in both)
    assert in_cluster == local


@pytest.mark.parametrize("name", FORMS)
def test_each_form_of_keys(keyed_rows, name):
    key, keys, listed = FORMS[name]
    assert list(value_of(keyed_rows.count_by(key, keys)).items()) == expected_counts(key, listed)


@pytest.fixture(scope="module")
def keyed_rows(spark):
    return on_spark(spark, ROWS)


@pytest.mark.parametrize("most_sent", [10**6, 2], ids=["by a join", "by their ends"])
def test_many_keys_come_as_columns(spark, monkeypatch, most_sent):
    monkeypatch.setattr(spark_frame, "_MOST_AS_ROWS", 1)
    monkeypatch.setattr(spark_frame, "_MOST_SENT", most_sent)
    rows = every_pair()
    tables = on_spark(spark, rows, Mixed), make(rows, Mixed)
    for key, keys in [((Mixed.s, Mixed.b), dp.product(TEXTS, [None, True])), (Mixed.d, DATES), (Mixed.x, FLOATS[2:-1])]:
        in_cluster, local = (value_of(table.sum_by(key, keys, Mixed.i.clip(-(2**63), 2**63))) for table in tables)
        assert in_cluster == local and any(local.values())


@pytest.mark.parametrize("keys", [range(5), range(20_000), None], ids=["few keys", "many keys", "selected keys"])
def test_both_engines_give_the_same_aggregates(spark, keys):
    rows = [(n % 3 or None, str(n % 7), n % 11 or None) for n in range(300)]
    rows = [(user, page, seconds and float(seconds)) for user, page, seconds in rows]
    seconds, stats = Visit.seconds.clip(0, 9), dp.stats
    measures = {kind.__name__: kind(seconds) for kind in (stats.Sum, stats.Mean, stats.Variance, stats.Median)}
    measures |= {"rows": stats.Count(), "pages": stats.Distinct(Visit.page)}

    def released(table):
        table._for_testing, delta = True, 1e-6 * (keys is None)
        return dp.testing.run_seeded(0, stats.aggregate, table, Visit.user, keys, measures, epsilon=50, delta=delta)

    in_cluster, local = released(on_spark(spark, rows)), released(make(rows))
    assert in_cluster.to_dict() == local.to_dict() and local[1]["rows"] == 100


@dp.analysis(epsilon=1e6)
def size(table: dp.Table[Visit]) -> int:
    return dp.laplace(table.count(), epsilon=1e6)


def test_an_analysis_runs_unchanged(spark):
    @dp.analysis(epsilon=2e6, delta=1e-6)
    def pages(table: dp.Table[Visit]):
        parts = table.partition(Visit.page, ["b", "absent", None]).map(size)
        return parts, table.release_counts_by(Visit.page, epsilon=1e6, delta=1e-6)

    table = on_spark(spark, [(1, "a", 0.0)] * 5 + [(1, "b", 0.0)] * 3 + [(1, None, 0.0), (2, "rare", 0.0)])
    assert dp.Budget(epsilon=2e6, delta=1e-6).run(pages, table) == ({"b": 3, "absent": 0, None: 1}, {"a": 5, "b": 3})


def test_a_sample_is_fresh_but_fixed_and_treats_equal_rows_apart(spark):
    frame = on_spark(spark, [(n % 2, "a", None) for n in range(4000)])._rows.frame
    first, second = frame.sample(Fraction(1, 4)), frame.sample(Fraction(1, 4))
    kept = Counter(first.rows(["user"]))
    assert all(380 < kept[user,] < 620 for user in (0, 1))  # 6 standard deviations
    assert Counter(first.rows(["user"])) == kept
    assert first._plan.semanticHash() != second._plan.semanticHash()


def test_minibatches_draw_whole_users(spark):
    @dp.analysis(epsilon=1e9)
    def sums(users: dp.UserTable[Visit]):
        with dp.minibatches(users, rate=0.5, steps=2, epsilon=1e9) as batches:
            return [batches.noisy_sum([Visit.seconds], max_norm=1000)[0] for _ in range(2)]

    rows = [(user, "a", seconds) for user in range(200) for seconds in (1.0, 399.0, 900.0)]
    for total in dp.Budget(epsilon=1e9).run(sums, on_spark(spark, rows, user=Visit.user)):
        assert 50 < total / 1000 == pytest.approx(round(total / 1000), abs=1e-4) and total / 1000 < 150


def test_an_empty_frame_takes_the_usual_path(spark):
    table = on_spark(spark, [])
    assert value_of(table.sum(Visit.seconds.clip(5, 10))) == 0
    assert value_of(table.count_by(Visit.page, ["a"])) == {"a": 0}


def test_the_deepest_expression_runs(spark):
    column = sum([Visit.user] * 250, Visit.user)
    assert value_of(on_spark(spark, [(1, "a", 0.0)]).sum(column.clip(0, 1000))) == 251


@pytest.mark.parametrize("stepwise", [False, True], ids=["in one expression", "in a chain of selects"])
def test_a_plan_grows_linearly_with_repeated_squaring(spark, as_in_production, stepwise):
    def plan_size(steps):
        table, x = on_spark(spark, [(1, "a", 1.0), (2, "a", 0.5)]), Visit.seconds
        for _ in range(steps):
            x = (x * x).clip(0, 1)
            if stepwise:
                table, x = table.select(Visit, Visit.seconds.set_to(x)), Visit.seconds
        kept = table.where(x > 0.5)
        assert value_of(kept.count()) == 1
        return len(kept._rows.frame._plan._jdf.queryExecution().optimizedPlan().toJSON())

    assert plan_size(6) < 2.2 * plan_size(3)


def test_a_long_chain_of_filters_runs(spark):
    table = on_spark(spark, [(n, "a", 0.0) for n in (5, 700, None)])
    for n in range(600):
        table = table.where(Visit.user != n)
    assert rows_of(table) == [(700, "a", 0.0)]


def test_casts_never_fail(spark):
    class Loose(dp.Schema):
        from_text: dp.Col[int] = dp.column("a.b")
        from_real: dp.Col[int] = dp.column("Real Value")
        real: dp.Col[float] = dp.column("a.b")
        flag: dp.Col[bool] = dp.column("a.b")
        moment: dp.Col[datetime]
        day: dp.Col[date] = dp.column("moment")
        written: dp.Col[datetime] = dp.column("a.b")
        text: dp.Col[str]
        Text: dp.Col[str] = dp.column("a.b")

    frame = spark.sql("""
        SELECT t AS `a.b`, CAST(r AS DOUBLE) AS real_value, timestamp_micros(m) AS moment,
               CAST(unhex(h) AS STRING) COLLATE UTF8_LCASE AS text
        FROM VALUES ('1e+05', '2', -1L, '41'), ('oops', '2.5', 9000000000000000000L, 'FF'),
                    ('NaN', 'NaN', NULL, '61'), ('2024-01-02 03:04:05', '1e30', NULL, NULL) AS rows(t, r, m, h)
    """)
    with pytest.raises(dp.InputError, match=r'in 3 of its rows: "a.b" holds one that is no int.*on_bad_cell'):
        dp.table(frame, Loose)
    table = dp.table(frame, Loose, on_bad_cell="null")
    assert Counter(rows_of(table)) == Counter(
        [
            (100_000, 2, 1e5, None, datetime(1969, 12, 31, 23, 59, 59, 999999), date(1969, 12, 31), None, "A", "1e+05"),
            (None, None, None, None, None, None, None, "\ufffd", "oops"),
            (None, None, None, None, None, None, None, "a", "NaN"),
            (None, None, None, None, None, None, datetime(2024, 1, 2, 3, 4, 5), None, "2024-01-02 03:04:05"),
        ]
    )
    assert value_of(table.count_by(Loose.text, ["a", "A"])) == {"a": 1, "A": 1}


SPELLINGS = {
    "i": ["7", " 7", "+7", "1e+05", "12.0", "1,000", "1.5", "1d", "7\n", str(2**63 - 1), str(2**63), "NA", "", None],
    "x": ["1.5", "-0.25e-3", "1.234", "1,234.5", "1d", "1f", "0x1p3", "inf", "NaN", "−2", "1e999", "12", "n/a", "."],
    "b": ["true", "false", "TRUE", " y", "on", "0", "1.0", "2", "falsch", "tru", "?"],
    "d": [
        *("2024-01-31T23:30:00-05:00", "2024-03-10 02:30", "2024-03-10 02:30:00", "2024-11-03T01:30:00.1234567Z"),
        *("2024-01-31 garbage", "2024-01-31", "2024-02-30", "2024-01", "2024", "1500-03-01 00:00:00", "0000-01-01"),
        *("9999-12-31 23:59:59-01:00", "31/01/2024", "01/02/2024", "Jan 5, 2024 1:05 PM", "2024-01-31 23:59:60", "now"),
    ],
}


@pytest.mark.filterwarnings("ignore:For some cells")
@pytest.mark.parametrize(
    "options",
    [{}, {"decimal": ",", "day_first": False, "date_format": "%Y-%d-%m"}, {"missing": ["7", "12", "on", "2024-01-31"]}],
)
def test_both_engines_read_text_alike(spark, options):
    class Spelled(dp.Schema):
        i: dp.Col[int]
        x: dp.Col[float]
        b: dp.Col[bool]
        d: dp.Col[date]
        t: dp.Col[datetime] = dp.column("d")

    texts = pa.table({name: (cells * 2)[:17] for name, cells in SPELLINGS.items()})
    both = [dp.table(data, Spelled, on_bad_cell="null", **options) for data in (spark.createDataFrame(texts), texts)]
    assert Counter(rows_of(both[0])) == Counter(rows_of(both[1]))
    assert {datetime(2024, 2, 1, 4, 30), datetime(2024, 3, 10, 2, 30)} <= {row[4] for row in rows_of(both[0])}


def test_both_engines_read_whole_numbers_by_a_date_format(spark):
    class Stamped(dp.Schema):
        t: dp.Col[datetime]

    for data in (spark.sql("SELECT 1706743800L AS t"), {"t": [1706743800]}):
        assert rows_of(dp.table(data, Stamped, date_format="%s")) == [(datetime(2024, 1, 31, 23, 30),)]


def test_typed_cells_do_not_depend_on_the_sessions_zone(spark):
    class Typed(dp.Schema):
        t: dp.Col[datetime]
        n: dp.Col[str]

    frame = spark.sql("SELECT TIMESTAMP_NTZ '2024-03-10 02:30:00.5' AS t, 12.00BD AS n")
    assert rows_of(dp.table(frame, Typed)) == [(datetime(2024, 3, 10, 2, 30, 0, 500_000), "12")]


def test_an_ambiguous_date_and_a_corrupt_file_are_input_errors(spark, tmp_path):
    class Dated(dp.Schema):
        d: dp.Col[date]

    with pytest.raises(dp.InputError, match="day_first="):
        dp.table(spark.sql("SELECT '01/02/2024' AS d"), Dated)
    (path := tmp_path / "cut.parquet").write_bytes(b"PAR1" + bytes(100))
    with pytest.raises(dp.InputError, match=r"could not compute.*cut\.parquet"):
        dp.table(spark.read.schema("d date").parquet(str(path)), Dated)


def test_a_missing_value_is_no_bad_cell(spark):
    class Sparse(dp.Schema):
        n: dp.Col[int]
        x: dp.Col[float]

    frame = spark.sql("SELECT n, CAST(x AS DOUBLE) AS x FROM VALUES (' NA', 'NaN'), ('', NULL), ('3', '1') AS t(n, x)")
    assert Counter(rows_of(dp.table(frame, Sparse))) == {(None, None): 2, (3, 1.0): 1}


def test_the_owners_query_runs_once_on_loading(spark):
    class One(dp.Schema):
        n: dp.Col[int]

    with pytest.raises(dp.InputError, match="could not compute"):
        dp.table(spark.sql("SELECT 10 div id AS n FROM range(3)"), One)
    table = dp.table(spark.sql("SELECT unix_micros(now()) AS n FROM range(1)"), One)
    assert rows_of(table) == rows_of(table)


def test_a_frame_that_does_not_fit_is_refused(spark, both):
    with pytest.raises(dp.InputError, match="no column 'page'"):
        dp.table(spark.sql("SELECT 1 AS user, 2 AS seconds"), Visit)
    with pytest.raises(dp.InputError, match="holds array<int>, not float"):
        dp.table(spark.sql("SELECT 1 AS user, 'a' AS page, array(2) AS seconds"), Visit)
    with pytest.raises(TypeError, match="on Spark and the other on polars"):
        both[0][0].concat(both[1][0])


def test_public_keys_are_counted_by_the_engine_that_joins_them(spark):
    class Point(dp.Schema):
        x: dp.Col[float]

    # Pairs of adjacent floats whose exponentials polars tells apart. Spark rounds some of them to one float.
    pairs = [(n / 40_000, math.nextafter(n / 40_000, 1)) for n in range(1, 4000)]
    keys = evaluate(
        make([(0, 0, *pair, "", True, None, None) for pair in pairs], Mixed), [Mixed.x.exp(), Mixed.y.exp()]
    )
    apart = [pair for pair, (first, second) in zip(pairs, keys, strict=True) if first != second]
    public = dp.PublicTable({"x": [x for pair in apart for x in pair]}, Point)
    table = on_spark(spark, [(0, "a", x) for x, _ in apart])
    try:
        joined = table.join_public(public, Visit, on=Visit.seconds.exp(), other_on=Point.x.exp())
    except ValueError as error:
        assert "2 rows with one key" in str(error)
    else:
        assert value_of(joined.count()) == len(apart)


def test_a_sample_does_not_depend_on_the_order_of_equal_rows(spark):
    def sampled(zeros):
        frame = on_spark(spark, [(n, "a", zero) for zero in zeros for n in range(50)])._rows.frame
        with drawing_from(seeded_source(0)):
            return sorted(frame.sample(Fraction(1, 2)).rows(["user"]))

    assert sampled([0.0, -0.0]) == sampled([-0.0, 0.0])


@pytest.fixture
def driver_log(spark):
    """The JVM writes to the stream that it started with, which capfd does not see."""
    log4j, text = spark._jvm.org.apache.logging.log4j, spark._jvm.java.io.StringWriter()
    appender = log4j.core.appender.WriterAppender.createAppender(None, None, text, "test", False, True)
    appender.start()
    (root := log4j.LogManager.getRootLogger()).addAppender(appender)
    yield text.toString
    root.removeAppender(appender)


def test_an_error_of_spark_leaves_a_run_neither_as_text_nor_in_the_log(spark, driver_log, caplog):
    table = on_spark(spark, every_pair()[:1], Mixed)
    failing = table._rows.frame._plan.where("raise_error(concat('4321', 987 + spark_partition_id() * 0)) IS NULL")
    table._rows.frame._plan = failing
    with pytest.raises(RuntimeError, match="failed with") as caught:
        dp.Budget(epsilon=1).run(dp.stats.count, table, epsilon=1)
    assert caught.value.__context__ is None
    assert "4321987" not in str(caught.value) + caplog.text + driver_log()
    with pytest.raises(Exception, match="4321987"):  # the owner's own queries are logged as before
        failing.collect()
    assert "4321987" in driver_log()
