"""Skaffen, in its print mode. It writes plain text, and tells neither tools nor tokens."""

from collections.abc import Sequence

from fairtrial.arms.agents.adapter import Launch, Program, Reading, Setup
from fairtrial.arms.process import fits_an_argument


class Skaffen:
    program = Program(
        "skaffen",
        "build Skaffen and put it on PATH, or name another with --agent or --command",
        skills_folder=None,
        version_args=(),
        # Without an API key it goes through Claude Code, which takes a subscription's token.
        optional_keys=("ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"),
    )

    def keys(self, setup: Setup) -> Sequence[str]:
        return ()

    def launch(self, setup: Setup, prompt: str) -> Launch:
        if setup.base_url:
            raise ValueError("skaffen takes no base_url; set its server with env or args")
        model = ["-model", setup.model] if setup.model else []
        if not fits_an_argument(prompt):
            return Launch(["-mode", "print", *model, *setup.args], stdin=prompt)
        return Launch(["-mode", "print", "-p", prompt, *model, *setup.args])

    def read(self, setup: Setup, stdout: str, stderr: str) -> Reading:
        return Reading(reply=stdout, finished=True)
