"""HTML, CSS and Elixir's templates: languages that are read, never compiled or run."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from fairtrial.core.protocols import Language
from fairtrial.languages.markup import css, html, templates


@dataclass(frozen=True, slots=True)
class Markup:
    name: str
    extensions: Sequence[str]
    fence_labels: Collection[str]
    find_error: Callable[[str], str | None]
    strip: Callable[[str], str]
    toolchain: None = None

    def syntax_error(self, code: str) -> str | None:
        return self.find_error(code)

    def without_comments(self, code: str) -> str:
        return self.strip(code)

    def definitions(self, code: str) -> Collection[str]:
        return ()


HTML: Language = Markup(
    "html", (".html", ".htm"), ("html", "htm", "html5"), html.syntax_error, html.without_comments
)
CSS: Language = Markup("css", (".css",), ("css",), css.syntax_error, css.without_comments)
HEEX: Language = Markup(
    "heex", (".heex",), ("heex", "html.heex"), templates.heex_error, templates.without_comments
)
EEX: Language = Markup(
    "eex", (".eex", ".leex"), ("eex", "leex"), templates.eex_error, templates.without_comments
)
