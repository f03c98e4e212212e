"""Fill the jinja2 templates. Whatever a template prints is escaped for its format."""

import traceback
from collections.abc import Callable
from pathlib import Path

from jinja2 import (
    BaseLoader,
    ChoiceLoader,
    FileSystemLoader,
    PackageLoader,
    PrefixLoader,
    StrictUndefined,
    TemplateError,
    TemplateNotFound,
)
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup as Finished

from derive import files
from derive.errors import DeriveError, did_you_mean
from derive.notation.tree import Node
from derive.render.markup import Markup, Word

_BUILT_IN = PackageLoader("derive.templates", "")
# The methods of a markup that a template may use as filters.
_FILTERS = ("display", "paragraph", "mathml", "inline", "string")


class _OwnFolder(FileSystemLoader):
    """A lecturer's templates, in whichever encoding their editor saved them."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise DeriveError(f"{folder}: there is no such folder of templates")
        super().__init__(folder)
        self.folder = folder
        own, known = self.list_templates(), _BUILT_IN.list_templates()
        if not {*own} & {*known, Word.STYLES}:
            hints = (did_you_mean(name, known) for name in own)
            raise DeriveError(
                f"{folder}: no file here has the name of a template."
                + next(filter(None, hints), " Start with one such as document.tex.j2.")
            )

    def get_source(self, environment: object, template: str) -> tuple[str, str, Callable[[], bool]]:
        if template not in self.list_templates():
            raise TemplateNotFound(template)
        path = self.folder / template
        return files.read_text(path), str(path), lambda: True


class Templates:
    def __init__(self, markup: Markup, folder: Path | None) -> None:
        self._markup, self._folder = markup, folder
        own: list[BaseLoader] = [_OwnFolder(folder)] if folder else []
        # Braces, per cent signs and hashes all mean something in LaTeX and Typst.
        self._environment = SandboxedEnvironment(
            "<%", "%>", "<<", ">>", "<#", "#>",
            loader=ChoiceLoader([*own, _BUILT_IN, PrefixLoader({"derive": _BUILT_IN})]),
            undefined=StrictUndefined,
            autoescape=True,
            finalize=self._printed,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            auto_reload=False,
        )  # fmt: skip
        for name in filter(lambda name: hasattr(markup, name), _FILTERS):
            self._environment.filters[name] = _finishing(getattr(markup, name))

    def _printed(self, value: object) -> Finished:
        if isinstance(value, Finished):
            return value
        if isinstance(value, list):
            return Finished(self._markup.text(value))
        if isinstance(value, Node):
            return Finished(self._markup.math(value))
        return Finished(self._markup.plain(str(value)))

    def fill(self, name: str, **values: object) -> str:
        try:
            return self._environment.get_template(name).render(markup=self._markup, **values)
        except (TemplateError, RecursionError, TypeError, ArithmeticError) as error:
            if self._folder is None:
                raise
            raise DeriveError(self._explained(error)) from None

    def _explained(self, error: Exception) -> str:
        frames = traceback.extract_tb(error.__traceback__)
        own = [f for f in frames if Path(f.filename).parent == self._folder]
        place = f"{own[-1].filename}:{own[-1].lineno}" if own else str(self._folder)
        if isinstance(error, RecursionError):
            return f'{place}: this template uses itself; the built-in one is "derive/NAME"'
        if isinstance(error, TemplateNotFound):
            return f"{place}: there is no template {error.name}"
        return f"{place}: {error}"


def _finishing(method: Callable[..., str]) -> Callable[..., Finished]:
    return lambda value: Finished(method(value))
