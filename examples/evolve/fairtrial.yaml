# Seven of the demo's tasks: enough to see each step work, too few to decide anything.
name: evolve
timeout: 15m
# A model this small often rambles past its token limit, which is no reason to stop.
limits: {consecutive_failures: 100}

arms:
  raw:
    model: openai/SmolLM2-360M-Instruct
    base_url: http://127.0.0.1:8080/v1
    temperature: 0
    max_tokens: 160
    baseline: true
  skill:
    model: openai/SmolLM2-360M-Instruct
    base_url: http://127.0.0.1:8080/v1
    temperature: 0
    max_tokens: 160
    skill: skills/pigeonpost

writer:
  model: openai/SmolLM2-360M-Instruct
  base_url: http://127.0.0.1:8080/v1
  temperature: 0
  max_tokens: 240

family:
  arm: raw
  tag: topic
  variants:
    scrolls: [skills/scrolls-code, skills/scrolls-prose]
    routes: [skills/routes-code]

tasks:
  - ../../src/fairtrial/demo/tasks/scrolls.yaml
  - ../../src/fairtrial/demo/tasks/routes.yaml
  - {id: make-scrolls, split: holdout}
  - {id: heaviest, split: holdout}
  - {id: reachable, split: holdout}
