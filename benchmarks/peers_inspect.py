"""Inspect's side of peers.py: TASKS SAMPLES RESULTS. No model is called and nothing is drawn."""

import gzip
import json
import sys

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import CORRECT, INCORRECT, Score, accuracy, scorer
from inspect_ai.solver import solver
from inspect_ai.util import sandbox


def read_lines(path):
    with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file if line.strip()]


@solver
def recorded():
    async def solve(state, generate):
        state.output.completion = state.metadata["completion"]
        return state

    return solve


@scorer(metrics=[accuracy()])
def tests():
    async def score(state, target):
        program = f"{state.input_text}{state.output.completion}\n{target.text}"
        try:
            passed = (await sandbox().exec([sys.executable, "-c", program], timeout=30)).success
        except TimeoutError:
            passed = False
        return Score(value=CORRECT if passed else INCORRECT)

    return score


def main(tasks_file, samples_file, results_file):
    tasks = {task["task_id"]: task for task in read_lines(tasks_file)}
    dataset = []
    for number, line in enumerate(read_lines(samples_file), 1):
        given = tasks[line["task_id"]]
        checks = f"{given['test']}\ncheck({given['entry_point']})"
        dataset.append(Sample(given["prompt"], target=checks, id=number, metadata=line))
    task = Task(dataset, solver=recorded(), scorer=tests(), sandbox="local")
    (log,) = eval(task, model="mockllm/model", display="none")
    if log.status != "success":
        sys.exit(str(log.error))
    with open(results_file, "w", encoding="utf-8") as results:
        for sample in sorted(log.samples, key=lambda each: each.id):
            passed = sample.scores["tests"].value == CORRECT
            print(json.dumps({**sample.metadata, "passed": passed}), file=results)


if __name__ == "__main__":
    main(*sys.argv[1:])
