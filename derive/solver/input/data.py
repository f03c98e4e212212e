"""Match the user's data to a problem's symbols, and take lengths and sizes from them."""

from collections.abc import Mapping
from fractions import Fraction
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
from derive.solver.input.keys import Keys
from derive.solver.input.table import Ratio, match_names, plain_name, ratio, read_columns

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
    return latex(sym(without_index(symbol.text)))


class _Matcher:
    def __init__(self, keys: Keys, parameters: list[Node], context: Context) -> None:
        self.keys, self.context = keys, context
        self.symbols = {symbol.text: symbol for symbol in parameters}
        self.values: dict[str, Value] = {}
        self.origins: dict[str, str] = {}
        self.sizes = {
            size for shape in context.shapes.values() for size in shape if not size.isdigit()
        }
        self.sizes |= {name for over in context.ranges.values() for name in over.names}

    def fail(self, cause: str, name: str = "") -> DeriveError:
        return self.keys.error("data", cause, name and f"{name} =")

    def _is_listed(self, name: str) -> bool:
        return (
            "#" in name
            or name in self.context.random
            or self.context.shapes.get(name, SCALAR)[0] != "1"
        )

    def _spellings(self, symbol: Node) -> list[str]:
        return [plain_name(data_key(symbol)), plain_name(latex(symbol))]

    def read(self) -> None:
        source, path = self.keys.values["data"], self.keys.data_path
        spellings = {name: self._spellings(symbol) for name, symbol in self.symbols.items()}
        listed = {name: own for name, own in spellings.items() if self._is_listed(name)}
        if path is not None:
            for name, column in read_columns(path, listed or spellings).items():
                self._store(name, column if listed or len(column) > 1 else column[0])
        elif isinstance(source, Mapping):
            for key, value in source.items():
                self._read_entry(key, value, spellings)
            return
        elif hasattr(source, "columns"):
            header = list(source.columns)
            for name, position in match_names(list(map(str, header)), listed, "data").items():
                self._store(name, self._numbers(source[header[position]], str(header[position])))
        else:
            raise self.fail("expected a table of values, or the name of a CSV file")
        if missing := [data_key(self.symbols[name]) for name in listed if name not in self.values]:
            raise DeriveError(f"{path or 'data'}: there is no column for {', '.join(missing)}")

    def _read_entry(self, key: str, value: Any, spellings: dict[str, list[str]]) -> None:
        numbers, written = self._numbers(value, key), plain_name(key)
        named = [name for name, own in spellings.items() if written in own]
        named = named or [
            n for n, own in spellings.items() if written.lower() in map(str.lower, own)
        ]
        named.sort(key=lambda name: self._is_listed(name) != (_depth(numbers) > 0))
        squared = [name for name, own in spellings.items() if written == own[0] + "^2"]
        if named and named[0] in self.values:
            raise self.fail(f"{key} is given twice", key)
        if named:
            self._store(named[0], numbers)
        elif squared and not _depth(numbers) and numbers >= 0:
            self.values[squared[0]] = power(numbers, Fraction(1, 2))
        elif key in self.sizes:
            self._store_size(key, numbers)
        else:
            choices = [data_key(symbol) for symbol in self.symbols.values()]
            hint = (
                did_you_mean(key, choices)
                or f" It takes data for: {', '.join(choices) or 'nothing'}."
            )
            raise self.fail(f"the problem has no known quantity {key}.{hint}", key)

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

    def _store(self, name: str, numbers: Any) -> None:
        key, shape = data_key(self.symbols[name]), self.context.shapes.get(name, SCALAR)
        is_family = "#" in name or name in self.context.random
        depth = (shape != SCALAR) + ("1" not in shape) + is_family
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
        elif is_family:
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
