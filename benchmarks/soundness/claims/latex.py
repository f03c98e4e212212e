"""Print a term as LaTeX that has only one plausible reading."""

from random import Random

from .terms import Term

Style = dict[str, str]

SPELLINGS = {
    "E": [r"\mathbb{E}", "E", r"\operatorname{E}"],
    "var": [r"\operatorname{Var}", r"\mathrm{Var}", r"\text{Var}"],
    "cov": [r"\operatorname{Cov}", r"\mathrm{Cov}", r"\text{Cov}"],
    "trace": [r"\operatorname{tr}", r"\mathrm{Tr}"],
    "transpose": [r"\top", "T"],
    "log": [r"\log", r"\ln"],
    "det": [r"\det"],
    "sin": [r"\sin"],
    "cos": [r"\cos"],
}
ATOMS = {"number", "symbol", "entry"}
# These reach over whatever follows them, so they are bracketed unless they come last.
PREFIXES = {"sum", "prod", "diff", "partial", "grad"}
# Without a dot, the next factor could be read as part of the argument.
FUNCTIONS = {"log", "sin", "cos", "det", "trace"}


def choose_style(rng: Random) -> Style:
    return {op: rng.choice(spellings) for op, spellings in SPELLINGS.items()}


def latex(term: Term, style: Style) -> str:
    args = [latex(arg, style) for arg in term.args]
    match term.op:
        case "number":
            return str(term.number)
        case "symbol":
            return term.name
        case "entry":
            return f"{term.name}_{{{args[0]}}}"
        case "add":
            rest = (f"- {text[1:]}" if text[0] == "-" else f"+ {text}" for text in args[1:])
            return " ".join([args[0], *rest])
        case "neg":
            return "-" + (bracket(args[0]) if term.args[0].op == "add" else args[0])
        case "mul":
            return product(term.args, args)
        case "div":
            return rf"\frac{{{args[0]}}}{{{args[1]}}}"
        case "pow" | "transpose":
            base = args[0] if term.args[0].op in ATOMS else bracket(args[0])
            return f"{base}^{{{args[1] if term.op == 'pow' else style['transpose']}}}"
        case "exp":
            return f"e^{{{args[0]}}}"
        case "sqrt":
            return rf"\sqrt{{{args[0]}}}"
        case "abs":
            return rf"\left|{args[0]}\right|"
        case "sum" | "prod":
            return rf"\{term.op}_{{{term.name}={args[0]}}}^{{{args[1]}}} {bracket(args[2])}"
        case "diff":
            return rf"\frac{{d}}{{d{term.name}}} {bracket(args[0])}"
        case "partial":
            return rf"\frac{{\partial}}{{\partial {term.name}}} {bracket(args[0])}"
        case "grad":
            return rf"\nabla_{{{term.name}}} {bracket(args[0])}"
        case "E":
            return style["E"] + r"\left[" + r" \mid ".join(args) + r"\right]"
    return style[term.op] + bracket(", ".join(args))


def bracket(text: str) -> str:
    return rf"\left({text}\right)"


def product(factors: tuple[Term, ...], texts: list[str]) -> str:
    words, previous = [], ""
    for position, (factor, text) in enumerate(zip(factors, texts), 1):
        if factor.op in ("add", "neg") or (factor.op in PREFIXES and position < len(factors)):
            text = bracket(text)
        mixed_number = previous == "number" and factor.op == "div"
        if previous and (text[0].isdigit() or mixed_number or previous in FUNCTIONS):
            words.append(r"\cdot")
        words.append(text)
        previous = factor.op
    return " ".join(words)
