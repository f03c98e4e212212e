"""A check's report for programs: our own JSON, SARIF, and annotations for GitHub Actions."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any
from urllib.parse import quote

from derive.checker.report import CheckedStep, Report
from derive.render.findings import MEANINGS, SHOWN, complaint, explained, summary

_FIELDS = (
    "line", "column", "end_line", "cell", "verdict", "message", "latex",
    "conditions", "counterexample", "sides", "suggestion",
)  # fmt: skip


def as_json(report: Report) -> str:
    files = [
        {
            "path": file.path,
            "error": complaint(file),
            "notes": file.notes,
            "steps": [{field: getattr(step, field) for field in _FIELDS} for step in file.steps],
        }
        for file in report.files
    ]
    return json.dumps({"files": files, "counts": report.counts}, indent=2) + "\n"


def _location(path: str, **more: object) -> dict[str, Any]:
    file = Path(path)
    uri = file.as_uri() if file.is_absolute() else quote(file.as_posix(), errors="surrogateescape")
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, **more}}


def _result(step: CheckedStep) -> dict[str, Any]:
    # A line within a notebook's cell is not a line of the file.
    region = (
        {"startLine": step.line, "startColumn": step.column, "endLine": step.end_line}
        if step.cell is None
        else {"startLine": 1}
    )
    cell = "" if step.cell is None else f"Cell {step.cell}, line {step.line}: "
    # In SARIF a single brace starts a placeholder.
    message = (cell + explained(step)).replace("{", "{{").replace("}", "}}")
    return {
        "ruleId": step.verdict,
        "level": _severity(step),
        "message": {"text": message},
        "locations": [_location(step.path, region=region)],
    }


def as_sarif(report: Report, shown: Collection[str], version: str) -> str:
    rules = [{"id": name, "shortDescription": {"text": MEANINGS[name]}} for name in shown]
    notifications = [
        {
            "level": "error" if file.error else "note",
            "message": {"text": text},
            "locations": [_location(file.path)],
        }
        for file in report.files
        for text in filter(None, (complaint(file), *file.notes))
    ]
    invocation = {
        "executionSuccessful": not any(file.error for file in report.files),
        "toolExecutionNotifications": notifications,
    }
    run = {
        "tool": {"driver": {"name": "derive", "version": version, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "invocations": [invocation],
        "results": [_result(step) for step in report.steps if step.verdict in shown],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _severity(step: CheckedStep) -> str:
    if step.verdict == "wrong":
        return "error"
    return "warning" if step.verdict in SHOWN["unconfirmed"] else "note"


def _command(level: str, message: str, **properties: object) -> str:
    def data(value: object) -> str:
        return str(value).replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")

    listed = ",".join(
        f"{name}={data(value).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
    )
    return f"::{level.replace('note', 'notice')} {listed}::{data(message)}"


def as_annotations(report: Report, shown: Collection[str]) -> str:
    lines = []
    for file in report.files:
        if problem := complaint(file):
            lines.append(_command("error" if file.error else "note", problem, file=file.path))
        lines += [_command("note", note, file=file.path) for note in file.notes]
        for step in (step for step in file.steps if step.verdict in shown):
            # A line within a notebook's cell is not a line of the file.
            where: dict[str, object] = (
                {"line": step.line, "endLine": step.end_line, "col": step.column}
                if step.cell is None
                else {}
            )
            cell = "" if step.cell is None else f" in cell {step.cell}, line {step.line}"
            title = f"derive: {step.verdict} step{cell}"
            lines.append(
                _command(_severity(step), explained(step), file=step.path, **where, title=title)
            )
    return "\n".join([*lines, summary(report)]) + "\n"
