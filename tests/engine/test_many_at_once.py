"""Chat requests in flight, counted at the server. No test is timed."""

import json
import threading
import time
from collections import Counter
from contextlib import ExitStack

import pytest

import fairtrial
from fairtrial.core.errors import Cancelled
from fairtrial.core.pacing import MOST_AT_ONCE, Endpoint, Lane
from fairtrial.core.threads import Stopper, cores
from fairtrial.engine.budget import Budget
from fairtrial.suite.schema import LimitSettings
from tests.support.chat_server import ChatServer, Refusal, Stall, completion
from tests.support.projects import asking, outcomes, questions, wait_until

pytestmark = pytest.mark.slow

RULING = json.dumps({"verdict": "pass", "evidence": "yes", "reason": "It agrees."})
A_DOLLAR_EACH = {"m": {"input": 0, "output": 200_000}}


class Counting:
    """A step that counts the requests in flight. After `free` of them, it holds each until so many
    are in flight `together`, which only a client that sends that many ever sees."""

    def __init__(self, reply="yes", free=0, together=1):
        self.reply, self.free, self.together = reply, free, together
        self.now = self.most = self.seen = 0
        self.changed = threading.Condition()

    def __call__(self, request):
        with self.changed:
            self.now, self.seen = self.now + 1, self.seen + 1
            self.most = max(self.most, self.now)
            self.changed.notify_all()
            if self.seen > self.free and not self.changed.wait_for(self.filled, 30):
                self.together = 0
        time.sleep(0.01)
        with self.changed:
            self.now -= 1
        return self.reply(request) if callable(self.reply) else self.reply

    def filled(self):
        return self.most >= self.together


def chat(server, **more):
    return {"model": "openai/m", "base_url": server.url, **more}


def judged(count):
    return [asking(f"t{n}", checks=[{"type": "judge", "rubric": "Agrees."}]) for n in range(count)]


def correct(report):
    return Counter(outcomes(report).values())["success"]


@pytest.mark.parametrize("limits", [{}, {"max_cost": 1000}])
def test_an_arm_has_many_requests_in_flight(project, limits):
    step = Counting(free=70, together=MOST_AT_ONCE)
    with ChatServer(step) as server:
        arms = {"a": chat(server)}
        project.suite(arms=arms, tasks=questions(150), limits=limits, prices=A_DOLLAR_EACH)
        assert correct(project.run()) == 150
    assert step.most == MOST_AT_ONCE


def test_jobs_is_the_most_in_flight(project):
    step = Counting(together=7)
    with ChatServer(step) as server:
        project.suite(arms={"a": chat(server)}, tasks=questions(30))
        assert correct(project.run(jobs=7)) == 30
    assert step.most == 7


def test_programs_keep_to_the_cores_while_the_judge_and_a_chat_arm_have_many(project, monkeypatch):
    monkeypatch.setattr("fairtrial.engine.runner.capacity", lambda _: 2)
    monkeypatch.setattr("fairtrial.engine.runner.enough_to_fill", lambda _: 2)
    programs = Counting(None)
    ruling, reply = Counting(RULING, free=30, together=12), Counting(free=12, together=12)

    def program(prompt):
        return programs(prompt) or "yes"

    def check(answer):
        return programs(answer) or True

    with ChatServer(ruling) as judge, ChatServer(reply) as server:
        checks = [{"type": "judge", "rubric": "Agrees."}, check]
        suite = fairtrial.make_suite(
            folder=project.folder,
            arms={"a": chat(server), "b": program},
            judge=chat(judge),
            tasks=[asking(f"t{n}", checks=checks) for n in range(50)],
        )
        report = fairtrial.run(suite)
    assert [arm.correct for arm in report.arms.values()] == [50, 50]
    assert programs.most <= 2 and ruling.most >= 12 and reply.most >= 12


def test_a_server_that_takes_three_at_once_loses_no_cell(project):
    room = threading.Semaphore(3)

    def step(_):
        if not room.acquire(blocking=False):
            return Refusal(429, headers={"Retry-After": "0"})
        time.sleep(0.03)
        room.release()
        return "yes"

    with ChatServer(step) as server:
        arms = {"a": chat(server, retries=0), "b": chat(server, retries=0, temperature=1)}
        project.suite(arms=arms, tasks=questions(20))
        assert [arm["correct"] for arm in project.run()["arms"].values()] == [20, 20]
    assert 40 < len(server.requests) < 80


def test_a_refusal_pauses_the_lane_halves_it_once_and_is_recovered_from():
    lane = Lane(Endpoint("x"), 8, 8)

    def room():
        with ExitStack() as held:
            return sum(held.enter_context(lane.place(lambda: True)) for _ in range(9))

    with ExitStack() as sent:
        for flight in [sent.enter_context(lane.flight(lambda: True)) for _ in range(8)]:
            lane.refused(flight, lambda _: 0)
    assert room() == 4
    for _ in range(30):
        with lane.flight(lambda: True) as flight:
            lane.answered(flight, 0.1)
    assert room() == 8
    assert lane.refused(flight, lambda _: 1000) == 1000
    assert room() == 0


def test_one_arms_retry_after_holds_back_the_other_and_what_waits_is_not_dispatched(project):
    with ChatServer(Refusal(429, headers={"Retry-After": "200"})) as server:
        arms = {"a": chat(server), "b": chat(server, temperature=1), "c": chat(server, seed=1)}
        project.suite(arms=arms, tasks=questions(30), limits={"max_duration": 2})
        run = project.run()["run"]
    assert len(server.requests) <= run["dispatched"] <= 4
    assert run["stop_reason"].startswith("max_duration")


def test_time_in_a_servers_queue_is_no_timeout(project, monkeypatch):
    """The clock is the server's: each reply takes it 6 of the 10 s that are allowed."""
    clock, alone, readings = [0.0], threading.Lock(), Counter()
    watches = set()

    class Watch:
        def __init__(self):
            self.began = clock[0]
            watches.add(self)

        def seconds(self):
            readings[self] += 1
            return clock[0] - self.began

    def step(_):
        with alone:
            # The reply before this one has reached its lane, and each who waits has seen that.
            wait_until(lambda: len(answered) >= clock[0] / 6)
            seen = {watch: readings[watch] for watch in set(watches)}
            waiting = len(seen) - len(answered)
            wait_until(lambda: sum(readings[w] > n + 1 for w, n in seen.items()) >= waiting)
            clock[0] += 6
        return "yes"

    answered, tell = [], Lane.answered
    monkeypatch.setattr(Lane, "answered", lambda *given: (tell(*given), answered.append(1)))
    monkeypatch.setattr("fairtrial.arms.chat.Stopwatch", Watch)
    with ChatServer(step) as server:
        project.suite(arms={"a": chat(server, timeout=10)}, tasks=questions(6))
        assert correct(project.run(jobs=6)) == 6
    assert len(server.requests) == 6


@pytest.mark.parametrize("limit", [{}, {"max_tokens": 5}])
def test_max_cost_is_passed_by_no_more_than_one_attempt(project, limit):
    with ChatServer(Counting()) as server:
        suite = {"limits": {"max_cost": 40.5}, "prices": A_DOLLAR_EACH}
        project.suite(arms={"a": chat(server, **limit)}, tasks=questions(120), **suite)
        assert project.run()["run"]["stop_reason"].startswith("max_cost")
    assert len(server.requests) == 41


def test_max_tokens_keeps_the_cap_when_replies_turn_long(project):
    cheap, dear = (completion("yes", usage={"completion_tokens": n}) for n in (0, 5))
    with ChatServer(*[cheap] * 50, Counting(dear)) as server:
        suite = {"limits": {"max_cost": 5}, "prices": A_DOLLAR_EACH}
        project.suite(arms={"a": chat(server, max_tokens=5)}, tasks=questions(120), **suite)
        assert project.run()["run"]["spent"] == pytest.approx(5)


def test_under_max_cost_the_judge_counts_and_paid_answers_are_graded(project):
    with ChatServer(Counting()) as server, ChatServer(Counting(RULING)) as judge:
        suite = {"limits": {"max_cost": 60}, "prices": A_DOLLAR_EACH, "judge": chat(judge)}
        project.suite(arms={"a": chat(server)}, tasks=judged(90), **suite)
        assert correct(project.run()) == len(server.requests) == len(judge.requests) == 30


def test_max_cost_holds_a_judge_of_replayed_answers(project):
    with ChatServer(Counting(RULING)) as judge:
        arms = {"a": project.replay("r", {f"t{n}": "yes" for n in range(60)})}
        suite = {"limits": {"max_cost": 20}, "prices": A_DOLLAR_EACH, "judge": chat(judge)}
        project.suite(arms=arms, tasks=judged(60), **suite)
        project.run()
    assert len(judge.requests) == 20


@pytest.mark.parametrize(
    ("step", "limits", "reason", "most"),
    [
        (Refusal(401), {}, "401", 2),
        (Refusal(400), {}, "consecutive_failures", 6),
        ("yes", {"max_cells": 25}, "max_cells", 25),
    ],
)
def test_a_run_stops_after_few_requests(project, step, limits, reason, most):
    with ChatServer(step) as server:
        project.suite(arms={"a": chat(server)}, tasks=questions(100), limits=limits)
        assert reason in project.run()["run"]["stop_reason"]
    assert len(server.requests) <= most


def test_a_judges_401_stops_the_arm_too(project):
    with ChatServer("yes") as server, ChatServer(Refusal(401)) as judge:
        project.suite(arms={"a": chat(server)}, judge=chat(judge), tasks=judged(100))
        assert "401" in project.run()["run"]["stop_reason"]
    assert len(server.requests) <= 2 and len(judge.requests) <= 2


def test_scattered_failures_that_come_back_first_do_not_trip_the_breaker():
    budget = Budget(LimitSettings())
    tickets = [budget.ticket() for _ in range(20)]
    for ticket in tickets[::2]:
        budget.count(ticket, True)
    assert budget.admit()
    for ticket, failed in ((1, True), (3, None)):
        budget.count(ticket, failed)
    assert budget.admit()
    budget.count(5, True)
    assert not budget.admit()


def test_until_decided_pays_for_little_that_it_does_not_use(project):
    with ChatServer(lambda request: "yes" if request.system else "no") as server:
        arms = {"a": chat(server, baseline=True), "b": chat(server, system="Agree.")}
        project.suite(arms=arms, tasks=questions(150))
        needed = project.run(until_decided=True, jobs=1)["run"]["dispatched"]
        run = project.run(until_decided=True, fresh=True)["run"]
    assert run["stop_reason"].startswith("decided")
    assert run["dispatched"] <= needed * 1.25 + 2 * cores() + 2


def test_stopping_ends_what_is_in_flight_and_sends_nothing_that_waits(project):
    stopper = Stopper()
    with ChatServer(Stall()) as server:
        project.suite(arms={"a": chat(server)}, tasks=questions(100))
        threading.Thread(
            target=lambda: (wait_until(lambda: len(server.requests) == 2), stopper.stop())
        ).start()
        with pytest.raises(Cancelled):
            project.run(stopper=stopper)
    assert len(server.requests) == 2
