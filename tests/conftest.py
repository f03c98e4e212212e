"""Fixtures that tests in several folders use."""

import json
import re
import shutil
import subprocess
import zipfile
from functools import cache
from typing import NamedTuple

import pytest

import derive
from derive.cli.main import main


def pytest_addoption(parser):
    parser.addoption(
        "--every-handout",
        action="store_true",
        help="typeset every built-in problem at every level, not a sample",
    )


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run the command in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DERIVE_TRACEBACK", "1")

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as ending:
            status = ending.code
        return Run(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def solved():
    """A built-in problem's derivation, by name."""
    return cache(derive.solve)


@pytest.fixture(scope="session")
def pdflatex():
    """Compile a file, fail on any error or overfull box, and return the PDF's path."""
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")

    def compiled(path, passes=1):
        for _ in range(passes):
            command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", path.name]
            log = subprocess.run(command, cwd=path.parent, capture_output=True).stdout
        faults = rb"^!.*|Overfull.*" + rb"|.*(?:undefined|multiply.defined).*" * (passes > 1)
        assert re.findall(faults, log, re.MULTILINE) == []
        return path.with_suffix(".pdf")

    return compiled


@pytest.fixture(scope="session")
def text_of():
    """The text in a PDF, the XML in a Word file, or any other file as it is."""

    def read(path):
        if path.suffix == ".pdf":
            from pypdf import PdfReader

            return "\n".join(page.extract_text() for page in PdfReader(path).pages)
        if path.suffix == ".docx":
            with zipfile.ZipFile(path) as archive:
                return archive.read("word/document.xml").decode()
        return path.read_text(encoding="utf-8")

    return read
