"""Rewrite this folder, the gallery page and the README's picture: python outputs/regenerate.py"""

import sys
from pathlib import Path

import typst

import derive

IN_PRINT = ("least-squares", "best-constant", "best-predictor", "best-linear-predictor")
GALLERY = """# Gallery

Every built-in problem, with the derivation that derive writes for it. `derive solve NAME` prints
the steps, and `derive examples NAME` prints the problem file, to copy and change.

| Name | Derivation | Outcome | Also as |
|---|---|---|---|
{rows}

There is also a [worksheet](../outputs/worksheet.pdf) with its [key](../outputs/worksheet-key.pdf),
and a [web page](../outputs/least-squares.html) that, once downloaded, reveals one step at a time.

`python outputs/regenerate.py` rewrites these files and this page. A test fails when they are stale.
"""
PICTURE = b"""
#set page(width: auto, height: auto, margin: 4pt, fill: luma(225))
#let sheet(number) = box(fill: white, image("least-squares.pdf", page: number))
#stack(dir: ltr, spacing: 4pt, sheet(1), sheet(3))
"""


def generate(root: Path) -> list[Path]:
    outputs, docs = root / "outputs", root / "docs"
    written, rows = [], []
    titles = derive.examples()
    for name in dict.fromkeys((*IN_PRINT, *titles)):
        derivation = derive.solve(name)
        others = ("tex", "pdf") if name in IN_PRINT else ()
        written += derive.handout(derivation, *(outputs / f"{name}.{s}" for s in ("md", *others)))
        links = ", ".join(f"[.{suffix}](../outputs/{name}.{suffix})" for suffix in others)
        page = f"[{titles[name]}](../outputs/{name}.md)"
        rows.append(f"| `{name}` | {page} | {derivation.outcome} | {links} |")
    written += derive.handout("least-squares", outputs / "least-squares.html")
    written += derive.handout("least-squares", outputs / "worksheet.pdf", level="blanks")
    docs.mkdir(exist_ok=True)
    (docs / "gallery.md").write_bytes(GALLERY.format(rows="\n".join(rows)).encode())
    typst.compile(PICTURE, docs / "page.png", root=outputs, format="png", ppi=144)
    return [*written, docs / "gallery.md", docs / "page.png"]


if __name__ == "__main__":
    here = Path(__file__).resolve()
    current = generate(here.parents[1])
    for path in {*here.parent.glob("*.*")} - {*current, here}:
        print(f"{path} is no longer generated: delete it", file=sys.stderr)
    print(f"Wrote {len(current)} files")
