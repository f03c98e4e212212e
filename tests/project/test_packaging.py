import re
import shlex
import tomllib
from pathlib import Path

import derive

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))


def test_every_subpackage_is_listed():
    """An editable install finds one that is left out, and a wheel does not."""
    files = (path for path in (ROOT / "derive").rglob("*") if path.suffix in (".py", ".toml"))
    folders = {path.parent.relative_to(ROOT) for path in files}
    found = {".".join(folder.parts) for folder in folders} | {"derive.templates"}
    assert set(PROJECT["tool"]["setuptools"]["packages"]) == found


def test_every_template_is_packaged():
    patterns = PROJECT["tool"]["setuptools"]["package-data"]["derive.templates"]
    packaged = {
        path for pattern in (*patterns, "*.py") for path in ROOT.glob(f"templates/{pattern}")
    }
    assert packaged == set(ROOT.glob("templates/*.*"))


def test_the_two_versions_agree():
    assert derive.__version__ == PROJECT["project"]["version"]


def test_ci_runs_the_readmes_test_command():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    (command,) = re.findall(r"^python3 -m venv .*pytest$", readme, re.MULTILINE)
    assert command in (ROOT / ".ci/run").read_text(encoding="utf-8")


def test_the_pre_commit_hook_fails_only_on_a_wrong_step(cli):
    hooks = (ROOT / ".pre-commit-hooks.yaml").read_text(encoding="utf-8")
    _, *words = shlex.split(re.search("entry: (.*)", hooks)[1])
    Path("words.md").write_text("No mathematics.")
    Path("slip.md").write_text("So $2 + 2 = 5$.")
    assert [cli(*words, name).status for name in ("words.md", "slip.md")] == [0, 1]
