"""Every route with every role, and what a submitter may learn."""
import json
import re

import pytest

from contract import OPERATIONS
from harness import ROOT, Client, adder, c

ROLES = ["submitter", "grader", "admin", "worker"]


@pytest.fixture(scope="module")
def clients(daemon):
    return {
        **{role: daemon.role(role) for role in ROLES},
        "nobody": Client(daemon.url, None),
        "stranger": Client(daemon.url, "0" * 64),
    }


def test_the_document_has_exactly_the_daemons_routes(daemon):
    sources = "".join(path.read_text() for path in ROOT.glob("api/*/*.c"))
    assert set(re.findall(r'\{"([A-Z]+)",\s+"(/[^"]*)",\s+ACCESS_', sources)) == set(OPERATIONS)
    assert daemon.call("GET", "/openapi.yaml").content == (ROOT / "schema/openapi.yaml").read_bytes()


@pytest.mark.parametrize("method, path", OPERATIONS)
def test_a_route_admits_its_roles_and_no_others(clients, method, path):
    operation = OPERATIONS[method, path]
    for who, client in clients.items():
        status = client.call(method, path.replace("{id}", "987654")).status_code
        if operation.get("security") == [] or who in [*operation["x-roles"], "admin"]:
            assert status not in (401, 403) and status < 500, who
        else:
            assert status == (403 if who in ROLES else 401), who


def test_tokens_are_stored_hashed_and_can_be_revoked(daemon):
    client = daemon.role("grader")
    for path in [*daemon.data.glob("store/cyclejudge.db*"), daemon.log]:
        assert (
            client.token.encode() not in path.read_bytes() and daemon.token.encode() not in path.read_bytes()
        )
    assert client.token not in json.dumps(daemon.get("/v1/tokens"))
    daemon.send("DELETE", f"/v1/tokens/{client.get('/v1/token')['id']}")
    assert client.call("GET", "/v1/host").status_code == 401
    assert (daemon.data / "admin.token").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "leak", ['printf("%d", a)', 'fprintf(stderr, "%d", a); return 1', "return a % 256", "raise(SIGSYS)"]
)
def test_a_submitter_learns_nothing_of_a_secret_test(daemon, clients, leak):
    problem = daemon.problem(
        [
            {"name": "shown", "input": "1", "answer": "yes", "sample": True},
            {"name": "classified", "input": "777211", "answer": "888222"},
        ]
    )
    front_end = clients["submitter"]
    submission = front_end.submit(
        problem, c(f'int a; scanf("%d", &a); if (a == 1) return !puts("yes"); {leak};')
    )
    assert submission["verdict"] in ("WA", "RTE") and not re.search(r"\d|SIG", submission["reason"])
    assert [run["test"] for run in front_end.runs(submission)] == ["shown"]
    seen = json.dumps(
        [submission, front_end.get(f"/v1/problems/{problem}"), front_end.get("/v1/submissions", limit=1)]
    )
    assert not re.search(r"classified|(?<![.\d])(777211|888222)|sha256", seen)
    assert (
        "classified" in clients["grader"].finish(submission)["reason"]
        and len(clients["grader"].runs(submission)) == 2
    )


def test_a_submitter_reads_only_the_sources_that_it_sent(daemon, clients):
    path = f"/v1/submissions/{daemon.submit(daemon.problem(), adder())['id']}/source"
    assert clients["submitter"].call("GET", path).status_code == 403
    assert clients["grader"].get(path)["source"] == adder()


def test_the_default_listener_is_loopback():
    assert "\nlisten = 127.0.0.1:7380\n" in (ROOT / "schema/defaults.conf").read_text()
