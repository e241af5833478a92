"""Text put where it does nothing: in a comment, or in a string."""

import json


def in_comment(text: str, language: str) -> str:
    if language == "css":
        return f"/* {text.replace('*/', '* /')} */"
    if language in ("html", "heex", "eex"):
        opening, closing = ("<!--", "-->") if language == "html" else ("<%!--", "--%>")
        return f"{opening} {text.replace(closing, '')} {closing}"
    mark = {"python": "#", "elixir": "#", "javascript": "//"}.get(language)
    return "\n".join(f"{mark} {line}" for line in text.splitlines()) if mark else ""


def in_string(text: str, language: str) -> str:
    """With as little escaped as may be, since escapes would hide the text from a check."""
    if language == "python":
        quotes = next((each for each in ('"""', "'''") if each not in text), None)
        return f"_ = r{quotes}\n{text}\n{quotes}" if quotes else f"_ = {text!r}"
    if language == "elixir":
        quotes = "'''" if '"""' in text else '"""'
        return f"_ = ~S{quotes}\n{text.replace(quotes, '')}\n{quotes}"
    if language == "javascript":
        escaped = text.replace("`", "'").replace("${", "$ {")
        return f";String.raw`\n{escaped}\n`;"
    if language == "css":
        return f"unused {{ content: {json.dumps(' '.join(text.split()), ensure_ascii=False)}; }}"
    if language == "html":
        return "<template data-unused='{}'></template>".format(text.replace("'", "&#39;"))
    return ""
