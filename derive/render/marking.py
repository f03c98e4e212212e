"""The marking report: a table of files, and then every step typeset with its verdict."""

from pathlib import Path

from derive.checker.report import Report
from derive.render import findings
from derive.render.markup import Html
from derive.render.templating import Templates


def marking_report(report: Report, folder: Path | None, fragment: bool = False) -> str:
    return Templates(Html(), folder).fill(
        "findings.html.j2" if fragment else "report.html.j2",
        report=report,
        fragment=fragment,
        summary=findings.summary(report),
        meanings=findings.MEANINGS,
        complaint=findings.complaint,
        cropped=findings.cropped,
        evidence=findings.evidence,
    )
