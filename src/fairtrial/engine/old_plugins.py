"""An arm's `plugins` and `mcp` as of a revision, from their files and the suite's."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from fairtrial.arms.agents.mcp_servers import McpServer, Server
from fairtrial.core.errors import InputError, Problem
from fairtrial.suite.plugins import PluginAsOf, ServerName, bundle_of, plugin_path
from fairtrial.suite.reading import shown
from fairtrial.suite.settings import OneOrMore, Place

PLUGIN_KEYS: Mapping[str, Any] = {
    "plugins": OneOrMore[Path | PluginAsOf],
    "mcp": dict[ServerName, McpServer],
}


def plugins_then(
    settings: Any, written_then: object, rev: str, place: Place
) -> tuple[Any, list[str]]:
    """The settings with both as they were, and words for each that git did not have."""
    if not hasattr(settings, "plugins"):
        return settings, []
    plugins, servers, new = [], {}, []
    for source in _written("plugins", settings, written_then, rev, place):
        if isinstance(source, PluginAsOf):
            plugins.append(source)
        elif bundle_of(path := plugin_path(place.find(source)), rev, place):
            plugins.append(PluginAsOf(path=path, rev=rev))
        else:
            new.append(f"plugin '{shown(path)}'")
    for name, server in dict(_written("mcp", settings, written_then, rev, place)).items():
        then = server if server.rev else server.model_copy(update={"rev": rev})
        if absent := Server(name, then, place).absent:
            new.append(f"'{shown(absent[0])}' of the MCP server '{name}'")
        else:
            servers[name] = then
    return settings.model_copy(update={"plugins": tuple(plugins), "mcp": servers}), new


def _written(key: str, settings: Any, written_then: object, rev: str, place: Place) -> Any:
    """Today's, if git has no suite file with this arm."""
    if not isinstance(written_then, dict):
        return getattr(settings, key)
    if not written_then.get(key):
        return ()
    try:
        return TypeAdapter(PLUGIN_KEYS[key]).validate_python(written_then[key], context=place)
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise InputError(Problem(f"at '{rev}', the arm's '{key}' was not valid: {cause}")) from None
