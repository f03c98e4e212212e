"""Seeded inputs of any size."""

from pathlib import Path
from random import Random


def line_data(path: Path, rows: int) -> Path:
    random = Random(rows)
    with path.open("w") as file:
        file.write("x,y\n")
        for _ in range(rows):
            x = random.uniform(0, 100)
            file.write(f"{x:.3f},{3 + 0.5 * x + random.gauss(0, 4):.3f}\n")
    return path


def regression(path: Path, predictors: int, rows: int = 50) -> Path:
    random, columns = Random(predictors), range(1, predictors + 1)
    terms = " + ".join(rf"\beta_{{{k}}} x_{{i,{k}}}" for k in columns)
    unknowns = ", ".join(rf"'\beta_{{{k}}}'" for k in (0, *columns))
    data = [
        f"'{name}' = {[round(random.gauss(0, 3), 2) for _ in range(rows)]}"
        for name in ("y", *(f"x_{{{k}}}" for k in columns))
    ]
    lines = [rf"fit = 'y_i = \beta_0 + {terms}'", f"over = [{unknowns}]", "[data]", *data]
    path.write_text("\n".join(lines))
    return path


def notes(path: Path, steps: int, seed: int = 0) -> Path:
    """A document of true steps, with other numbers in each, so that none repeats."""
    random, displays = Random(seed), []
    for k in range(steps):
        a, b = random.randint(2, 999), random.randint(2, 999)
        displays.append(
            (
                rf"({a}u + {b}v)^2 = {a * a}u^2 + {2 * a * b}uv + {b * b}v^2",
                rf"\sum_{{i=1}}^n ({a}x_i - {b}) = {a}\sum_{{i=1}}^n x_i - {b}n",
                rf"\operatorname{{Var}}({a}X + {b}) = {a * a}\operatorname{{Var}}(X)",
                rf"\frac{{d}}{{dt}} \log({a}t^2 + {b}) = \frac{{{2 * a}t}}{{{a}t^2 + {b}}}",
            )[k % 4]
        )
    path.write_text("".join(f"Note that\n\n$$\n{display}\n$$\n\n" for display in displays))
    return path


def folder(path: Path, files: int) -> Path:
    path.mkdir()
    for k in range(files):
        notes(path / f"{k}.md", steps=12, seed=k)
    return path
