"""What the pass knows of libraries, by name. Most of them have no types, so a name is all that there is to go by."""

import re
from typing import NamedTuple


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


class Loader(NamedTuple):
    data: str | None
    """The first parameter, if it takes data in memory."""
    private_for_nodes: tuple[str, ...] = ()
    """Options that hold private data under node privacy."""
    public_for_edges: tuple[str, ...] = ()
    """Options that results may show under edge privacy, so that they must not be raw."""
    public_with_roster: tuple[str, ...] = ()
    """The same, but only beside `nodes=`: filters on them then list the nodes that they name."""


LOADERS = {
    "table": Loader("data"),
    "read_table": Loader(None),
    "graph": Loader("data", ("labels", "nodes", "attributes"), ("nodes",), ("labels", "attributes")),
    "read_graph": Loader(None, ("labels", "nodes", "attributes"), ("nodes",), ("labels", "attributes")),
}
CHECKED = _words("analysis transform mechanism")
PRIVATE_CLASSES = _words("Table UserTable Graph Sensitive Groups Partition Sample Minibatches")

# What a call's result holds. By default, that is its receiver or else its first argument.

READS_FILE = re.compile(r"(read|scan)_\w+|(safe_)?load|loadtxt|genfromtxt|fromfile|open|csv|parquet|orc")
PATH_KEYWORDS = _words("path source file fname io filepath_or_buffer")
PART_KEYWORDS = _words("sheet_name sheet_id sheet key table")
"""Options that pick one of the tables in a file."""
READS_A_PART = _words("read_excel read_hdf")
READS_ITSELF = _words("read_text read_bytes open")
JOINS_PATHS = _words("Path PurePath str fspath abspath realpath expanduser resolve absolute joinpath")
MAKES_DATA = re.compile(
    r"(read|scan|fetch|make|download|generate|rand)\w*|load(txt|_\w+)?|\w+_graph|execute|sql|table|csv|parquet|orc"
    r"|genfromtxt|fromfile|arange|linspace|zeros|ones|full|empty|date_range|int_range|integers|normal|uniform|gauss"
    r"|binomial|poisson|lognormal|exponential|col|stochastic_block_model"
)
"""Readers and generators: their arguments are paths, sizes and options."""
MAKES_TOOL = re.compile(
    r"default_rng|RandomState|Generator|(System)?Random|Faker|getOrCreate|connect|create_engine|cursor|Session|[cC]lient"
    r"|\w*Path|open|range|ArgumentParser|parse_(known_)?args|ConfigParser|getenv|input|getLogger|get_logger|Console"
    r"|(os|glob)\..*"
)
MAKES_DOCUMENT = re.compile(r"(json|tomllib|tomli|toml|yaml)\.\w*load\w*")
MAKES_NUMBER = _words(
    "int float str bool round abs min max len sum date datetime timedelta datetime64 timedelta64 Timestamp product"
)
"""These hold nothing but what their arguments do."""
SCALAR_TYPES = _words("int float str bool Path")
HOLDS_ALL_ARGUMENTS = _words("Series chain compose union disjoint_union merge concat_tables append column_stack reduce")
DATA_KEYWORDS = _words("left right other objs items")
MIXES_IN_ARGUMENTS = _words(
    "join join_asof merge merge_asof concat vstack hstack append extend union unionAll unionByName assign with_columns "
    "append_column combine_first where choice choices sample permutation repeat tile resize cycle product combinations "
    "permutations map filter"
)
CONVERTS_ITS_ARGUMENT = _words("createDataFrame parallelize transform fit_transform")
COPIES = _words("list tuple reversed iter sorted set frozenset")

# What a method does to its receiver. One whose result is dropped is taken to change it, unless it only shows something.

ADDS_ONE = _words("append appendleft add insert put setdefault")
ADDS_MANY = _words("extend update")
ADDS_DATA = re.compile(r"append\w*|extend|add|insert\w*|update|add_\w*edge\w*|vstack|hstack")
CHANGES = _words("fit fit_transform partial_fit fit_predict setdefault write pop")
CHANGES_FIRST_ARGUMENT = _words("heappush insort insort_left insort_right copyto setitem set_node_attributes")
SHOWS = _words("debug info warning warn error exception critical log print show set_description set_postfix")
FORWARDS_ARGUMENTS = _words("submit to_thread")
CALLED_BY_NAME = _words(
    "__init__ __new__ __post_init__ __init_subclass__ __class_getitem__ __call__ __enter__ __exit__ __del__ "
    "__setattr__ __setitem__ __delitem__ __getitem__ __setstate__"
)
"""Special methods with syntax of their own. Any other may run wherever a library or an operator gets the instance."""
EXITS = _words("sys.exit os._exit builtins.exit builtins.quit")

HEADERS = _words("columns column_names width")
"""A frame's column names are the same for neighbouring data, unless they were made from its cells."""
PIVOTS = _words("pivot pivot_table get_dummies to_dummies unstack crosstab transpose T dropna json_normalize")

# Clocks

CALENDAR_CLOCK = re.compile(
    r"(datetime\.datetime|pandas\.Timestamp|pendulum|arrow|django\.utils\.timezone)\.(now|utcnow|today)"
)
CLOCK = re.compile(
    r"time\.(time|monotonic|perf_counter|process_time|thread_time|clock_gettime)(_ns)?|os\.(times|getloadavg|wait[34])"
    r"|resource\.getrusage|uuid\.uuid[167]|(timeit|psutil|cProfile|profile|pstats)\..*|tracemalloc\.(get|take)_\w+"
    r"|asyncio\.\w+_loop\.time|signal\.[gs]etitimer|logging\.(LogRecord|makeLogRecord)|sys\.getallocatedblocks"
    r"|gc\.get_(count|stats)|email\.utils\.(formatdate|localtime|make_msgid)"
)
CLOCK_BY_DEFAULT = {"time.localtime": 0, "time.gmtime": 0, "time.ctime": 0, "time.asctime": 0, "time.strftime": 1}
"""These read the clock when they get only this many arguments."""
CALENDAR_METHODS = _words("now utcnow")
STOPWATCHES = _words("format_dict last_print_t")
"""Attributes of a progress bar."""
PARSES_NOW = _words("numpy.datetime64 pandas.Timestamp pandas.to_datetime")
DAYS = _words("date year month day weekday isoweekday toordinal normalize tm_year tm_mon tm_mday")
DAY_FORMAT = re.compile(r"([^%]|%[aAbBdDeFGjmuUVwWyY%])*")
