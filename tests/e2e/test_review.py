"""Flags from real disturbances, and graders' decisions on them."""
import statistics

import pytest

from harness import SUM_TESTS, adder, neighbour

WORK = adder(40000000)


@pytest.fixture
def flagged(daemon):
    """A submission whose three runs all lost their core, and its open flags of that kind."""
    problem = daemon.problem(SUM_TESTS[:1], repeats=3, limits={"cpu_ms": 5000})
    with neighbour(daemon.get("/v1/host")["cores"]):
        submission = daemon.submit(problem, WORK)
    return (
        submission,
        daemon.get("/v1/flags", submission=submission["id"], state="open", kind="preempted")["flags"],
    )


def test_a_disturbed_run_is_flagged_with_its_evidence(daemon, flagged):
    submission, flags = flagged
    assert len(flags) == 3 and "preempted" in daemon.ranking(submission["problem"])[0]["flags"]
    assert (
        "lost its core" in flags[0]["detail"]
        and flags[0]["evidence"]["observed"] > flags[0]["evidence"]["expected"]
    )
    assert len(daemon.get(f"/v1/flags/{flags[0]['id']}")["runs"]) == 3
    assert submission["id"] in [
        case["submission"] for case in daemon.get("/v1/review-queue", limit=1000)["submissions"]
    ]
    assert any(run["conditions"] == "disturbed" for run in daemon.get("/v1/host/conditions")["runs"])


def test_decisions_are_kept_and_the_ranking_follows(daemon, flagged):
    submission, (first, second, third) = flagged
    grader = daemon.role("grader", "second grader")
    voided = grader.send(
        "POST", f"/v1/flags/{first['id']}/review", {"decision": "void", "note": "a backup ran"}
    )
    assert (voided["state"], voided["review"]["by"], voided["review"]["note"]) == (
        "voided",
        "second grader",
        "a backup ran",
    )
    kept = [run["cycles"] for run in daemon.runs(submission) if run["scored"]]
    assert (
        len(kept) == 2
        and abs(daemon.ranking(submission["problem"])[0]["cycles"] - statistics.median(kept)) <= 1
    )
    assert grader.call("POST", f"/v1/flags/{first['id']}/review", {"decision": "accept"}).status_code == 409

    grader.send("POST", f"/v1/flags/{second['id']}/review", {"decision": "rerun"})
    daemon.finish(submission)
    assert [run["scored"] for run in daemon.runs(submission)] == [False, False, True, True]
    decided = grader.send("POST", f"/v1/submissions/{submission['id']}/review", {"decision": "accept"})[
        "flags"
    ]
    assert (
        third["id"] in [flag["id"] for flag in decided]
        and daemon.ranking(submission["problem"])[0]["flags"] == []
    )
    assert {
        review["decision"] for review in daemon.get(f"/v1/submissions/{submission['id']}/history")["reviews"]
    } == {"void", "rerun", "accept"}


def test_voiding_every_run_takes_the_entry_off_the_ranking(daemon, flagged):
    submission, _ = flagged
    daemon.send("POST", f"/v1/submissions/{submission['id']}/review", {"decision": "void"})
    assert daemon.ranking(submission["problem"]) == [] and daemon.finish(submission)["score"] is None


def test_replacing_is_bounded_and_replaced_runs_need_no_decision(start):
    daemon = start("[measurement]\nspacing_ms = 0\npatience_ms = 60000\n")
    with neighbour(daemon.get("/v1/host")["cores"]):
        submission = daemon.submit(daemon.problem(SUM_TESTS[:1], repeats=2, limits={"cpu_ms": 5000}), WORK)
    scored = {run["id"]: run["scored"] for run in daemon.runs(submission)}
    assert 2 < len(scored) <= 8 and sum(scored.values()) == 2
    flags = daemon.get("/v1/flags")["flags"]
    assert {flag["state"] for flag in flags} == {"open", "replaced"}
    assert all(flag["state"] == ("open" if scored[flag["run"]] else "replaced") for flag in flags)


def test_kernel_work_is_flagged_and_is_no_disturbance(daemon):
    source = adder(
        extra='int fd = open("/dev/zero", O_RDONLY); static char z[1 << 20]; while (clock() < CLOCKS_PER_SEC / 5) read(fd, z, sizeof z)'
    )
    assert "kernel_heavy" in daemon.submit(daemon.problem(SUM_TESTS[:1]), source)["flags"]


def test_a_run_too_short_to_judge_says_so(daemon):
    runs = daemon.runs(daemon.submit(daemon.problem(repeats=5), adder()))
    assert {run["conditions"] for run in runs if run["task_clock_ns"] < 5000000} == {"too_short"}
    (longer,) = daemon.runs(daemon.submit(daemon.problem(SUM_TESTS[:1], limits={"cpu_ms": 5000}), WORK))
    assert longer["task_clock_ns"] >= 5000000 and longer["conditions"] != "too_short"
