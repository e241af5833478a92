"""Asking a language's own parser, as a tree-sitter grammar only comes close to it."""

import re
import shutil
from collections.abc import Sequence

from fairtrial.core.files import File
from fairtrial.core.job import ASIDE, Job
from fairtrial.core.protocols import Language, Sandbox, Tool
from fairtrial.languages import trees
from fairtrial.languages.javascript.syntax import mismatched_tag

_PROGRAMS = {"elixir": "elixir", "javascript": "node"}
_ELIXIR = r"""
with {:error, {at, why, token}} <- Code.string_to_quoted(File.read!(hd(System.argv()))) do
  why = with {before, rest} <- why, do: before <> token <> rest, else: (_ -> why <> token)
  IO.puts("line #{at[:line]}: #{why}")
end
"""


def installed(language: Language) -> Sequence[Tool]:
    """The program whose parser is asked, if this machine has it."""
    program = _PROGRAMS.get(language.name)
    if program is None or not shutil.which(program) or language.toolchain is None:
        return ()
    return [tool for tool in language.toolchain.tools if tool.program == program]


def syntax_error(code: str, language: Language, sandbox: Sandbox) -> str | None:
    if language.name not in _PROGRAMS or not shutil.which(_PROGRAMS[language.name]):
        return language.syntax_error(code)
    ask = _elixir_error if language.name == "elixir" else _node_error
    return ask(code, language, sandbox)


def _elixir_error(code: str, language: Language, sandbox: Sandbox) -> str | None:
    argv = ["elixir", "--erl", "+S 1 +sbwt none", "-e", _ELIXIR, "--", f"{ASIDE}/answer"]
    result = sandbox.run(Job(argv, aside={"answer": File.of(code)}))
    error = result.stdout.decode(errors="replace").partition("\n")[0]
    # Sigils with long names are newer than some installed parsers.
    if not result.ok or ("sigil" in error and re.search(r"~[A-Z]{2}", code)):
        return language.syntax_error(code)
    return error or None


def _node_error(code: str, language: Language, sandbox: Sandbox) -> str | None:
    root = trees.parse(code, "javascript")
    if root.find(any=[{"kind": "jsx_element"}, {"kind": "jsx_self_closing_element"}]):
        return language.syntax_error(code) or mismatched_tag(root)
    errors = []
    is_module = re.search(r"^\s*(?:import|export)\b", code, re.MULTILINE)
    for name in ("answer.mjs", "answer.cjs") if is_module else ("answer.cjs", "answer.mjs"):
        job = Job(["node", "--check", f"{ASIDE}/{name}"], aside={name: File.of(code)})
        result = sandbox.run(job)
        if result.ok:
            return None
        said = result.stderr.decode(errors="replace")
        found = re.search(r"answer\.[cm]js:(\d+).*?^SyntaxError: ([^\n]*)", said, re.S | re.M)
        if found is None:
            return language.syntax_error(code)
        errors.append(f"line {found[1]}: {found[2]}")
    return errors[0]
