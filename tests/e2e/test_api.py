"""Requests as front-ends send them, right and wrong."""
import concurrent.futures
import json
import re

import pytest

from harness import SUM_TESTS, Client, adder, c, until

ORDER = {"contestant": "team", "language": "c", "source": adder()}


def test_a_submission_is_acknowledged_and_then_waited_for(daemon):
    reply = daemon.call("POST", "/v1/submissions", {**ORDER, "problem": daemon.problem()})
    assert reply.status_code == 202 and reply.headers["Location"] == f"/v1/submissions/{reply.json()['id']}"
    assert daemon.finish(reply.json())["verdict"] == "AC"


def test_a_wait_that_runs_out_gives_202(daemon):
    reply = daemon.call(
        "POST",
        "/v1/submissions?wait=0.05",
        {**ORDER, "problem": daemon.problem(), "source": adder(extra="usleep(200000)")},
    )
    assert reply.status_code == 202 and (reply.json()["verdict"], reply.json()["score"]) == (None, None)
    assert (
        daemon.call("POST", "/v1/submissions?wait=60", {**ORDER, "problem": daemon.problem()}).status_code
        == 200
    )


def test_the_verdict_is_known_while_the_repeats_go_on(daemon):
    submission = daemon.submit(daemon.problem(repeats=10), adder(extra="usleep(50000)"), wait=0)
    seen = until(
        lambda: (now := daemon.get(f"/v1/submissions/{submission['id']}"))["status"] == "measuring" and now
    )
    assert seen["verdict"] == "AC"
    daemon.finish(submission)


def test_one_idempotency_key_is_one_submission(daemon):
    order, key = {**ORDER, "problem": daemon.problem()}, {"Idempotency-Key": "once"}
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        replies = pool.map(
            lambda _: Client(daemon.url, daemon.token).send("POST", "/v1/submissions", order, headers=key),
            range(8),
        )
    assert len({reply["id"] for reply in replies}) == 1
    assert daemon.call("POST", "/v1/submissions", {**order, "contestant": "other"}, key).status_code == 409


@pytest.mark.parametrize(
    "change, status, word",
    [
        ({"problem": "nowhere"}, 404, "nowhere"),
        ({"language": "cobol"}, 422, "cobol"),
        ({"contestant": ""}, 422, "contestant"),
        ({"contestant": "a\nb"}, 422, "contestant"),
        ({"contestant": "a\0b"}, 422, "contestant"),
        ({"contestant": 4}, 422, "contestant"),
        ({"source": None}, 422, "source"),
        ({"source_base64": "AAAA"}, 422, "source"),
        ({"source": None, "source_base64": "!"}, 422, "base64"),
        ({"colour": "red"}, 422, "colour"),
        ({"source": "x" * (2 << 20)}, 413, "source"),
        ({"callback_url": "http://127.0.0.1:1/"}, 422, "allowlist"),
    ],
)
def test_a_bad_submission_names_the_cause_and_changes_nothing(daemon, change, status, word):
    problem = daemon.problem()
    reply = daemon.call("POST", "/v1/submissions", {**ORDER, "problem": problem, **change})
    assert reply.status_code == status and word in reply.json()["detail"]
    assert daemon.get("/v1/submissions", problem=problem)["submissions"] == []


@pytest.mark.parametrize(
    "change, word",
    [
        ({"tests": []}, "tests"),
        ({"tests": [{"input": "1"}]}, "tests[0].answer"),
        ({"tests": SUM_TESTS * 2}, "twice"),
        ({"repeats": 0}, "repeats"),
        ({"limits": {"cpu_ms": 0}}, "limits.cpu_ms"),
        ({"limits": {"cpu": 1}}, "limits.cpu"),
        ({"rank_by": "luck"}, "rank_by"),
        ({"checker": {"flags": "float_tolerance"}}, "float_tolerance"),
        ({"checker": {"kind": "validator", "language": "c", "source": "oops"}}, "does not build"),
        ({"tests": [{"input_sha256": "0" * 64, "answer": ""}]}, "input_sha256"),
    ],
)
def test_a_bad_problem_names_the_cause_and_changes_nothing(daemon, change, word):
    problem = daemon.problem()
    reply = daemon.call("PUT", f"/v1/problems/{problem}", {"tests": SUM_TESTS, **change})
    assert reply.status_code == 422 and word in reply.json()["detail"]
    assert daemon.get(f"/v1/problems/{problem}")["revision"] == 1


def test_a_metric_is_refused_where_it_cannot_be_measured(start):
    reply = start("[counters]\nuse_pmu = false\n").call(
        "PUT", "/v1/problems/p", {"tests": SUM_TESTS, "rank_by": "instructions"}
    )
    assert reply.status_code == 422 and "instructions" in reply.json()["detail"]


@pytest.mark.parametrize(
    "method, path, body, status",
    [
        ("POST", "/v1/submissions", b"{", 400),
        ("POST", "/v1/submissions", b"[]", 400),
        ("POST", "/v1/submissions", b"", 400),
        ("POST", "/v1/submissions", b'{"a": 1, "a": 2}', 400),
        ("POST", "/v1/submissions", b'{"a": "\xff"}', 400),
        ("POST", "/v1/submissions", b"[" * 100000, 413),
        ("POST", "/v1/submissions?wait=soon", b"{}", 422),
        ("GET", "/v1/submissions/999999", b"", 404),
        ("GET", "/v1/submissions/x", b"", 404),
        ("GET", "/v1/submissions/999999/runs", b"", 404),
        ("GET", "/v1/submissions/999999/source", b"", 404),
        ("GET", "/v1/problems/x/ranking", b"", 404),
        ("GET", "/v1/contests/x/standings", b"", 404),
        ("GET", "/v1/problems/a%00b", b"", 400),
        ("PUT", "/v1/problems/..%2Fx", b"{}", 422),
        ("GET", "/v1/blobs/..%2Fcyclejudge.db", b"", 404),
        ("GET", "/v1/flags?state=odd", b"", 422),
        ("GET", "/v1/flags?cursor=x", b"", 422),
        ("GET", "/v1/flags?limit=1&limit=2", b"", 422),
        ("GET", "/v1/host?x=1", b"", 422),
        ("DELETE", "/v1/host", b"", 405),
        ("GET", "/v2", b"", 404),
    ],
)
def test_a_bad_request_gets_a_problem_document(daemon, method, path, body, status):
    reply = daemon.call(method, path, data=body)
    assert (reply.status_code, reply.json()["status"]) == (status, status)


def test_files_as_people_save_them(daemon):
    tests = [{"input": "\ufeff1 2\r\n", "answer": "\ufeff3\r\n"}]
    daemon.send(
        "PUT", "/v1/problems/saved", data=("\ufeff" + json.dumps({"tests": tests, "repeats": 1})).encode()
    )
    assert daemon.submit("saved", "\ufeff" + adder().replace("\n", "\r\n"))["verdict"] == "AC"
    wrapped = "cHJpbnQoc3VtKG1hcChpbnQs\r\naW5wdXQoKS5zcGxpdCgpKSkp\n"
    order = {"problem": "saved", "contestant": "x", "language": "python", "source_base64": wrapped}
    assert daemon.send("POST", "/v1/submissions?wait=60", order)["verdict"] == "AC"


def test_output_that_is_not_utf8_gives_valid_json(daemon):
    submission = daemon.submit(daemon.problem(), c(r'fwrite("\xff\0z", 1, 3, stdout);'))
    assert submission["verdict"] == "WA" and "\ufffd" in daemon.runs(submission)[0]["output"]


def test_lists_are_paged(daemon):
    problem = daemon.problem()
    ids = [daemon.submit(problem, adder())["id"] for _ in range(5)]
    seen, cursor = [], None
    for size in (2, 2, 1):
        page = daemon.get("/v1/submissions", problem=problem, limit=2, cursor=cursor)
        assert len(page["submissions"]) == size
        seen, cursor = seen + [item["id"] for item in page["submissions"]], page["next_cursor"]
    assert (seen, cursor) == (ids[::-1], None)


def test_metrics_and_the_log_tell_of_each_submission(start):
    daemon = start()
    daemon.submit(daemon.problem(), adder(), contestant='a"b')
    text = daemon.call("GET", "/metrics").text
    assert 'cyclejudge_verdicts_total{verdict="AC"} 1\n' in text and "cyclejudge_runs_total 2\n" in text
    assert all(
        re.fullmatch(r'# (HELP|TYPE) .*|[a-z_]+(\{[a-z]+="\w+"\})? \d+', line) for line in text.splitlines()
    )
    until(lambda: " judged " in daemon.log.read_text())
    events = {
        line.split()[1]: json.loads(line.split(" ", 2)[2]) for line in daemon.log.read_text().splitlines()
    }
    assert events["submitted"]["contestant"] == 'a"b' and events["judged"]["verdict"] == "AC"
