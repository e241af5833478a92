"""A task's `good` and `bad` answers."""

from fairtrial.core.files import File
from fairtrial.core.task import Example
from fairtrial.core.transcript import Event, Transcript
from fairtrial.suite.schema import ExampleSettings


def as_example(settings: ExampleSettings) -> Example:
    calls = tuple(Event("tool_call", tool=tool) for tool in settings.tools)
    told = settings.model_fields_set & {"tools", "skills"}
    transcript = Transcript(calls, settings.skills, settings.skills) if told else None
    files = {path: None if text is None else File.of(text) for path, text in settings.files.items()}
    return Example(settings.reply, files, settings.fails, transcript)
