"""The user's package registries and proxies, which `setup` jobs need and no other job gets."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fairtrial.core.files import File
from fairtrial.core.job import Job
from fairtrial.sandbox.tools import home

# Not every PIP_ and NPM_CONFIG_ variable: many name folders that a job does not have.
_VARIABLE = re.compile(
    r"(https?|all|no)_proxy"
    r"|(pip|uv)_((extra_|default_|no_)?index\w*|find_links|trusted_host|proxy|\w*timeout|retries)"
    r"|pip_(config_file|client_cert)"
    r"|(npm_config|yarn|corepack)_(\S*registry|\w*proxy|cafile|userconfig|strict_ssl|\S*_auth\w*)"
    r"|npm_token|hex_(mirror|cdn|api_url|api_key|cacerts_path|http_\w+)|goproxy",
    re.IGNORECASE,
)
_FILES = (
    *(".npmrc", ".yarnrc", ".pip/pip.conf", ".config/pip/pip.conf", ".config/uv/uv.toml"),
    ".hex/hex.config",
)
_PASSWORD = re.compile(r"(?<=://)[^/\s@]+(?=@)")


def with_registries(job: Job) -> Job:
    env = {name: value for name, value in os.environ.items() if _VARIABLE.fullmatch(name)}
    files = {}
    for name in _FILES:
        with suppress(OSError):
            files[name] = File((home() / name).read_bytes())
    words = (word.removeprefix("file://") for value in env.values() for word in value.split())
    local = [Path(word) for word in words if os.path.isabs(word) and os.path.exists(word)]
    return replace(
        job, env={**env, **job.env}, home={**files, **job.home}, mounts=[*job.mounts, *local]
    )


def without_passwords(output: str) -> str:
    """Package managers quote a registry's address when they fail."""
    return _PASSWORD.sub("***", output)
