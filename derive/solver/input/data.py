"""Match the user's data to a problem's symbols, and take lengths and sizes from them."""

import re
from fractions import Fraction
from pathlib import Path
from typing import Any

from derive.errors import DeriveError, did_you_mean
from derive.kernel.concrete.columns import Column
from derive.kernel.concrete.instance import Data
from derive.kernel.concrete.matrices import matrix, rows_of
from derive.kernel.concrete.numbers import Value, exactly, power
from derive.meaning.context import SCALAR, Context
from derive.meaning.names import without_index
from derive.meaning.shapes import Shapes, involves_matrices
from derive.notation.latex import latex
from derive.notation.tree import Node, rational, summands, sym
from derive.solver.input.cells import Ratio, is_number, ratio
from derive.solver.input.keys import Keys
from derive.solver.input.table import Wanted, match_names, plain_name, read_columns

_LONGEST_WITHOUT_DATA = 2_000


def read_data(
    keys: Keys, parameters: list[Node], trees: list[Node], context: Context
) -> Data | None:
    if "data" not in keys.values:
        return None
    matcher = _Matcher(keys, parameters, context)
    matcher.read()
    return matcher.sized(trees) if matcher.values else None


def data_key(symbol: Node) -> str:
    return re.sub(r"\\mathrm\{(\w+)\}", r"\1", latex(sym(without_index(symbol.text))))


class _Matcher:
    def __init__(self, keys: Keys, parameters: list[Node], context: Context) -> None:
        self.keys, self.context = keys, context
        self.symbols = {symbol.text: symbol for symbol in parameters}
        self.spellings = {s.text: [data_key(s), latex(s)] for s in parameters}
        self.values: dict[str, Value] = {}
        self.origins: dict[str, str] = {}
        self.sizes = {
            size for shape in context.shapes.values() for size in shape if not size.isdigit()
        }
        self.sizes |= {name for over in context.ranges.values() for name in over.names}

    def fail(self, cause: str, name: str = "") -> DeriveError:
        return self.keys.error("data", cause, name and f"{name} =")

    def _is_family(self, name: str) -> bool:
        return "#" in name or name in self.context.random

    def _is_listed(self, name: str) -> bool:
        return self._is_family(name) or self.context.shapes.get(name, SCALAR)[0] != "1"

    def read(self) -> None:
        table, titles = self.keys.data_table, {}
        for key, value in self.keys.data_entries.items():
            items = value if isinstance(value, list | tuple) else [value]
            if table is not None and any(isinstance(i, str) and not is_number(i) for i in items):
                titles[self._symbol_for(key, True)] = list(items)
            else:
                self._read_entry(key, value)
        if table is not None:
            self._read_table(table, titles)

    def _read_table(self, table: Any, titles: dict[str, list[Any]]) -> None:
        """`titles` has the columns named for a symbol. A number among them is a constant."""
        rest = {n: own for n, own in self.spellings.items() if n not in {*self.values, *titles}}
        listed = {name: own for name, own in rest.items() if self._is_listed(name)}
        if not listed and not titles:
            for name, column in self._columns(table, rest, needs_all=False).items():
                self._store(name, column if len(column) > 1 else column[0])
            return
        if key := next((own[0] for n, own in listed.items() if self._depth_of(n) == 2), None):
            raise self.fail(f"{key} has several columns; name them, as in {key}=[1,'age','height']")
        named = {f"'{t}'": [str(t)] for own in titles.values() for t in own if not is_number(t)}
        columns = self._columns(table, listed | named)
        length = len(next(iter(columns.values())))
        for name in listed:
            self._store(name, columns[name])
        for name, own in titles.items():
            parts = [columns.get(f"'{t}'") or Column.of([ratio(str(t))] * length) for t in own]
            has_rows = len(parts) > 1 or self._depth_of(name) == 2
            self._store(name, _side_by_side(parts) if has_rows else parts[0])

    def _columns(self, table: Any, wanted: Wanted, needs_all: bool = True) -> dict[str, Column]:
        if isinstance(table, Path):
            return read_columns(table, wanted, needs_all)
        header = list(table.columns)
        positions = match_names(list(map(str, header)), wanted, "data", needs_all)
        return {n: self._numbers(table[header[k]], str(header[k])) for n, k in positions.items()}

    def _named(self, key: str) -> list[str]:
        """The symbols that a key is spelled like; failing that, in another case."""
        written = plain_name(key)
        plain = {name: list(map(plain_name, own)) for name, own in self.spellings.items()}
        return [name for name, own in plain.items() if written in own] or [
            name for name, own in plain.items() if written.lower() in map(str.lower, own)
        ]

    def _symbol_for(self, key: str, is_listed: bool) -> str:
        named = self._named(key)
        if not named:
            choices = [own[0] for own in self.spellings.values()]
            hint = (
                did_you_mean(key, choices)
                or f" It takes data for: {', '.join(choices) or 'nothing'}."
            )
            raise self.fail(f"the problem has no known quantity {key}.{hint}", key)
        name = min(named, key=lambda name: self._is_listed(name) != is_listed)
        if name in self.values:
            raise self.fail(f"{key} is given twice", key)
        return name

    def _read_entry(self, key: str, value: Any) -> None:
        numbers = self._numbers(value, key)
        root = plain_name(key).removesuffix("^2")
        squared = self._named(root) if root != plain_name(key) else []
        if squared and not _depth(numbers) and numbers >= 0:
            self.values[squared[0]] = power(numbers, Fraction(1, 2))
        elif key in self.sizes and not self._named(key):
            self._store_size(key, numbers)
        else:
            self._store(self._symbol_for(key, _depth(numbers) > 0), numbers)

    def _numbers(self, value: Any, key: str, depth: int = 0) -> Any:
        """A number, a column of them, or a list of columns."""
        value = value.to_numpy() if hasattr(value, "to_numpy") else value
        value = value.tolist() if hasattr(value, "tolist") else value
        if not isinstance(value, list | tuple | range) or depth > 1:
            return exactly(Fraction(*self._ratio(value, key)))
        if not value:
            raise self.fail(f"{key} is empty", key)
        if any(isinstance(item, list | tuple) or getattr(item, "ndim", 0) for item in value):
            return [
                self._numbers(row, f"row {k} of {key}", depth + 1) for k, row in enumerate(value, 1)
            ]
        return Column.of([self._ratio(item, key, k) for k, item in enumerate(value, 1)])

    def _ratio(self, value: Any, key: str, position: int = 0) -> Ratio:
        try:
            return ratio(str(int(value) if isinstance(value, bool) else value))
        except ValueError:
            place = f"entry {position} of {key}" if position else key
            raise self.fail(
                f"{place} is {value!r}, which is not a number", key.split()[-1]
            ) from None

    def _store_size(self, name: str, number: Any) -> None:
        if not isinstance(number, int) or number < 1:
            raise self.fail(f"{name} counts terms, so it must be a positive whole number", name)
        self.values[name] = number

    def _depth_of(self, name: str) -> int:
        """How deep the lists of a symbol's values go."""
        shape = self.context.shapes.get(name, SCALAR)
        return (shape != SCALAR) + ("1" not in shape) + self._is_family(name)

    def _store(self, name: str, numbers: Any) -> None:
        key, shape = data_key(self.symbols[name]), self.context.shapes.get(name, SCALAR)
        depth = self._depth_of(name)
        if name.count("#") > 1 or depth > 2:
            cause = f"we take no data for {key}, which has too many indices; write it as a matrix"
            raise self.fail(cause, key)
        if depth == 1 and _depth(numbers) == 2 and {len(row) for row in numbers} == {1}:
            numbers = Column.of([Fraction(row[0]).as_integer_ratio() for row in numbers])
        if _depth(numbers) != depth:
            raise self.fail(
                f"{key} must be {('one number', 'a list of numbers', 'a list of rows')[depth]}", key
            )
        if depth == 2 and len({len(row) for row in numbers}) > 1:
            lengths = ", ".join(str(len(row)) for row in numbers[:10])
            raise self.fail(f"the rows of {key} have different lengths: {lengths}", key)
        if name in self.sizes:
            self._store_size(name, numbers)
        elif shape == SCALAR:
            self.values[name] = numbers
        elif depth == 1:
            self.values[name] = _vector(numbers)
        elif self._is_family(name):
            self.values[name] = list(map(_vector, numbers))
        else:
            self.values[name] = matrix([[row[k] for k in range(len(row))] for row in numbers])

    def _agree(self, size: str, value: int, origin: str) -> None:
        known = int(size) if size.isdigit() else self.values.setdefault(size, value)
        if known != value:
            earlier = self.origins.get(
                size, f"the problem has {known}" if size.isdigit() else f"{size} = {known}"
            )
            raise self.fail(f"the data are ragged: {earlier}, but {origin}")
        self.origins.setdefault(size, origin)

    def sized(self, trees: list[Node]) -> Data:
        given = dict(self.values)
        first_index = {}
        for name, value in given.items():
            if isinstance(value, Column | list):
                origin = f"{data_key(self.symbols[name])} has {len(value)} values"
                if name in self.context.random:
                    self._agree("outcomes", len(value), origin)
                else:
                    first_index[name] = self._place_family(name, len(value), origin, trees)
        if involves_matrices(trees, self.context.shapes):
            shapes = Shapes(self.context.shapes)
            for tree in trees:
                shapes.explicit(tree)
            for name in filter(given.__contains__, shapes.assigned):
                rows = rows_of(given[name][0] if isinstance(given[name], list) else given[name])
                origin = f"{data_key(self.symbols[name])} is {len(rows)} × {len(rows[0])}"
                for size, count in zip(
                    shapes.of_name(name), (len(rows), len(rows[0])), strict=True
                ):
                    self._agree(size, count, origin)
        for name in sorted(self.sizes & set(given) - set(self.origins)):
            if given[name] > _LONGEST_WITHOUT_DATA:
                cause = f"passes the limit of {_LONGEST_WITHOUT_DATA:,} terms that have no data"
                raise self.fail(f"{name} {cause}", name)
        outcomes = self.values.pop("outcomes", 0)
        return Data(self.values, first_index, outcomes)

    def _place_family(self, name: str, length: int, origin: str, trees: list[Node]) -> int:
        """The index of the first value. The values must fill the range that the sums use."""
        members = [node.args[0] for tree in trees for node in tree.walk() if node.text == name]
        index = next(
            (n for member in members for n in member.names if n in self.context.ranges), None
        )
        over = self.context.ranges.get(index or "")
        low = rational(over.args[0]) if over and over.kind == "list" else None
        if over is None or low is None:
            raise self.fail(f"we cannot tell which indices these belong to: {origin}")
        offsets = [_offset(member) for member in members if index in member.names]
        first = min(1, int(low) + min(offsets))
        count = next((term.text for term in summands(over.args[1]) if term.kind == "sym"), "0")
        last = first + length - 1 - max(offsets)
        if count == "0":
            self._agree(str(_offset(over.args[1])), last, origin)
        else:
            self._agree(count, last - _offset(over.args[1]), origin)
        if last < low:
            raise self.fail(f"{origin}, which is too few for the sum")
        return first


def _offset(index: Node) -> int:
    return int(sum(rational(term) or 0 for term in summands(index)))


def _depth(numbers: Any) -> int:
    """0 for a number, 1 for a column, 2 for rows, and 3 for anything else."""
    if isinstance(numbers, list):
        return 2 if all(isinstance(row, Column) for row in numbers) else 3
    return int(isinstance(numbers, Column))


def _vector(column: Column) -> Value:
    return matrix([[column[k]] for k in range(len(column))])


def _side_by_side(columns: list[Column]) -> list[Column]:
    return [
        Column.of([Fraction(column[k]).as_integer_ratio() for column in columns])
        for k in range(len(columns[0]))
    ]
