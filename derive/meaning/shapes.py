"""Check that matrices fit together, and make every matrix operation explicit."""

from collections.abc import Mapping

from derive.errors import DeriveError
from derive.meaning.context import MATRIX, SCALAR, Shape
from derive.meaning.names import IDENTITY, ONES
from derive.notation.latex import latex
from derive.notation.tree import (
    BINDERS,
    MOMENTS,
    ZERO,
    Node,
    fn,
    mul,
    rational,
    sub,
    transpose,
)

_MATRIX_VALUED = (
    r"\mathrm{diag}",
    r"\mathrm{vec}",
    r"\begin{pmatrix}",
    r"# \otimes",
    r"\left[",
    r"\nabla",
)
Shaped = tuple[Node, Shape]


class ShapeError(DeriveError):
    """Shapes that do not fit. It is `certain` if no guess about a shape played a part."""

    def __init__(self, message: str, node: Node, certain: bool = False) -> None:
        super().__init__(message)
        self.node = node
        self.certain = certain


class Shapes:
    """Works out dimensions over a group of trees, by unification."""

    def __init__(
        self, declared: Mapping[str, Shape], sizes: Mapping[str, str] | None = None
    ) -> None:
        self.declared = declared
        self.assigned: dict[str, Shape] = {}
        self.same_as = dict(sizes or {})
        self.unknowns = 0
        self.ones: list[str] = []
        # Keyed by identity, since two identity matrices that look alike may differ in size.
        self.done: dict[int, tuple[Node, Shaped]] = {}
        self.earlier: Mapping[int, tuple[Node, Shaped]] = {}

    def copy(self) -> "Shapes":
        other = Shapes(self.declared)
        other.assigned, other.same_as = dict(self.assigned), dict(self.same_as)
        other.unknowns, other.earlier = self.unknowns, self.done
        return other

    def dimension(self, name: str) -> str:
        while name in self.same_as:
            name = self.same_as[name]
        return name

    def settled(self, shape: Shape) -> Shape:
        return self.dimension(shape[0]), self.dimension(shape[1])

    def of_name(self, name: str) -> Shape:
        return self.settled(self.assigned.get(name, SCALAR))

    def align_ones(self) -> None:
        """A vector of ones whose length nothing settles is as long as the others."""
        lengths = sorted(map(self.dimension, self.ones), key=lambda length: length[0] == "?")
        for length in lengths[1:]:
            if self.dimension(length)[0] == "?":
                self._unify(lengths[0], length)

    def make_square(self, name: str) -> None:
        self._unify(*self.of_name(name))

    def explicit(self, tree: Node) -> Shaped:
        """The tree with inverses, determinants, identities and scalar groups spelled out."""
        if id(tree) in self.earlier:
            return self.earlier[id(tree)][1]
        result = self._explicit(tree)
        self.done[id(tree)] = (tree, result)
        return result

    def _explicit(self, tree: Node) -> Shaped:
        kind = tree.kind
        if kind in ("sym", "idx", "call"):
            return self._leaf(tree)
        if not tree.args:
            return tree, SCALAR
        if kind == "mul":
            return self._product(tree)
        parts = [self.explicit(arg) for arg in tree.args]
        node = tree.with_args(part for part, _ in parts)
        shapes = [self.settled(shape) for _, shape in parts]
        if kind in BINDERS and any(
            self.explicit(end)[1] != SCALAR
            for end in tree.args[1].args
            if tree.args[1].kind == "list"
        ):
            raise ShapeError("a letter is both a limit and a matrix", tree)
        if kind in ("add", "rel"):
            return self._alike(node, shapes)
        if kind == "matrix":
            blocks = [[self.explicit(entry)[1] for entry in row.args] for row in tree.args]
            if all(shape == SCALAR for row in blocks for shape in row):
                return node, (str(len(blocks)), str(len(blocks[0])))
            for axis, lines in enumerate((blocks, zip(*blocks))):
                for line in lines:
                    sizes = [shape[axis] for shape in line if shape != SCALAR]
                    for size in sizes[1:]:
                        self._unify(sizes[0], size)
            height = blocks[0][0][0] if len(blocks) == 1 else "?"
            return node, self._fresh((height, blocks[0][0][1] if len(blocks[0]) == 1 else "?"))
        if all(shape == SCALAR for shape in shapes):
            is_idle = kind in ("transpose", "trace", "det") and not node.has("matrix")
            return node.args[0] if is_idle else fn(
                "abs", node.args[0]
            ) if node.text == "norm" else node, SCALAR
        return self._operation(node, shapes)

    def _fresh(self, shape: Shape) -> Shape:
        def named(dimension: str) -> str:
            self.unknowns += 1
            return f"?{self.unknowns}" if dimension in ("?", "?=") else dimension

        rows = named(shape[0])
        return rows, rows if shape[1] == "?=" else named(shape[1])

    def _leaf(self, node: Node) -> Shaped:
        name = node.text
        if node.kind == "sym" and (
            name not in self.declared or (name != "I" and self.declared[name] != SCALAR)
        ):
            if match := IDENTITY.fullmatch(name):
                size = self._fresh((match[1] if match[1] and match[1].isalnum() else "?", "?="))
                return Node("identity", (), size[0], span=node.span), size
            if match := ONES.fullmatch(name):
                length = match[1] or match[2]
                size = self._fresh((length if length and length.isalnum() else "?", "1"))
                self.ones.append(size[0])
                return Node("ones", (), size[0], span=node.span), size
        if node.kind == "call":
            node = node.map(lambda arg: self.explicit(arg)[0])
            if name.startswith(_MATRIX_VALUED):
                # Two of these with the same outline need not have the same size.
                name = f"{name}%{latex(node).replace('#', '')}"
                node = Node("call", node.args, name, span=node.span)
        if name not in self.assigned:
            shape = self.declared.get(name, MATRIX if name.startswith(_MATRIX_VALUED) else SCALAR)
            if shape == SCALAR:
                return node, SCALAR
            self.assigned[name] = self._fresh(shape)
        return node, self.of_name(name)

    def _unify(self, first: str, second: str) -> bool:
        first, second = sorted(
            (self.dimension(first), self.dimension(second)), key=lambda d: d[0] != "?"
        )
        if first != second and first[0] == "?" and second != "1":
            self.same_as[first] = second
        return self.dimension(first) == second

    def _misfit(self, what: str, node: Node, first: Shape, second: Shape) -> ShapeError:
        shapes = [self.settled(first), self.settled(second)]
        certain = SCALAR not in shapes and "?" not in "".join(shapes[0] + shapes[1])
        # A size that is only named may be the one that is written out.
        certain &= len({size.isdigit() for shape in shapes for size in shape if size != "1"}) < 2
        return ShapeError(what.format(*map(describe, shapes)), node, certain)

    def _alike(self, node: Node, shapes: list[Shape]) -> Shaped:
        found = [shape for arg, shape in zip(node.args, shapes, strict=True) if arg != ZERO]
        for shape in found[1:]:
            if not (self._unify(found[0][0], shape[0]) and self._unify(found[0][1], shape[1])):
                verb = "added to" if node.kind == "add" else "compared with"
                raise self._misfit(f"{{}} cannot be {verb} {{}}", node, found[0], shape)
        return node, SCALAR if node.kind == "rel" or not found else found[0]

    def _product(self, tree: Node) -> Shaped:
        """A row that cannot continue the product so far starts an inner product of its own."""
        if tree.args[-1] == ZERO:
            return ZERO, SCALAR
        scalars: list[Node] = []
        runs: list[tuple[list[Node], Shape]] = []
        for factor, shape in map(self.explicit, tree.args):
            rows, columns = shape = self.settled(shape)
            if shape == SCALAR:
                scalars.append(factor)
                continue
            if runs and (rows != "1" or self.dimension(runs[-1][1][1]) == "1"):
                run, before = runs.pop()
                if not self._unify(before[1], rows):
                    raise self._misfit("{} cannot be multiplied by {}", tree, before, shape)
                runs.append(([*run, factor], (before[0], columns)))
            else:
                runs.append(([factor], shape))
            if self.settled(runs[-1][1]) == SCALAR:
                scalars.append(mul(*runs.pop()[0]))
        if len(runs) > 1:
            raise self._misfit("{} cannot be multiplied by {}", tree, runs[0][1], runs[1][1])
        run, shape = runs[0] if runs else ([], SCALAR)
        node = mul(*scalars, *run)
        return Node(node.kind, node.args, node.text, node.style, tree.span), shape

    def _square(self, node: Node, shape: Shape) -> None:
        if not self._unify(*shape):
            raise self._misfit("this needs a square matrix, not {}", node, shape, shape)

    def _operation(self, node: Node, shapes: list[Shape]) -> Shaped:
        kind, first, (rows, columns) = node.kind, node.args[0], shapes[0]
        if kind in ("neg", "pm", "at") or (kind == "div" and shapes[1] == SCALAR):
            return node, shapes[0]
        if kind in ("list", "and", "or", "implies"):
            return node, SCALAR
        if kind in BINDERS and (kind != "prod" or shapes[2] == SCALAR):
            return node, shapes[2]
        if kind == "transpose":
            return node, (columns, rows)
        if kind in MOMENTS:
            return self._moment(node, shapes)
        if kind == "deriv":
            if SCALAR in shapes:
                return node, shapes[1] if shapes[0] == SCALAR else shapes[0]
            if columns == shapes[1][1] == "1":
                return node, (shapes[1][0], rows)
        if kind == "fn" and (node.text == "norm" or (node.text == "abs" and "1" in shapes[0])):
            gram = mul(transpose(first), first)
            return fn("sqrt", gram if columns == "1" else Node("trace", (gram,), columns)), SCALAR
        if kind in ("trace", "det") or (kind == "fn" and node.text == "abs"):
            self._square(node, shapes[0])
            return Node(
                "trace" if kind == "trace" else "det", (first,), rows, span=node.span
            ), SCALAR
        exponent = rational(node.args[1]) if kind == "pow" else -1 if kind == "inverse" else None
        if exponent is not None and exponent.denominator == 1 and 0 < abs(int(exponent)) < 9:
            if "1" in shapes[0]:
                raise ShapeError("we do not read a power of a vector", node)
            self._square(node, shapes[0])
            base = first if exponent > 0 else Node("inverse", (first,), span=node.span)
            return mul(*[base] * abs(int(exponent))), shapes[0]
        raise ShapeError("we do not read this operation on a vector or matrix", node)

    def _moment(self, node: Node, shapes: list[Shape]) -> Shaped:
        if node.kind == "expect":
            return node, shapes[0]
        left, right, given = node.args[0], node.args[-2], node.args[-1]
        if shapes[0][1] != "1" or shapes[-2][1] != "1":
            raise ShapeError("we do not read the covariance of a matrix", node)

        def mean(body: Node) -> Node:
            return Node("expect", (body, given))

        outer = sub(mean(mul(left, transpose(right))), mul(mean(left), transpose(mean(right))))
        return outer, (shapes[0][0], shapes[-2][0])


def describe(shape: Shape) -> str:
    if shape == SCALAR:
        return "a number"
    if any(dimension.startswith("?") for dimension in shape):
        return "a column" if shape[1] == "1" else "a row" if shape[0] == "1" else "a matrix"
    return f"a {shape[0]} × {shape[1]} matrix".replace("a n ", "an n ").replace("a m ", "an m ")


def shape_of(tree: Node, declared: Mapping[str, Shape]) -> Shape:
    shapes = Shapes(declared)
    return shapes.settled(shapes.explicit(tree)[1])


def involves_matrices(trees: list[Node], declared: Mapping[str, Shape]) -> bool:
    return any(
        node.kind in ("matrix", "transpose", "trace", "det", "inverse")
        or node.text == "norm"
        or (node.kind == "rel" and ("succ" in node.text or "prec" in node.text))
        or declared.get(node.text, SCALAR) != SCALAR
        for tree in trees
        for node in tree.walk()
    )
