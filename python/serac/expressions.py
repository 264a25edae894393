"""Filters built from values, which are quoted as they must be. The names are PyIceberg's.

`(EqualTo("country", name) & GreaterThan("amount", 100))` goes wherever a filter's text does.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from serac._arguments import Identifier, Literal, column_text, literal_text

__all__ = [
    "AlwaysFalse", "AlwaysTrue", "And", "EqualTo", "Expression", "GreaterThan",
    "GreaterThanOrEqual", "In", "IsNaN", "IsNull", "LessThan", "LessThanOrEqual", "Not",
    "NotEqualTo", "NotIn", "NotNaN", "NotNull", "NotStartsWith", "Or", "StartsWith",
]  # fmt: skip


@dataclass(frozen=True)
class Expression:
    text: str
    # The word that joins its outermost parts. Long chains then need no nesting.
    _joiner: str = ""

    def __str__(self) -> str:
        return self.text

    def __and__(self, other: "Filter") -> "Expression":
        return And(self, other)

    def __or__(self, other: "Filter") -> "Expression":
        return Or(self, other)

    def __invert__(self) -> "Expression":
        return Not(self)

    def __bool__(self) -> bool:
        raise TypeError("combine filters with &, | and ~, not with and, or and not")


type Filter = str | Expression


def _text(condition: Filter) -> str:
    if not isinstance(condition, str | Expression):
        kind = f"{type(condition).__module__}.{type(condition).__name__}"
        raise TypeError(f"a filter is text or comes from serac.expressions, not {kind}")
    return str(condition)


def _join(word: str, conditions: tuple[Filter, ...]) -> Expression:
    parts = (
        one.text if isinstance(one, Expression) and one._joiner == word else f"({_text(one)})"
        for one in conditions
    )
    return Expression(f" {word} ".join(parts), word)


def _compare(column: Identifier, operator: str, value: Literal) -> Expression:
    return Expression(f"{column_text(column)} {operator} {literal_text(value)}")


def AlwaysTrue() -> Expression:
    return Expression("true")


def AlwaysFalse() -> Expression:
    return Expression("false")


def And(first: Filter, *others: Filter) -> Expression:
    return _join("AND", (first, *others))


def Or(first: Filter, *others: Filter) -> Expression:
    return _join("OR", (first, *others))


def Not(condition: Filter) -> Expression:
    return Expression(f"NOT ({_text(condition)})")


def EqualTo(column: Identifier, value: Literal) -> Expression:
    return _compare(column, "=", value)


def NotEqualTo(column: Identifier, value: Literal) -> Expression:
    return _compare(column, "!=", value)


def LessThan(column: Identifier, value: Literal) -> Expression:
    return _compare(column, "<", value)


def LessThanOrEqual(column: Identifier, value: Literal) -> Expression:
    return _compare(column, "<=", value)


def GreaterThan(column: Identifier, value: Literal) -> Expression:
    return _compare(column, ">", value)


def GreaterThanOrEqual(column: Identifier, value: Literal) -> Expression:
    return _compare(column, ">=", value)


def In(column: Identifier, values: Iterable[Literal]) -> Expression:
    if isinstance(values, str | bytes):
        raise TypeError("In() takes a collection of values, not one string")
    listed = ", ".join(map(literal_text, values))
    return Expression(f"{column_text(column)} IN ({listed})") if listed else AlwaysFalse()


def NotIn(column: Identifier, values: Iterable[Literal]) -> Expression:
    return Not(In(column, values))


def IsNull(column: Identifier) -> Expression:
    return Expression(f"{column_text(column)} IS NULL")


def NotNull(column: Identifier) -> Expression:
    return Not(IsNull(column))


def IsNaN(column: Identifier) -> Expression:
    return Expression(f"{column_text(column)} IS NAN")


def NotNaN(column: Identifier) -> Expression:
    return Expression(f"{column_text(column)} IS NOT NAN")


def StartsWith(column: Identifier, prefix: str) -> Expression:
    escaped = prefix.replace("\\", "\\\\").replace("%", "\\%").replace("_", "\\_")
    return Expression(f"{column_text(column)} LIKE {literal_text(escaped + '%')} ESCAPE '\\'")


def NotStartsWith(column: Identifier, prefix: str) -> Expression:
    return Not(StartsWith(column, prefix))
