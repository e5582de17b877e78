"""Awkward annotations. Each parameter is read by both adapters."""

import enum
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, MutableSequence, Sequence
from dataclasses import InitVar, dataclass
from typing import (
    Annotated,
    Any,
    ClassVar,
    Concatenate,
    Final,
    Generic,
    Literal,
    NamedTuple,
    Optional,
    ParamSpec,
    TypeAlias,
    TypeVar,
    Union,
)

from typing_extensions import TypeAliasType

import typedp as dp


class Person(dp.Schema):
    age: dp.Col[int]


class Colour(enum.Enum):
    RED = 1


class Pair(NamedTuple):
    first: dp.Table[Person]


P = ParamSpec("P")
T = TypeVar("T")
B = TypeVar("B", bound=str)
N = TypeVar("N", bound=dp.LInf)
U = TypeVar("U", dp.Edge, dp.Node)
AnyTable = TypeVar("AnyTable", bound=dp.Table[Person, str])
People: TypeAlias = dp.Table[Person, Literal["3"]]
Two: TypeAlias = Literal["2"]
Lazy = TypeAliasType("Lazy", dp.Table[Person])
Many = TypeAliasType("Many", Sequence[T], type_params=(T,))


@dataclass(frozen=True)
class Holder(Generic[T]):
    held: T
    limit: ClassVar[int] = 3
    seed: InitVar[int] = 0


@dataclass(frozen=True)
class Study(Holder[People]):
    pair: "Pair | None" = None
    others: Sequence["Study"] = ()
    share: Final[float] = 0.5


@dataclass
class Thawed:
    table: dp.Table[Person]


def probe(
    table: dp.Table[Person],
    bare: dp.Table,  # type: ignore[type-arg]
    open_bound: dp.Table[Person, str],
    carried: dp.Table[Person, B],
    facts: dp.Table[Person, Literal["6; by = Person.age; parts = 2"]],
    users: dp.UserTable[Person],
    edges: dp.Graph[dp.Edge],
    either_unit: dp.Graph[U],
    count: dp.Sensitive[int],
    in_l2: dp.Sensitive[float, Two, dp.L2],
    any_norm: dp.Sensitive[float, str, N],
    untyped_norm: dp.Sensitive[float, Any, Any],
    clipped: dp.Clipped[int, Literal["9"], Person],
    limited: AnyTable,
    mutable_sequence: MutableSequence[dp.Table[Person]],
    mutable_mapping: MutableMapping[str, dp.Table[Person]],
    ordered: OrderedDict[str, dp.Table[Person]],
    with_default: defaultdict[str, dp.Table[Person]],
    queue: deque[dp.Table[Person]],
    iterable: Iterable[dp.Table[Person]],
    iterator: Iterator[dp.Table[Person]],
    nested: Mapping[str, list[tuple[dp.Sensitive[int], str]]],
    variadic: tuple[dp.Table[Person], ...],
    unpacked: tuple[int, *tuple[dp.Table[Person], ...]],
    record: Pair,
    generic_record: Holder[dp.Graph[dp.Edge]],
    public_record: Holder[int],
    inherited_record: Study,
    records: list[Pair],
    thawed: Thawed,
    optional: dp.Table[Person] | None,
    optional_in_words: Optional[dp.Table[Person]],  # noqa: UP045
    either: Union[dp.Sensitive[int], int],  # noqa: UP007
    optional_number: int | None,
    nothing: None,
    one: Literal["a"],
    several: Literal["a", "b", 3],
    several_or_none: Literal["a", "b"] | None,
    member: Literal[Colour.RED],
    raw: Literal[b"\xff"],
    norm: type[dp.L1],
    some_class: type[Person],
    alias: People,
    lazy_alias: Lazy,
    generic_alias: Many[People],
    public_alias: Many[int],
    annotated: Annotated[dp.Table[Person], "the sample"],
    quoted: "list[dp.Table[Person]]",
    anything: Any,
    untyped_items: list[Any],
    bare_list: list,  # type: ignore[type-arg]
    text: str,
    numbers: Sequence[float],
    pair: tuple[int, int],
    callback: Callable[[dp.Table[Person]], int],
    runner: Callable[Concatenate[dp.Table[Person, B], P], int],
) -> None: ...
