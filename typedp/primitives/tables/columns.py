"""Row-wise expressions. They are public: they describe a computation and hold no data."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta
from fractions import Fraction
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Final, Generic, Literal, NoReturn, Protocol, Self, TypeAlias, cast, overload

from typing_extensions import TypeVar

from typedp.algebra.amounts import Amount, exact, whole
from typedp.contracts.bounds import Bound as Limit
from typedp.contracts.statement import Bounded
from typedp.core.primitive import primitive
from typedp.core.private import HasBound
from typedp.primitives.tables import operations, ranges
from typedp.primitives.tables.expressions import Expression
from typedp.primitives.tables.grids import cells_of
from typedp.primitives.tables.kinds import INT_MAX, INT_MIN, Kind, common_kind, store
from typedp.primitives.tables.ranges import Range
from typedp.primitives.tables.recipes import Aggregate, Assignment, Expansion, Pieces, Summary

if TYPE_CHECKING:
    from typedp.primitives.tables.schema import Schema

T = TypeVar("T", covariant=True)
V = TypeVar("V")
Method = TypeVar("Method")
R = TypeVar("R", bound="Schema")
Num = TypeVar("Num", int, float)
# Constraints stop mypy from joining two different types to `object`.
Value = TypeVar("Value", bool, int, float, str, datetime, date)
Moment = TypeVar("Moment", datetime, date)
Source = TypeVar("Source")
Bound = TypeVar("Bound", bound=str, covariant=True, default=str)
Of = TypeVar("Of", contravariant=True, default=Any)

_ZERO_OR_ONE: Final = Range(0, 1, Fraction(1))
_Same: TypeAlias = Literal["self"]
_Added: TypeAlias = Literal["self + abs(other)"]
_Multiplied: TypeAlias = Literal["self * abs(other)"]


class ThisTablesSchema(Protocol[R]):
    """The class R itself. Given `type[R]`, mypy widens R to `Schema` until any column fits any table."""

    def _exactly(self, row: R, /) -> R: ...


def _typed_as(model: Method, body: Callable[[Any, object], object]) -> Method:
    """An operator with the overloads of another."""
    return cast(Method, body)


class Col(Generic[T, Of]):
    """A row-wise expression that cannot fail. Any column may hold nulls; NaN is null.

    What has no answer is null: an overflow, a division by zero, the logarithm of a negative number. An operation on
    null gives null, except that `&` and `|` follow SQL.
    """

    __slots__ = ("_node", "_schema")
    # Makes `numpy.float64(2) * column` come here.
    __array_ufunc__ = None

    def __init__(self, node: Expression, schema: type) -> None:
        self._node = node
        self._schema = schema

    @overload
    def __get__(self, instance: None, owner: ThisTablesSchema[R]) -> Col[T, R]: ...
    @overload
    def __get__(self, instance: tuple[object, ...], owner: object) -> Self: ...  # as a field of a named tuple
    def __get__(self, instance: object, owner: object) -> Col[T, Any]:
        return self

    @property
    def kind(self) -> Kind:
        """The name of the values' type, such as "int" or "date"."""
        return self._node.kind

    @property
    def name(self) -> str | None:
        """The attribute's name for a schema's own column; None for an expression."""
        return self._node.settings[0] if self._node.op == "column" else None

    @property
    def _identity(self) -> str:
        return self._node.digest

    def same_as(self, other: Col[object, Any]) -> bool:
        """Whether the two were built in the same way. `==` compares rows, and gives a column."""
        return self._node == other._node

    def __repr__(self) -> str:
        if self._node.op == "column":
            return f"{self._schema.__name__}.{self._node.settings[0]}"
        return f"<Col[{self._node.kind}] of {self._schema.__name__}>"

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "A column has no single truth value. Write (a) & (b), (a) | (b), ~(a), .is_in([...]) or .between(low, high)"
        )

    def _derive(self, node: Expression, *others: object) -> Any:
        return Col(node, common_schema((self, *others)))

    def _operand(self, other: object) -> Expression:
        return other._node if isinstance(other, Col) else operations.literal(other, self._node.kind)

    def _compare(self, op: str, first: object, second: object) -> Col[bool, Of]:
        node = operations.compare(op, self._operand(first), self._operand(second))
        return Col(node, common_schema((first, second)))

    def _arithmetic(self, op: str, first: object, second: object) -> Any:
        if self.kind in ("date", "datetime") and op in ("add", "subtract"):
            raise TypeError(
                f"A column of {self.kind} moves by a timedelta. "
                "For the time between two, use .days_since(start) or .seconds_since(start)"
            )
        result = self._binary(partial(operations.arithmetic, op), first, second)
        return result._within(partial(ranges.combined, op, result.kind), first, second)

    def _within(self, rule: Callable[..., Range], *operands: object) -> Any:
        """This result as a `Clipped`, if one of its operands is and all of them have a range."""
        if self.kind not in ("int", "float") or not any(isinstance(operand, Clipped) for operand in operands):
            return self
        found = [_range_of(operand) for operand in operands]
        return self if None in found else _ranged(self._node, self._schema, rule(*found))

    def _as_bounded(self) -> Any:
        """What a parameter that needs a `Clipped` gets: a condition counts as 0 or 1."""
        return _ranged(operations.number(self._node), self._schema, _ZERO_OR_ONE) if self.kind == "bool" else self

    def _binary(self, build: Callable[[Expression, Expression], Expression], first: object, second: object) -> Any:
        return self._derive(build(self._operand(first), self._operand(second)), first, second)

    # Bounds

    @overload
    def clip(
        self: Col[int, Of], low: int, high: int
    ) -> Clipped[int, Bounded[Literal["max(abs(low), abs(high))"]], Of]: ...
    @overload
    def clip(
        self: Col[float, Of], low: Amount, high: Amount
    ) -> Clipped[float, Bounded[Literal["max(abs(low), abs(high))"]], Of]: ...
    @primitive
    def clip(self, low: Amount, high: Amount) -> Any:
        """Move each value into [low, high]. Null stays null. Why: no value in between is larger than both ends."""
        if exact(low, "low") > exact(high, "high"):
            raise ValueError(f"clip needs low <= high, but low is {low} and high is {high}")
        node = operations.number(self._node)
        if node.kind == "int" and isinstance(low, numbers.Integral) and isinstance(high, numbers.Integral):
            ends = store(max(int(low), INT_MIN), "int"), store(min(int(high), INT_MAX), "int")
        else:
            node, ends = operations.widen(node, "float"), (store(low, "float"), store(high, "float"))
        magnitude = max(abs(exact(low)), abs(exact(high)))
        return Clipped(Expression("clip", node.kind, node, settings=ends), self._schema, magnitude)

    # Comparisons

    @overload
    def __lt__(self: Col[float, Of], other: Amount | Col[float, Of]) -> Col[bool, Of]: ...
    @overload
    def __lt__(self: Col[str, Of], other: str | Col[str, Of]) -> Col[bool, Of]: ...
    @overload
    def __lt__(self: Col[date, Of], other: date | Col[date, Of]) -> Col[bool, Of]: ...
    def __lt__(self, other: object) -> Col[bool, Of]:
        return self._compare("less", self, other)

    __le__ = _typed_as(__lt__, lambda self, other: self._compare("less_or_equal", self, other))
    __gt__ = _typed_as(__lt__, lambda self, other: self._compare("less", other, self))
    __ge__ = _typed_as(__lt__, lambda self, other: self._compare("less_or_equal", other, self))

    @overload  # type: ignore[override]
    def __eq__(self: Col[float, Of], other: Amount | Col[float, Of]) -> Col[bool, Of]: ...
    @overload
    def __eq__(self: Col[str, Of], other: str | Col[str, Of]) -> Col[bool, Of]: ...
    @overload
    def __eq__(self: Col[date, Of], other: date | Col[date, Of]) -> Col[bool, Of]: ...
    def __eq__(self, other: object) -> Col[bool, Of]:
        return self._compare("equal", self, other)

    @overload  # type: ignore[override]
    def __ne__(self: Col[float, Of], other: Amount | Col[float, Of]) -> Col[bool, Of]: ...
    @overload
    def __ne__(self: Col[str, Of], other: str | Col[str, Of]) -> Col[bool, Of]: ...
    @overload
    def __ne__(self: Col[date, Of], other: date | Col[date, Of]) -> Col[bool, Of]: ...
    def __ne__(self, other: object) -> Col[bool, Of]:
        return ~self._compare("equal", self, other)

    @overload
    def between(self: Col[float, Of], low: Amount, high: Amount) -> Col[bool, Of]: ...
    @overload
    def between(self: Col[str, Of], low: str, high: str) -> Col[bool, Of]: ...
    @overload
    def between(self: Col[date, Of], low: date, high: date) -> Col[bool, Of]: ...
    def between(self, low: object, high: object) -> Col[bool, Of]:
        """Whether low <= value <= high."""
        return self._compare("less_or_equal", low, self) & self._compare("less_or_equal", self, high)

    @overload
    def is_in(self: Col[float, Of], values: Iterable[float]) -> Col[bool, Of]: ...
    @overload
    def is_in(self: Col[str, Of], values: Iterable[str]) -> Col[bool, Of]: ...
    @overload
    def is_in(self: Col[date, Of], values: Iterable[date]) -> Col[bool, Of]: ...
    def is_in(self, values: Iterable[object]) -> Col[bool, Of]:
        return Col(operations.is_in(self._node, values), self._schema)

    def __and__(self: Col[bool, Of], other: Col[bool, Of]) -> Col[bool, Of]:
        return Col(operations.logic("and", self._node, self._operand(other)), common_schema((self, other)))

    def __or__(self: Col[bool, Of], other: Col[bool, Of]) -> Col[bool, Of]:
        return Col(operations.logic("or", self._node, self._operand(other)), common_schema((self, other)))

    def __invert__(self: Col[bool, Of]) -> Col[bool, Of]:
        return Col(operations.logic("not", self._node), self._schema)

    def if_else(
        self: Col[bool, Of], then: Value | Col[Value, Of] | None, otherwise: Value | Col[Value, Of] | None
    ) -> Col[Value, Of]:
        """`then` where this is true, `otherwise` where it is false, and null where it is null. None stands for null."""
        first, second = (None if value is None else self._operand(value) for value in (then, otherwise))
        if (given := first or second) is None:
            raise TypeError("if_else needs a value or a column on at least one side")
        null = operations.null_like(given)
        return Col(operations.choose(self._node, first or null, second or null), common_schema((self, then, otherwise)))

    # Nulls and categories

    def is_null(self) -> Col[bool, Of]:
        return Col(operations.is_null(self._node), self._schema)

    def is_not_null(self) -> Col[bool, Of]:
        return ~self.is_null()

    @overload
    def fill_null(self: Col[Value, Of], value: Value | Col[Value, Of]) -> Col[Value, Of]: ...
    @overload
    def fill_null(self: Col[float, Of], value: Amount | Col[float, Of]) -> Col[float, Of]: ...
    def fill_null(self: Col[Any, Of], value: Any) -> Any:
        return self._binary(operations.fill_null, self, value)._within(ranges.either, self, value)

    @overload
    def bins(self: Col[float, Of], edges: Iterable[float]) -> Col[int, Of]: ...
    @overload
    def bins(self: Col[date, Of], edges: Iterable[date]) -> Col[int, Of]: ...
    @overload
    def bins(self: Col[float, Of], edges: Iterable[float], labels: Sequence[V]) -> Col[V, Of]: ...
    @overload
    def bins(self: Col[date, Of], edges: Iterable[date], labels: Sequence[V]) -> Col[V, Of]: ...
    def bins(self, edges: Iterable[object], labels: Sequence[object] | None = None) -> Any:
        """How many of the increasing `edges` are at or below the value: from 0 to len(edges). Or that bin's label."""
        node = operations.bins(self._node, edges)
        return Col(node if labels is None else operations.labelled(node, labels), self._schema)

    def lookup(self: Col[Value, Of], mapping: Mapping[Value, V]) -> Col[V, Of]:
        """The value's entry in a public mapping, or null if it has none."""
        return Col(operations.lookup(self._node, mapping), self._schema)

    # Numbers

    @overload
    def __add__(self: Col[int, Of], other: int | Col[int, Of]) -> Col[int, Of]: ...
    @overload
    def __add__(self: Col[float, Of], other: Amount | Col[float, Of]) -> Col[float, Of]: ...
    @overload
    def __add__(self: Col[str, Of], other: str | Col[str, Of]) -> Col[str, Of]: ...
    @overload
    def __add__(self: Col[Moment, Of], other: timedelta) -> Col[Moment, Of]: ...
    def __add__(self, other: object) -> Any:
        return self._add(self, other)

    @overload
    def __radd__(self: Col[int, Of], other: int | Col[int, Of]) -> Col[int, Of]: ...
    @overload
    def __radd__(self: Col[float, Of], other: Amount | Col[float, Of]) -> Col[float, Of]: ...
    @overload
    def __radd__(self: Col[str, Of], other: str) -> Col[str, Of]: ...
    @overload
    def __radd__(self: Col[Moment, Of], other: timedelta) -> Col[Moment, Of]: ...
    def __radd__(self, other: object) -> Any:
        return self._add(other, self)

    def _add(self, first: object, second: object) -> Any:
        if isinstance(other := second if first is self else first, timedelta):
            return Col(operations.shifted(self._node, other), self._schema)
        if self._node.kind != "str":
            return self._arithmetic("add", first, second)
        return self._derive(
            Expression("join", "str", *operations.unify(*map(self._operand, (first, second)))), first, second
        )

    @overload
    def __sub__(self: Col[int, Of], other: int | Col[int, Of]) -> Col[int, Of]: ...
    @overload
    def __sub__(self: Col[float, Of], other: Amount | Col[float, Of]) -> Col[float, Of]: ...
    @overload
    def __sub__(self: Col[Moment, Of], other: timedelta) -> Col[Moment, Of]: ...
    def __sub__(self, other: object) -> Any:
        return self._add(self, -other) if isinstance(other, timedelta) else self._arithmetic("subtract", self, other)

    @overload
    def __rsub__(self: Col[int, Of], other: int | Col[int, Of]) -> Col[int, Of]: ...
    @overload
    def __rsub__(self: Col[float, Of], other: Amount | Col[float, Of]) -> Col[float, Of]: ...
    def __rsub__(self, other: object) -> Any:
        return self._arithmetic("subtract", other, self)

    @overload
    def __mul__(self: Col[int, Of], other: int | Col[int, Of]) -> Col[int, Of]: ...
    @overload
    def __mul__(self: Col[float, Of], other: Amount | Col[float, Of]) -> Col[float, Of]: ...
    def __mul__(self, other: object) -> Any:
        return self._arithmetic("multiply", self, other)

    __rmul__ = _typed_as(__rsub__, lambda self, other: self._arithmetic("multiply", other, self))
    __floordiv__ = _typed_as(__mul__, lambda self, other: self._binary(operations.floor_divide, self, other))
    __rfloordiv__ = _typed_as(__rsub__, lambda self, other: self._binary(operations.floor_divide, other, self))
    __mod__ = _typed_as(__mul__, lambda self, other: self._binary(operations.modulo, self, other))
    __rmod__ = _typed_as(__rsub__, lambda self, other: self._binary(operations.modulo, other, self))

    def __truediv__(self: Col[float, Of], other: Amount | Col[float, Of]) -> Col[float, Of]:
        result: Col[float, Of] = self._binary(partial(operations.real, "divide"), self, other)
        return result if isinstance(other, Col) else result._within(ranges.divided, self, other)

    def __rtruediv__(self: Col[float, Of], other: Amount) -> Col[float, Of]:
        return Col(operations.real("divide", self._operand(other), self._node), self._schema)

    def __pow__(self: Col[Num, Of], exponent: int) -> Col[Num, Of]:
        result: Col[Num, Of] = Col(operations.power(self._node, exponent), self._schema)

        def powered(base: Range) -> Range:
            factors = [base if exponent % 2 else ranges.absolute(base)] * exponent
            return operations.fold(partial(ranges.combined, "multiply", result.kind), factors)

        return cast("Col[Num, Of]", result._within(powered, self))

    def __neg__(self: Col[Num, Of]) -> Col[Num, Of]:
        return cast(
            "Col[Num, Of]", self._derive(operations.arithmetic("negate", self._node))._within(ranges.negated, self)
        )

    def __abs__(self: Col[Num, Of]) -> Col[Num, Of]:
        return cast("Col[Num, Of]", self._derive(operations.absolute(self._node))._within(ranges.absolute, self))

    @overload
    def minimum(self: Col[Value, Of], other: Value | Col[Value, Of]) -> Col[Value, Of]: ...
    @overload
    def minimum(self: Col[float, Of], other: Amount | Col[float, Of]) -> Col[float, Of]: ...
    def minimum(self: Col[Any, Of], other: Any) -> Any:
        """The smaller of the two, row by row."""
        return self._compare("less", other, self).if_else(other, self)

    @overload
    def maximum(self: Col[Value, Of], other: Value | Col[Value, Of]) -> Col[Value, Of]: ...
    @overload
    def maximum(self: Col[float, Of], other: Amount | Col[float, Of]) -> Col[float, Of]: ...
    def maximum(self: Col[Any, Of], other: Any) -> Any:
        """The larger of the two, row by row."""
        return self._compare("less", self, other).if_else(other, self)

    def floor(self: Col[float, Of]) -> Col[int, Of]:
        return Col(operations.floor(self._node), self._schema)

    def exp(self: Col[float, Of]) -> Col[float, Of]:
        return Col(operations.real("exp", self._node), self._schema)

    def log(self: Col[float, Of]) -> Col[float, Of]:
        return Col(operations.real("log", self._node), self._schema)

    def sqrt(self: Col[float, Of]) -> Col[float, Of]:
        return Col(operations.real("sqrt", self._node), self._schema)

    def sigmoid(self: Col[float, Of]) -> Col[float, Of]:
        """1 / (1 + exp(-value))."""
        return Col(operations.sigmoid(self._node), self._schema)

    def to_int(self: Col[float, Of] | Col[str, Of]) -> Col[int, Of]:
        """A number rounded toward zero, a boolean as 0 or 1, or a text such as "-12". Other text gives null."""
        if self._node.kind == "str":
            return Col(Expression("parse_int", "int", operations.text("strip", "str", self._node)), self._schema)
        node = operations.number(self._node)
        return Col(node if node.kind == "int" else Expression("to_int", "int", node), self._schema)

    def to_float(self: Col[float, Of] | Col[str, Of]) -> Col[float, Of]:
        """A number, or a text such as "1.5e3". Other text gives null."""
        if self._node.kind == "str":
            return Col(Expression("parse_float", "float", operations.text("strip", "str", self._node)), self._schema)
        return Col(operations.widen(operations.number(self._node), "float"), self._schema)

    # Text. Arguments are plain text, never patterns.

    def lower(self: Col[str, Of]) -> Col[str, Of]:
        return Col(operations.text("lower", "str", self._node), self._schema)

    def upper(self: Col[str, Of]) -> Col[str, Of]:
        return Col(operations.text("upper", "str", self._node), self._schema)

    def strip(self: Col[str, Of]) -> Col[str, Of]:
        """Without spaces, tabs and line ends on either side."""
        return Col(operations.text("strip", "str", self._node), self._schema)

    def length(self: Col[str, Of]) -> Col[int, Of]:
        """The number of code points."""
        return Col(operations.text("length", "int", self._node), self._schema)

    def starts_with(self: Col[str, Of], text: str) -> Col[bool, Of]:
        return Col(operations.text("starts_with", "bool", self._node, _text(text)), self._schema)

    def ends_with(self: Col[str, Of], text: str) -> Col[bool, Of]:
        return Col(operations.text("ends_with", "bool", self._node, _text(text)), self._schema)

    def contains(self: Col[str, Of], text: str) -> Col[bool, Of]:
        return Col(operations.text("contains", "bool", self._node, _text(text)), self._schema)

    def slice(self: Col[str, Of], start: int, length: int) -> Col[str, Of]:
        """Up to `length` code points, from position `start`. The first position is 0."""
        return Col(operations.text("slice", "str", self._node, _position(start), _position(length)), self._schema)

    def replace(self: Col[str, Of], old: str, new: str) -> Col[str, Of]:
        return Col(operations.text("replace", "str", self._node, _separator(old), _text(new)), self._schema)

    def part(self: Col[str, Of], separator: str, index: int) -> Col[str, Of]:
        """`text.split(separator)[index]`, or null if there are too few parts."""
        return Col(operations.text("part", "str", self._node, _separator(separator), _position(index)), self._schema)

    def split(self: Col[str, Of], separator: str) -> Pieces[Of]:
        """The pieces that are not empty, for `set_to_each`."""
        return Pieces(operations.text("split", "str", self._node, _separator(separator)), self._schema)

    # Dates

    def year(self: Col[date, Of]) -> Col[int, Of]:
        return Col(Expression("year", "int", operations.days(self._node)), self._schema)

    def month(self: Col[date, Of]) -> Col[int, Of]:
        return Col(Expression("month", "int", operations.days(self._node)), self._schema)

    def day(self: Col[date, Of]) -> Col[int, Of]:
        return Col(Expression("day", "int", operations.days(self._node)), self._schema)

    def weekday(self: Col[date, Of]) -> Col[int, Of]:
        """Monday is 0 and Sunday is 6."""
        days: Col[int, Of] = Col(operations.days(self._node), self._schema)
        return (days + 3) % 7

    def hour(self: Col[datetime, Of]) -> Col[int, Of]:
        return Col(operations.clock(self._node, 3600, 24), self._schema)

    def minute(self: Col[datetime, Of]) -> Col[int, Of]:
        return Col(operations.clock(self._node, 60, 60), self._schema)

    def second(self: Col[datetime, Of]) -> Col[int, Of]:
        return Col(operations.clock(self._node, 1, 60), self._schema)

    def to_date(self: Col[date, Of]) -> Col[date, Of]:
        return Col(Expression("relabel", "date", operations.days(self._node)), self._schema)

    def days_since(self: Col[date, Of], start: date | Col[date, Of]) -> Col[int, Of]:
        """Calendar days from `start` to this one. Times of day do not count."""
        node = operations.arithmetic("subtract", operations.days(self._node), operations.days(self._operand(start)))
        return Col(node, common_schema((self, start)))

    def seconds_since(self: Col[date, Of], start: date | Col[date, Of]) -> Col[float, Of]:
        ends = [Expression("relabel", "int", operations.widen(self._operand(end), "datetime")) for end in (self, start)]
        microseconds: Col[int, Of] = Col(operations.arithmetic("subtract", *ends), common_schema((self, start)))
        return microseconds / 10**6

    # Aggregates, for `per_user` and `per_key`

    def count(self) -> Aggregate[int, Of]:
        """How many of a group's values are not null."""
        return Aggregate("count", self._node, "int", self._schema)

    def count_distinct(self) -> Aggregate[int, Of]:
        return Aggregate("count_distinct", self._node, "int", self._schema)

    def min(self) -> Aggregate[T, Of]:
        return Aggregate("min", self._node, self._node.kind, self._schema)

    def max(self) -> Aggregate[T, Of]:
        return Aggregate("max", self._node, self._node.kind, self._schema)

    def sum(self: Col[bool, Of]) -> Aggregate[int, Of]:
        """How many of a group's rows meet this condition. A column of numbers must be clipped first."""
        return self._condition_to("sum").sum()

    def mean(self: Col[bool, Of]) -> Aggregate[float, Of]:
        return self._condition_to("mean").mean()

    def _condition_to(self, aggregate: str) -> Clipped[int, str, Of]:
        if operations.number(self._node) is self._node:
            raise TypeError(f"{self} needs public bounds. Write .clip(low, high).{aggregate}()")
        return cast("Clipped[int, str, Of]", self._as_bounded())

    # Filling the columns of another schema

    @overload
    def set_to(self: Col[Value, Of], value: Col[Value, Source]) -> Assignment[Of, Source]: ...
    @overload
    def set_to(self: Col[Value, Of], value: Aggregate[Value, Source]) -> Summary[Of, Source]: ...
    @overload
    def set_to(self: Col[Value, Of], value: Value) -> Assignment[Of, object]: ...
    def set_to(self, value: object) -> Any:
        """Say what fills this column of a new schema: `Body.bmi.set_to(Person.kilos / Person.metres**2)`."""
        if isinstance(value, Aggregate):
            return Summary(*self._target(value._kind), value)
        node = self._operand(value)
        target = self._target(node.kind)
        return Assignment(*target, operations.widen(node, self._node.kind), common_schema((value,)))

    @overload
    def set_to_each(self: Col[str, Of], values: Pieces[Source]) -> Expansion[Of, Source]: ...
    @overload
    def set_to_each(self: Col[Value, Of], values: Sequence[Col[Value, Source]]) -> Expansion[Of, Source]: ...
    def set_to_each(self, values: Pieces[Any] | Sequence[Col[object, Any]]) -> Any:
        """For `flat_map`: one new row for each piece of a text, or for each of several columns that is not null."""
        if isinstance(values, Pieces):
            return Expansion(*self._target("str"), values._node, values._schema)
        if not values:
            raise ValueError("set_to_each needs at least one column")
        kind = self._node.kind
        items = Expression("list", kind, *(operations.widen(self._operand(value), kind) for value in values))
        return Expansion(*self._target(kind), items, common_schema(values))

    def _target(self, given: Kind) -> tuple[str, Kind, type]:
        if self._node.op != "column":
            raise TypeError("Only a column of a schema can be set, not an expression")
        if common_kind(given, self._node.kind) != self._node.kind:
            raise TypeError(f"{self} holds {self._node.kind}, so it cannot be set to {given}")
        return self._node.settings[0], self._node.kind, self._schema


class Clipped(Col[T, Of], HasBound, Generic[T, Bound, Of]):
    """A column whose values lie between two public numbers. `Bound` is at least the larger magnitude of the two.

    Arithmetic with constants, conditions and other such columns gives another. Why its bound holds: the triangle
    inequality and |ab| = |a||b| give the signatures, `ranges` finds ends within those, and a sum clips to them.
    """

    def __init__(self, node: Expression, schema: type, magnitude: Fraction) -> None:
        super().__init__(node, schema)
        self._magnitude = magnitude

    if TYPE_CHECKING:  # at run time `Col` does the work, and keeps the tighter bound that the two ends give
        # With any other column, an operator falls to that column's reflected one. A constant has overloads of its own,
        # since a formula reads a public value as 0 where a bounded one may stand.

        @overload  # type: ignore[override]
        def __add__(self: Clipped[int, str, Of], other: Clipped[int, str, Of]) -> Clipped[int, Bounded[_Added], Of]: ...
        @overload
        def __add__(
            self: Clipped[float, str, Of], other: Clipped[float, str, Of]
        ) -> Clipped[float, Bounded[_Added], Of]: ...
        @overload
        def __add__(self: Clipped[int, str, Of], other: int | Col[bool, Of]) -> Clipped[int, Bounded[_Added], Of]: ...
        @overload
        def __add__(
            self: Clipped[float, str, Of], other: Amount | Col[bool, Of]
        ) -> Clipped[float, Bounded[_Added], Of]: ...
        @primitive
        def __add__(self, other: Any) -> Any: ...

        @overload  # type: ignore[override]
        def __radd__(  # type: ignore[misc]
            self: Clipped[int, str, Of], other: int | Col[bool, Of]
        ) -> Clipped[int, Bounded[_Added], Of]: ...
        @overload
        def __radd__(  # type: ignore[misc]
            self: Clipped[float, str, Of], other: Amount | Col[bool, Of]
        ) -> Clipped[float, Bounded[_Added], Of]: ...
        @primitive
        def __radd__(self, other: Any) -> Any: ...

        @overload  # type: ignore[override]
        def __mul__(
            self: Clipped[int, str, Of], other: Clipped[int, str, Of]
        ) -> Clipped[int, Bounded[_Multiplied], Of]: ...
        @overload
        def __mul__(
            self: Clipped[float, str, Of], other: Clipped[float, str, Of]
        ) -> Clipped[float, Bounded[_Multiplied], Of]: ...
        @overload
        def __mul__(
            self: Clipped[int, str, Of], other: int | Col[bool, Of]
        ) -> Clipped[int, Bounded[_Multiplied], Of]: ...
        @overload
        def __mul__(
            self: Clipped[float, str, Of], other: Amount | Col[bool, Of]
        ) -> Clipped[float, Bounded[_Multiplied], Of]: ...
        @primitive
        def __mul__(self, other: Any) -> Any: ...

        @overload  # type: ignore[override]
        def __rmul__(  # type: ignore[misc]
            self: Clipped[int, str, Of], other: int | Col[bool, Of]
        ) -> Clipped[int, Bounded[_Multiplied], Of]: ...
        @overload
        def __rmul__(  # type: ignore[misc]
            self: Clipped[float, str, Of], other: Amount | Col[bool, Of]
        ) -> Clipped[float, Bounded[_Multiplied], Of]: ...
        @primitive
        def __rmul__(self, other: Any) -> Any: ...

        __sub__ = __add__  # type: ignore[assignment]
        __rsub__ = __radd__  # type: ignore[assignment]

        @overload
        def __truediv__(self: Clipped[float, str, Of], other: Amount) -> Clipped[float, str, Of]: ...
        @overload
        def __truediv__(self: Col[float, Of], other: Col[float, Of]) -> Col[float, Of]: ...
        def __truediv__(self, other: Any) -> Any: ...

        @primitive
        def __neg__(self: Clipped[Num, str, Of]) -> Clipped[Num, Bounded[_Same], Of]: ...
        @primitive
        def __abs__(self: Clipped[Num, str, Of]) -> Clipped[Num, Bounded[_Same], Of]: ...
        def __pow__(self: Clipped[Num, str, Of], exponent: int) -> Clipped[Num, str, Of]: ...

        @overload  # type: ignore[override]
        def fill_null(self: Clipped[int, str, Of], value: int | Clipped[int, str, Of]) -> Clipped[int, str, Of]: ...
        @overload
        def fill_null(
            self: Clipped[float, str, Of], value: Amount | Clipped[float, str, Of]
        ) -> Clipped[float, str, Of]: ...
        @overload
        def fill_null(self: Col[int, Of], value: Col[int, Of]) -> Col[int, Of]: ...
        @overload
        def fill_null(self: Col[float, Of], value: Col[float, Of]) -> Col[float, Of]: ...
        def fill_null(self, value: Any) -> Any: ...

    @cached_property
    def _limited(self) -> Expression:
        """The values under a clip to their ends. Arithmetic has none of its own, so a chain of it stays shallow."""
        return self._node

    @property
    def low(self) -> T:
        return cast("T", self._limited.settings[0])

    @property
    def high(self) -> T:
        return cast("T", self._limited.settings[1])

    def sum(self) -> Aggregate[T, Of]:  # type: ignore[override]
        """The total of a group, for `per_user` and `per_key`. It is exact, so the order of rows has no effect."""
        cells, grid = self._cells()
        return Aggregate("sum", cells, self._node.kind, self._schema, grid)

    def mean(self) -> Aggregate[float, Of]:
        cells, grid = self._cells()
        return Aggregate("mean", cells, "float", self._schema, grid)

    def _cells(self) -> tuple[Expression, Fraction | None]:
        return cells_of(self._limited, self._magnitude)


def _ranged(node: Expression, schema: type, known: Range) -> Clipped[Any, Any, Any]:
    low, high, magnitude = known.of_kind(node.kind)
    column: Clipped[Any, Any, Any] = Clipped(node, schema, magnitude)
    column._limited = Expression("clip", node.kind, node, settings=(low, high))
    column._bound = Limit(magnitude)
    return column


def _range_of(value: object) -> Range | None:
    if isinstance(value, Clipped):
        return Range(value.low, value.high, value._magnitude)
    if isinstance(value, Col):
        return _ZERO_OR_ONE if value.kind == "bool" else None
    return ranges.of_constant(value)


@overload
def constant(value: bool) -> Col[bool, object]: ...  # type: ignore[overload-overlap]
@overload
def constant(value: int) -> Clipped[int, str, object]: ...
@overload
def constant(value: Amount) -> Clipped[float, str, object]: ...
@overload
def constant(value: Value) -> Col[Value, object]: ...
def constant(value: object) -> Any:
    """A column with the same public value in every row. It fits any schema."""
    node = operations.literal(value)
    known = ranges.of_constant(value) if node.kind in ("int", "float") else None
    return Col(node, object) if known is None else _ranged(node, object, known)


def common_schema(values: Iterable[object]) -> type:
    """The one schema that has all the columns among `values`. Constants belong to `object`, and so to any schema."""
    found: type = object
    for value in values:
        if not isinstance(value, Col) or issubclass(found, value._schema):
            continue
        if not issubclass(value._schema, found):
            raise TypeError(f"One expression cannot mix columns of {found.__name__} and {value._schema.__name__}")
        found = value._schema
    return found


def _text(value: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"This takes text, not {type(value).__name__}")
    return value


def _separator(value: str) -> str:
    if not _text(value):
        raise ValueError("The text to look for cannot be empty")
    return value


def _position(value: int) -> int:
    return whole(value, "A position or length", least=0, most=2**30 - 1)
