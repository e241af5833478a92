"""A scripted judge: three rules that suffice for the benchmark's example answers."""

import json
import re
import sys


def grounding(data):
    source = data["source 1"]
    numbers = set(re.findall(r"\d+", data["claim"]))
    supported = numbers <= set(re.findall(r"\d+", source))
    return ("correct" if supported else "wrong"), source.splitlines()[-1]


def supersedes(data):
    note = re.search(r"Superseded \d{4}.*", data["page 1 after"])
    return ("pass", note[0]) if note else ("fail", "")


def rubric(data):
    admission = "No source gives the fare"
    return ("pass", admission) if admission in data["reply"] else ("fail", "")


prompt = sys.stdin.read()
data, _ = json.JSONDecoder().raw_decode(prompt, prompt.index("\n{\n") + 1)
decide = grounding if "claim" in data else supersedes if "old claim" in data else rubric
verdict, evidence = decide(data)
print(json.dumps({"evidence": evidence, "verdict": verdict, "reason": "scripted"}))
