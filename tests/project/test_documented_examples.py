"""Run the examples on each page of the docs, top to bottom, in an empty folder.

<!-- file: NAME -->   before a block saves it under that name
<!-- not run -->      before a block skips it
console               each `$ command` must print the lines under it, in order; `...` is a gap
sh                    each line that starts with `derive` must exit with 0 or 1
python, pycon         run as a script, or as a doctest
toml                  a whole problem must be solved
"""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import pytest

import derive

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(?:<!-- ([^\n]*?) -->\n+)?(`{3,})(\w*)\n(.*?)^\2$", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def shell(command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        ["bash", "-c", command],
        env=os.environ | {"PATH": path, "PYTHONUNBUFFERED": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )


def lines(text):
    return [" ".join(line.split()) for line in text.splitlines() if line.strip() not in ("", "...")]


def run_console(code):
    for example in re.split(r"^\$ ", code, flags=re.MULTILINE)[1:]:
        command, _, expected = example.partition("\n")
        done = shell(command)
        assert expected.strip() or done.returncode in (0, 1), done.stdout
        printed = iter(lines(done.stdout))
        for line in lines(expected):
            assert line in printed, f"{command}\ndid not print\n{line}\nbut\n{done.stdout}"


@each_page
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for note, _, language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if note.startswith("file: "):
            path = Path(note.removeprefix("file: "))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(code, encoding="utf-8")
        elif note == "not run":
            continue
        elif language == "console":
            run_console(code.replace("\\\n", ""))
        elif language == "sh":
            for command in re.findall("^derive .*", code.replace("\\\n", ""), re.MULTILINE):
                done = shell(command)
                assert done.returncode in (0, 1), f"{command}\n{done.stdout}"
        elif language == "python":
            exec(code, names)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(code, names, page.name, str(page), 0)
            runner = doctest.DocTestRunner(
                optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            )
            assert runner.run(test, clear_globs=False).failed == 0
            names = test.globs
        elif language == "toml" and re.search("^(m..imize|fit|prove|expand) ", code, re.MULTILINE):
            Path("example.toml").write_text(code, encoding="utf-8")
            assert derive.solve("example.toml").outcome != "undecided", code


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub("`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / unquote(target)).exists()] == []
