# 30 model-written beginner tasks in HTML, CSS and JavaScript. See docs/checks.md.
name: web-tasks

arms:
  # A mix of the tasks' own good and bad answers. It shows the report and measures no model.
  samples: {replay: samples.jsonl}
  # mine: {model: openai/my-model, base_url: "http://127.0.0.1:8080/v1"}

tasks:
  - tasks/*.yaml
