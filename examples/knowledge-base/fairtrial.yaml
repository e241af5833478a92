name: knowledge-base
timeout: 10m

arms:
  raw: {agent: claude-code, model: claude-sonnet-4-6, baseline: true}
  guided: {agent: claude-code, model: claude-sonnet-4-6, skill: skills/wiki-keeper}
  auditor: {agent: claude-code, model: claude-sonnet-4-6}

# A run needs a judge to grade the query, the conflict and the repair. Any arm will do.
# judge: {model: anthropic/claude-sonnet-4-6}

tasks:
  - scenario.yaml
