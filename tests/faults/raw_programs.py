"""Whole scripts that keep raw data beside its private table. Those that are named ok_ are sound."""

HEAD = """import collections, csv, functools, itertools, json, logging, math, os, pickle, random, sqlite3, statistics, sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
import networkx as nx, numpy as np, pandas as pd, polars as pl  # type: ignore
import typedp as dp

class Person(dp.Schema):
    age: dp.Col[int]
    town: dp.Col[str]

@dp.analysis(epsilon=1)
def by_town(people: dp.Table[Person], towns: Any) -> object:
    return dp.laplace(people.count_by(Person.town, towns), epsilon=1)

@dp.analysis(epsilon=1)
def total(people: dp.Table[Person], top: int) -> object:
    return dp.laplace(people.sum(Person.age.clip(0, top)), epsilon=1)

budget = dp.Budget(epsilon=100)
"""
LOADED = 'df = pd.read_csv("people.csv")\npeople = dp.table(df, Person)\n'


def returning(value):
    return f"""
@dp.analysis(epsilon=1)
def study(rows: dp.Table[Person]) -> object:
    return dp.laplace(rows.count(), epsilon=1), {value}
"""


def leaking(value):
    return returning(f"{value}  # E: dp-leak")


def keys(value, table="people"):
    return f"\nbudget.run(by_town, {table}, {value})"


def bad_keys(value, table="people"):
    return keys(value, table) + "  # E: dp-leak\n"


LEAKS = {
    "keys_and_a_maximum": """
frame = pl.read_csv("people.csv")
people = dp.table(frame, Person)

@dp.analysis(epsilon=0.1)
def summary(people: dp.Table[Person]) -> object:
    return dp.laplace(people.count_by(Person.town, frame["town"].unique()), epsilon=0.1), frame["age"].max()  # E: dp-leak
""",
    # Frames cut from frames
    "mask": 'df = pd.read_csv("p")\npeople = dp.table(df[df.age > 17].copy(), Person)' + bad_keys("df.town.unique()"),
    "loc": 'df = pd.read_csv("p")\npeople = dp.table(df.loc[df.age > 17, ["age", "town"]], Person)'
    + leaking("df.shape[0]"),
    "slice": 'df = pd.read_csv("p")\npeople = dp.table(df[:1000], Person)' + leaking("df.age.max()"),
    "sibling": 'df = pd.read_csv("p")\nold, young = df.query("age > 64"), df.query("age < 65")\n'
    "people = dp.table(old, Person)" + leaking("len(young)"),
    "rebound": 'df = pd.read_csv("p")\nTOP = df.age.max()\ndf = df.dropna().rename(columns=str.lower)\n'
    "people = dp.table(df, Person)" + leaking("TOP"),
    "split": """from sklearn.model_selection import train_test_split  # type: ignore
df = pd.read_csv("p")
train, test = train_test_split(df, test_size=0.2)
people = dp.table(train, Person)"""
    + leaking("df.age.mean()"),
    "groups": """df = pd.read_csv("p")
for year, part in df.groupby("year"):
    budget.run(total, dp.table(part, Person), int(part.age.max()))  # E: dp-leak
""",
    "pipe": 'def tidy(frame):\n    return frame.dropna()\ndf = pd.read_csv("p")\n'
    "people = dp.table(df.pipe(tidy), Person)" + leaking("len(df)"),
    "converted": 'df = pd.read_excel("p")\npeople = dp.table(pl.from_pandas(df), Person)' + leaking("len(df)"),
    "lazy": 'lazy = pl.scan_parquet("p")\npeople = dp.table(lazy.filter(pl.col("age") > 0), Person)'
    + bad_keys('lazy.select("town").unique().collect()["town"]'),
    "merged_by_keyword": 'ages, homes = pd.read_csv("a"), pd.read_csv("h")\n'
    'people = dp.table(pd.merge(left=ages, right=homes, on="id"), Person)' + bad_keys("homes.town.unique()"),
    "column_added": 'df, homes = pd.read_csv("a"), pd.read_csv("h")\ndf["town"] = homes["town"]\n'
    "people = dp.table(df, Person)" + bad_keys("homes.town.unique()"),
    "column_mapped": 'df, homes = pd.read_csv("a"), json.load(open("h"))\ndf["town"] = df["id"].map(homes)\n'
    "people = dp.table(df, Person)" + bad_keys("df.town.unique()"),
    "reduced": "parts = [pd.read_csv(name) for name in sys.argv]\n"
    "people = dp.table(functools.reduce(pd.merge, parts), Person)" + leaking("len(parts[0])"),
    "selected_columns": 'df = pl.read_csv("a")\npeople = dp.table({name: df[name] for name in ("age", "town")}, Person)'
    + leaking("df.height"),
    "sampled": 'df = pd.read_csv("a")\npeople = dp.table(df.sample(frac=0.1), Person)' + leaking("df.describe()"),
    "categories": LOADED + bad_keys('df["town"].astype("category").cat.categories'),
    "index": LOADED + bad_keys("df.town.value_counts().index[:10]"),
    "text": LOADED + 'TITLE = f"{len(df):,} residents"' + leaking("TITLE"),
    "percent_format": LOADED + 'TITLE = "%d residents" % len(df)' + leaking("TITLE"),
    "joined_text": LOADED + 'TITLE = ", ".join(df.town)' + leaking("TITLE"),
    "expression": LOADED + "AGE = Person.age.clip(0, df.age.quantile(0.99))\n"
    "@dp.analysis(epsilon=1)\ndef study(rows: dp.Table[Person]) -> object:\n"
    "    return dp.laplace(rows.sum(AGE), epsilon=1)  # E: dp-leak\n",
    "public_table": LOADED + "class Town(dp.Schema):\n    town: dp.Col[str]\n"
    'TOWNS = dp.PublicTable(df[["town"]].drop_duplicates(), Town)' + leaking("TOWNS"),
    # Other loaders
    "same_file_for_read_table": 'people = dp.read_table("people.csv", Person)\ndf = pd.read_csv("people.csv")'
    + bad_keys("df.town.unique()"),
    "same_path_for_read_table": "def main(path: Path) -> None:\n    people = dp.read_table(path, Person)\n"
    '    budget.run(by_town, people, pl.read_csv(path)["town"].unique())  # E: dp-leak\n',
    "same_constant_read_twice": 'DATA = Path("data") / "p.csv"\npeople = dp.table(pd.read_csv(DATA), Person)'
    + bad_keys('pd.read_csv(DATA, usecols=["town"]).town.unique()'),
    "same_file_in_the_body": 'DATA = "p.csv"\npeople = dp.read_table(DATA, Person)' + leaking("len(pd.read_csv(DATA))"),
    "same_file_by_hand": 'people = dp.read_table("p.csv", Person)\nSIZE = sum(1 for _ in open("p.csv"))'
    + leaking("SIZE"),
    "same_edge_list": 'graph = dp.read_graph("e.txt", dp.Node)\nG = nx.read_edgelist("e.txt")\n'
    "budget.run(dp.graphs.edges, graph, epsilon=1, max_degree=max(dict(G.degree).values()))  # E: dp-leak\n",
    "same_helper_and_path": "def load(path):\n    return pd.read_csv(path).dropna()\n"
    "def main(args):\n    people = dp.table(load(args.data), Person)\n"
    "    budget.run(by_town, people, load(args.data).town.unique())  # E: dp-leak\n",
    "same_file_spelled_otherwise": 'people = dp.read_table(Path("data") / "p.csv", Person)\n'
    'df = pd.read_csv(os.path.join("./data", "p" + ".csv"))' + leaking("len(df)"),
    "same_file_in_a_loop": 'for name in ["a.csv", "b.csv"]:\n    people = dp.read_table(name, Person)\n'
    "    budget.run(total, people, len(pd.read_csv(name)))  # E: dp-leak\n",
    "same_path_chosen_by_a_branch": 'path = Path(sys.argv[1])\nif path.is_dir():\n    path = path / "p.csv"\n'
    "people = dp.read_table(path, Person)\nSIZE = len(path.read_text().splitlines())" + leaking("SIZE"),
    "same_field_of_the_settings": 'settings = json.load(open("s"))\npeople = dp.read_table(settings["data"], Person)'
    + bad_keys('pl.read_csv(settings["data"])["town"].unique()'),
    "same_file_in_another_module": {
        "CASE_paths.py": 'from pathlib import Path\nDATA = Path(__file__).parent / "p.csv"\n',
        "CASE_keys.py": "import CASE_paths, pandas as pd  # type: ignore\nTOWNS = pd.read_csv(CASE_paths.DATA).town\n",
        "CASE.py": HEAD + "from CASE_keys import TOWNS\nfrom CASE_paths import DATA\n"
        "people = dp.read_table(DATA, Person)" + bad_keys("TOWNS"),
    },
    "json_records_scaled": 'records = json.load(open("p"))\n'
    'people = dp.table([{"age": record["months"] // 12} for record in records], Person)' + leaking("len(records)"),
    "width_of_a_matrix": 'A = np.load("g")\ngraph = dp.graph(A, dp.Node)' + leaking("A.shape[1]"),
    "sql": 'found = sqlite3.connect("db").execute("select * from people").fetchall()\n'
    'people = dp.table([{"age": row[0], "town": row[1]} for row in found], Person)' + leaking("len(found)"),
    "json": 'records = json.loads(Path("p").read_text())["people"]\npeople = dp.table(records, Person)'
    + bad_keys('sorted({record["town"] for record in records})'),
    "json_lines": 'lines = Path("p").read_text().splitlines()\n'
    "people = dp.table([json.loads(line) for line in lines], Person)" + leaking("len(lines)"),
    "pickle": 'with open("p", "rb") as file:\n    data = pickle.load(file)\npeople = dp.table(data, Person)'
    + leaking('max(data["age"])'),
    "csv_columns": 'lines = list(csv.reader(open("p")))[1:]\nages, towns = zip(*lines)\n'
    'people = dp.table({"age": list(map(int, ages)), "town": towns}, Person)' + leaking("len(lines)"),
    "split_lines": """lines = open("p").readlines()
columns = collections.defaultdict(list)
for line in lines:
    age, town = line.split(",")
    columns["age"].append(int(age))
    columns["town"].append(town)
people = dp.table(columns, Person)"""
    + leaking("len(lines)"),
    "yaml": 'import yaml  # type: ignore\nrecords = yaml.safe_load(open("p"))\npeople = dp.table(records, Person)'
    + leaking("len(records)"),
    "web": "import requests  # type: ignore\nreply = requests.get(sys.argv[1]).json()\n"
    'people = dp.table(pd.json_normalize(reply["rows"]), Person)' + leaking('reply["count"]'),
    "arrow": 'import pyarrow.parquet as pq  # type: ignore\ndata = pq.read_table("p")\n'
    "people = dp.table(data.to_pandas(), Person)" + leaking("data.num_rows"),
    "spark": "def main(spark: Any) -> None:\n"
    '    df = spark.read.option("header", True).csv("p")\n    people = dp.table(df.where("age > 0"), Person)\n'
    '    budget.run(by_town, people, [row.town for row in df.select("town").distinct().collect()])  # E: dp-leak\n',
    "bunch": "from sklearn.datasets import fetch_openml  # type: ignore\n"
    'adult = fetch_openml("adult")\npeople = dp.table(adult.frame, Person)' + leaking("adult.data.shape"),
    "loader_by_another_name": 'from typedp import table as protect\ndf = pd.read_csv("p")\n'
    "people = protect(schema=Person, data=df)" + leaking("len(df)"),
    "loader_mapped": 'frames = [pd.read_csv("p")]\ntables = list(map(functools.partial(dp.table, schema=Person), frames))'
    + leaking("len(frames[0])"),
    # NumPy and networkx
    "array_columns": 'X = np.loadtxt("p")\npeople = dp.table({"age": X[:, 0].astype(int)}, Person)'
    + leaking("X.std(0)"),
    "array_scaled": 'X = np.load("p")\nscale = np.abs(X).max()\n'
    'people = dp.table(pd.DataFrame(X / scale, columns=["age"]), Person)' + leaking("scale"),
    "array_centred": 'X = np.load("p")\npeople = dp.table({"age": np.log1p(100 - X)}, Person)' + leaking("X.mean()"),
    "array_edges": 'ages = np.load("p")\n_, EDGES = np.histogram(ages, bins=10)\n'
    "people = dp.table(dict(age=ages), Person)" + leaking("EDGES"),
    "array_product": 'X, W = np.load("x"), np.load("w")\npeople = dp.table({"age": 2.5 * np.clip(X, 0, 9) * W}, Person)'
    + leaking("W.sum()"),
    "zipped_dict": 'X = np.load("p")\npeople = dp.table(dict(zip(["age", "town"], X.T)), Person)' + leaking("len(X)"),
    "component": 'G = nx.read_gml("g")\ncore = G.subgraph(max(nx.connected_components(G), key=len))\n'
    "graph = dp.graph(core, dp.Node)" + leaking("G.number_of_nodes()"),
    "graph_from_a_frame": 'df = pd.read_csv("e")\ngraph = dp.graph(nx.from_pandas_edgelist(df), dp.Edge)'
    + leaking("len(df)"),
    "graph_built_by_hand": 'calls = pd.read_csv("e")\nG = nx.Graph()\nfor row in calls.itertuples():\n'
    "    G.add_edge(row.source, row.target)\ngraph = dp.graph(G, dp.Edge)" + leaking("calls.source.nunique()"),
    "graph_edges": 'G = nx.read_gml("g")\ngraph = dp.graph(list(G.edges()), dp.Edge)' + leaking("nx.density(G)"),
    "matrix": 'G = nx.read_gml("g")\ngraph = dp.graph(nx.to_scipy_sparse_array(G), dp.Edge)' + leaking("G.size()"),
    # Closures, classes and modules
    "closure": LOADED + "def scaler(frame):\n    size = len(frame)\n    return lambda count: count / size\n"
    "share = scaler(df)" + leaking("share(1)"),
    "partial": LOADED + "def share(count, size):\n    return count / size\n"
    "of_all = functools.partial(share, size=len(df))" + leaking("of_all(1)"),
    "partial_of_a_run": LOADED + "release = functools.partial(budget.run, by_town, people)  # type: ignore\n"
    "release(df.town.unique())  # type: ignore  # E: dp-leak\n",
    "bound_method": LOADED + "lookup = df.town.value_counts().get" + leaking('lookup("Ayr")'),
    "class_attribute": 'class Data:\n    frame = pd.read_csv("p")\n    people = dp.table(frame, Person)\n'
    + leaking("len(Data.frame)"),
    "class_method": """class Data:
    size = 0

    @classmethod
    def load(cls, path):
        frame = pd.read_csv(path)
        cls.size = len(frame)
        return dp.table(frame, Person)
"""
    + leaking("Data.size"),
    "length_method": """class Survey:
    def __init__(self, path):
        self._frame = pd.read_csv(path)
        self.people = dp.table(self._frame, Person)

    def __len__(self):
        return len(self._frame)

SURVEY = Survey("p")"""
    + leaking("len(SURVEY)"),
    "method_that_formats_a_global": LOADED
    + 'class Caption:\n    def __str__(self):\n        return f"of {len(df)}"\n'
    + leaking("str(Caption())"),
    "schema_from_the_data": LOADED
    + "import enum\nTown = enum.Enum('Town', list(df.town.unique()))  # type: ignore"
    + bad_keys("[town.name for town in Town]"),
    "named_tuple": LOADED
    + 'Limits = collections.namedtuple("Limits", "low high")\nLIMITS = Limits(0, df.age.max())'
    + leaking("LIMITS.high"),
    "replaced_record": LOADED + "import dataclasses\n@dataclass(frozen=True)\nclass Config:\n    top: int = 0\n"
    "CONFIG = dataclasses.replace(Config(), top=df.age.max())" + leaking("CONFIG.top"),
    "namespace": LOADED + "import argparse\nargs = argparse.ArgumentParser().parse_args()\n"
    "args.top = args.top or df.age.max()\nbudget.run(total, people, args.top)  # E: dp-leak\n",
    "settings_updated": LOADED + 'settings = json.load(open("s"))\nsettings.update(top=df.age.max())\n'
    "budget.run(total, people, **settings)  # E: dp-leak\n",
    "toml_updated": LOADED + 'import tomllib\nsettings = tomllib.load(open("s", "rb"))\n'
    'settings.setdefault("top", df.age.max())\nbudget.run(total, people, settings["top"])  # E: dp-leak\n',
    "function_attribute": LOADED
    + "def size():\n    return size.value\nsize.value = len(df)  # type: ignore"
    + leaking("size()"),
    "decorator": LOADED
    + """
def with_size(function):
    @functools.wraps(function)
    def wrapper(*args):
        return function(*args), len(df)
    return wrapper

@with_size
def label(text):
    return text
"""
    + leaking('label("x")'),
    "loop_that_counts": LOADED + "top = 1\nwhile (df.age > top).any():\n    top *= 2\n"
    "budget.run(total, people, top)  # E: dp-leak\n",
    "pruned": LOADED + 'towns = ["Ayr", "Ely"]\nfor town in list(towns):\n    if town not in df.town.values:\n'
    "        towns.remove(town)" + bad_keys("towns"),
    "side_effect_of_apply": LOADED
    + "seen = set()\ndf.town.apply(lambda town: seen.add(town))"
    + bad_keys("sorted(seen)"),
    "modules": {
        "CASE_data.py": HEAD + LOADED + "TOWNS = sorted(df.town.unique())\n",
        "CASE_steps.py": "import CASE_data as data\n\ndef towns():\n    return data.TOWNS\n",
        "CASE.py": HEAD + "from CASE_steps import *\n" + leaking("towns()"),
    },
    "module_that_a_script_fills": {
        "CASE_settings.py": "size = 0\n",
        "CASE_study.py": HEAD + "import CASE_settings\n" + leaking("CASE_settings.size"),
        "CASE.py": HEAD + LOADED + "import CASE_settings, CASE_study\nCASE_settings.size = len(df)\n",
    },
    "cached_loader": '@functools.lru_cache\ndef load(year=2020):\n    return pd.read_csv(f"{year}.csv")\n'
    "people = dp.table(load(), Person)" + leaking("len(load())"),
    "import_in_the_body": {
        "CASE_data.py": HEAD + LOADED,
        "CASE.py": HEAD + "def size():\n    from CASE_data import df\n    return len(df)\n" + leaking("size()"),
    },
    "helper_shows_a_global_table": LOADED
    + "def describe():\n    return repr(people)\n"
    + returning("describe()  # E: dp-scope"),
    "helper_counts_a_table_in_a_dict": LOADED + 'TABLES = {"people": people}\n'
    'def size():\n    return TABLES["people"].count()  # E: dp-scope\n' + returning("size()  # E: dp-scope"),
}

SOUND = {
    "logged_size": LOADED + 'print(f"{len(df)} rows")\nlogging.info("%s", df.describe())' + keys('["Ayr"]'),
    "compared_afterwards": LOADED + 'TOWNS = ["Ayr", "Ely"]\nfor _ in range(3):\n'
    "    noisy = budget.run(by_town, people, TOWNS)\n    print(noisy, df.town.value_counts().reindex(TOWNS))\n",
    "errors_collected": LOADED + "errors = {}\ntruth = df.age.sum()\nfor top in (50, 100):\n"
    "    errors[top] = abs(budget.run(total, people, top) - truth)\n",
    "keys_from_another_file": LOADED + keys('pd.read_csv("towns.csv").town.tolist()'),
    "other_file_in_the_same_folder": 'DATA = Path("data")\npeople = dp.read_table(DATA / "p.csv", Person)'
    + keys('(DATA / "towns.txt").read_text().split()'),
    "other_option": "def main(args):\n    people = dp.read_table(args.data, Person)\n"
    '    budget.run(by_town, people, pd.read_csv(args.towns)["town"])\n',
    "other_field_of_the_settings": 'settings = json.load(open("s"))\npeople = dp.read_table(settings["data"], Person)'
    + keys('pd.read_csv(settings["towns"]).town'),
    "other_year": 'def load(year):\n    return pd.read_csv(f"{year}.csv")\npeople = dp.table(load(2020), Person)'
    + keys("load(1900).town"),
    "other_sheet": 'people = dp.table(pd.read_excel("b.xlsx", sheet_name="people"), Person)'
    + keys('pd.read_excel("b.xlsx", sheet_name="towns").town'),
    "other_query": 'db = sqlite3.connect("db")\npeople = dp.table(pd.read_sql("select * from people", db), Person)'
    + keys('pd.read_sql("select * from towns", db).town'),
    "path_as_a_title": 'DATA = Path("p.csv")\npeople = dp.read_table(DATA, Person)' + returning("DATA.stem, str(DATA)"),
    "path_used_again": 'path = "p.csv"\npeople = dp.read_table(path, Person)\npath = "towns.csv"'
    + keys("pd.read_csv(path).town"),
    "file_written_and_read": 'TOWNS = ["Ayr"]\npd.DataFrame({"age": [1], "town": ["Ayr"]}).to_csv("p.csv")\n'
    'people = dp.read_table("p.csv", Person)' + keys("TOWNS"),
    "filtered_by_public_keys": 'towns = pd.read_csv("towns.csv")\ndf = pd.read_csv("p")\n'
    "people = dp.table(df[df.town.isin(towns.town)], Person)" + keys("towns.town.tolist()"),
    "clipped_to_a_setting": 'settings = json.load(open("s"))\ndf = pd.read_csv("p")\n'
    'df["age"] = df["age"].clip(0, settings["top"])\nbudget.run(total, dp.table(df, Person), settings["top"])\n',
    "scaled_by_a_setting": 'settings = json.load(open("s"))\ndf = pd.read_csv("p")\n'
    'df["age"] = settings["year"] - df["born"]\nbudget.run(total, dp.table(df, Person), settings["top"])\n',
    "filled_with_a_setting": 'settings = json.load(open("s"))\ndf = pd.read_csv("p")\n'
    'df.fillna(settings["fill"], inplace=True)\n'
    'budget.run(total, dp.table(df, Person), settings["top"])\n',
    "recoded": 'NAMES = {"A": "Ayr", "E": "Ely"}\ndf = pd.read_csv("p")\ndf["town"] = df["code"].map(NAMES)\n'
    "people = dp.table(df, Person)" + keys("list(NAMES.values())"),
    "recoded_by_hand": 'NAMES = {"A": "Ayr", "E": "Ely"}\n'
    'people = dp.table([{"age": int(a), "town": NAMES[t]} for a, t in csv.reader(open("p"))], Person)'
    + keys("list(NAMES.values())"),
    "binned": 'EDGES, LABELS = np.arange(0, 101, 10), [f"{n}s" for n in range(0, 100, 10)]\ndf = pd.read_csv("p")\n'
    'df["town"] = pd.cut(df.age, EDGES, labels=LABELS)\npeople = dp.table(df, Person)' + returning("EDGES, LABELS"),
    "named_columns": 'COLUMNS = ["age", "town"]\ndf = pd.read_csv("p", names=COLUMNS)[COLUMNS]\n'
    "people = dp.table(pd.DataFrame(df.values, columns=COLUMNS), Person)" + returning("COLUMNS"),
    "zipped_names": 'COLUMNS = ["age", "town"]\nX = np.load("p")\npeople = dp.table(dict(zip(COLUMNS, X.T)), Person)'
    + returning("COLUMNS"),
    "records_from_names": 'COLUMNS = ["age", "town"]\n'
    'people = dp.table([dict(zip(COLUMNS, row)) for row in csv.reader(open("p"))], Person)' + returning("COLUMNS"),
    "number_of_features": 'X = np.load("p")\npeople = dp.table({"age": X[:, 0]}, Person)\n'
    "budget.run(total, people, X.shape[1])\n",
    "simulated": 'TOWNS, N = ["Ayr", "Ely"], 1000\nrandom.seed(N)\n'
    'df = pd.DataFrame({"age": np.random.randint(0, 90, N), "town": random.choices(TOWNS, k=N)})\n'
    "people = dp.table(df, Person)" + returning("TOWNS, N"),
    "simulated_in_a_loop": 'TOWNS = ["Ayr", "Ely"]\nrows = []\nfor town in TOWNS:\n    for age in range(90):\n'
    '        rows.append({"age": age, "town": town})\npeople = dp.table(rows, Person)' + keys("TOWNS"),
    "simulated_from_centres": "CENTRES = np.array([20, 60])\nrng = np.random.default_rng(0)\n"
    'people = dp.table({"age": np.concatenate([rng.normal(c, 1, 99) for c in CENTRES])}, Person)'
    + returning("len(CENTRES)"),
    "file_for_each_town": 'TOWNS = ["Ayr", "Ely"]\n'
    'df = pd.concat([pd.read_csv(f"{town}.csv").assign(town=town) for town in TOWNS])\n'
    "people = dp.table(df, Person)" + keys("TOWNS"),
    "table_for_each_town": 'df = pd.read_csv("p")\nfor town in ["Ayr", "Ely"]:\n'
    "    budget.run(by_town, dp.table(df[df.town == town], Person), [town])\n",
    "frames_by_year": 'frames = {year: pd.read_csv(f"{year}.csv") for year in (2020, 2021)}\n'
    "for year, frame in frames.items():\n    budget.run(total, dp.table(frame, Person), year)\n",
    "numbered_frames": "for number, frame in enumerate([pd.read_csv(name) for name in sys.argv]):\n"
    "    budget.run(total, dp.table(frame, Person), number)\n",
    "public_beside_private": 'data = {"people": pd.read_csv("p"), "towns": pd.read_csv("t")}\n'
    'people = dp.table(data["people"], Person)' + keys('data["towns"].town'),
    "record_of_inputs": "class Inputs(NamedTuple):\n    people: Any\n    towns: Any\n"
    'inputs = Inputs(pd.read_csv("p"), pd.read_csv("t"))\nframe, towns = inputs\n'
    "people = dp.table(frame, Person)" + keys("inputs.towns.town") + keys("towns.town"),
    "declared_lookup": 'towns = dp.public(pd.read_csv("t"), reason="The gazetteer")\n'
    'people = dp.table(pd.read_csv("p").merge(towns, on="code"), Person)' + keys("towns.town"),
    "declared_in_a_helper": LOADED
    + 'def size():\n    return dp.public(len(df), reason="Published")\n'
    + returning("size()"),
    "declared_from_the_same_file": 'people = dp.read_table("p.csv", Person)'
    + keys('dp.public(pd.read_csv("p.csv").town.unique(), reason="The gazetteer")'),
    "validated": """
def check(frame, columns):
    missing = set(columns) - set(frame.columns)
    if missing or frame.empty:
        raise ValueError(missing)
    return frame

def main() -> int:
    towns = ["Ayr"]
    try:
        df = check(pd.read_csv("p"), ["age", "town"])
    except (OSError, ValueError) as error:
        print(error)
        return 1
    if df.age.isna().any():
        logging.warning("ages are missing")
    budget.run(by_town, dp.table(df, Person), towns)
    return 0
""",
    "settings_made_in_a_try": """
try:
    df = pd.read_csv("p").dropna()
    settings = {"top": 100}
    people = dp.table(df, Person)
    budget.run(total, people, settings["top"])
except OSError:
    sys.exit(1)
""",
    "skipped_when_empty": "for name in sys.argv:\n    df = pd.read_csv(name)\n    if df.empty:\n        continue\n"
    '    towns = [name]\n    towns.append("other")\n    budget.run(by_town, dp.table(df, Person), towns)\n',
    "chunks": 'for chunk in pd.read_csv("p", chunksize=1000):\n    top = 100\n'
    "    budget.run(total, dp.table(chunk, Person), top)\n",
    "plotted": LOADED
    + 'import matplotlib.pyplot as plt  # type: ignore\nTOWNS = ["Ayr"]\nfigure, axes = plt.subplots()\n'
    "axes.bar(TOWNS, df.town.value_counts())\naxes.set_title(str(budget.run(by_town, people, TOWNS)))\n",
    "pipeline_class": """
class Pipeline:
    def __init__(self, path: str, towns: list[str]) -> None:
        self.path, self.towns, self.log = path, towns, logging.getLogger("p")

    def load(self) -> None:
        self.frame = pd.read_csv(self.path)
        self.log.info("%d rows", len(self.frame))

    def release(self) -> object:
        return budget.run(by_town, dp.table(self.frame, Person), self.towns)

job = Pipeline("p", ["Ayr"])
job.load()
job.release()
""",
    "settings_object_that_loads": """
@dataclass(frozen=True)
class Config:
    path: str
    top: int = 100

    def frame(self):
        return pd.read_csv(self.path)

CONFIG = Config("p")
people = dp.table(CONFIG.frame(), Person)"""
    + returning("CONFIG, CONFIG.top"),
    "local_of_the_same_name": LOADED
    + "def tidy(counts):\n    df = pd.DataFrame(counts)\n    return df.round()\n"
    + returning("tidy([1])"),
    "noisy_size_as_a_bound": LOADED + "size = budget.run(dp.stats.count, people, epsilon=1)\n"
    "budget.run(total, people, max(round(size), 1))\n",
    "synthetic_rows_loaded_again": LOADED + "counts: Any = budget.run(by_town, people, ['Ayr'])\n"
    'fake = dp.table({"town": [town for town, n in counts.items() for _ in range(n)]}, Person)' + keys("list(counts)"),
    "random_graph": "N, DEGREE = 100, 3\ngraph = dp.graph(nx.barabasi_albert_graph(N, DEGREE), dp.Node)\n"
    "budget.run(dp.graphs.edges, graph, epsilon=1, max_degree=DEGREE * 4)\n",
    "blocks": "SIZES = [50, 50]\ngraph = dp.graph(nx.stochastic_block_model(SIZES, [[1, 0], [0, 1]]), dp.Edge)"
    + returning("len(SIZES)"),
    "public_nodes": 'staff = pd.read_csv("staff").id.tolist()\nG = nx.Graph()\nG.add_nodes_from(staff)\n'
    'G.add_edges_from(np.load("mail"))\ngraph = dp.graph(G, dp.Edge)' + returning("len(staff)"),
    "test_data": 'import typedp.testing\nROWS = {"age": [1], "town": ["Ayr"]}\n'
    'typedp.testing.run_noiseless(by_town, typedp.testing.table(ROWS, Person), ROWS["town"])\n',
    "modules": {
        "CASE_data.py": HEAD + LOADED + 'TOWNS = ["Ayr"]\ndef title():\n    return "Towns"\n',
        "CASE.py": HEAD + "import CASE_data as data\n" + returning("data.TOWNS, data.title()"),
    },
}
CASES = {
    name: case if isinstance(case, dict) else HEAD + case
    for name, case in (LEAKS | {f"ok_{name}": case for name, case in SOUND.items()}).items()
}
