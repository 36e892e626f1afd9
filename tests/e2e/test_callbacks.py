import base64
import hashlib
import hmac
import http.server
import json
import threading

import pytest

from harness import QUICK, SETTLING, SUM_TESTS, adder, until


class Receiver(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append(
            (self.command, self.headers, self.rfile.read(int(self.headers["Content-Length"])))
        )
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 200)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    do_PUT = do_POST

    def log_message(self, *arguments):
        pass


@pytest.fixture
def receiver():
    with http.server.HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.received, server.statuses, server.url = [], [], f"http://127.0.0.1:{server.server_port}/done"
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def caller(start, receiver):
    return start(f"{QUICK}[callbacks]\nallow = 127.0.0.1:{receiver.server_port}\nfirst_retry_ms = 50\n")


def test_a_callback_is_signed_and_retried_until_it_is_taken(caller, receiver):
    receiver.statuses = [500, 302]
    submission = caller.submit(caller.problem(), adder(extra="a += a == 40"), callback_url=receiver.url)
    until(lambda: len(receiver.received) == 3 and not caller.get("/v1/callbacks")["callbacks"])
    method, headers, body = receiver.received[-1]
    moment, mac = (part.split("=")[1] for part in headers["Cyclejudge-Signature"].split(","))
    assert (
        mac
        == hmac.new(
            caller.get("/v1/callbacks")["secret"].encode(), f"{moment}.".encode() + body, hashlib.sha256
        ).hexdigest()
    )
    assert (method, json.loads(body)["id"], json.loads(body)["reason"]) == (
        "POST",
        submission["id"],
        "a secret test: the output is wrong",
    )


def test_a_callback_survives_a_crash(caller, receiver):
    receiver.statuses = [500] * 100
    caller.submit(caller.problem(), adder(), callback_url=receiver.url)
    until(lambda: [item for item in caller.get("/v1/callbacks")["callbacks"] if item["attempts"]])
    caller.kill()
    receiver.statuses, receiver.received = [], []
    caller.start()
    until(lambda: receiver.received and not caller.get("/v1/callbacks")["callbacks"])


def test_a_second_callback_tells_of_the_settled_score(start, receiver):
    daemon = start(f"{SETTLING}[callbacks]\nallow = 127.0.0.1:{receiver.server_port}\n")
    problem = daemon.problem(SUM_TESTS[:1], repeats=2)

    def told(submission):
        bodies = [json.loads(body) for _, _, body in receiver.received]
        return [(body["settled"], body["score"]) for body in bodies if body["id"] == submission["id"]]

    # The sleep lets the callback at `done` go out before settling can end.
    first = daemon.submit(problem, adder(1000000, "usleep(30000)"), contestant="a", callback_url=receiver.url)
    until(lambda: told(first))
    second = daemon.submit(problem, adder(1000001, "usleep(30000)"), contestant="b", callback_url=receiver.url)
    daemon.settle()
    until(lambda: not daemon.get("/v1/callbacks")["callbacks"])
    assert told(first) == [(True, first["score"]), (True, daemon.finish(first)["score"])]
    assert told(second) == [(False, second["score"]), (True, daemon.finish(second)["score"])]


def test_only_allowed_hosts_are_accepted(caller, receiver):
    order = {"problem": caller.problem(), "contestant": "x", "language": "c", "source": adder()}
    for url in (
        caller.url,
        f"http://127.0.0.1:{receiver.server_port}@{caller.url[7:]}/",
        receiver.url.replace("http", "ftp"),
        "nonsense",
    ):
        assert caller.call("POST", "/v1/submissions", {**order, "callback_url": url}).status_code == 422


def test_judge0_callbacks_are_put_in_base64(caller, receiver):
    token = caller.send(
        "POST", "/submissions", {"source_code": "print(1)", "language_id": 71, "callback_url": receiver.url}
    )["token"]
    method, _, body = until(lambda: receiver.received)[0]
    assert (method, json.loads(body)["token"], base64.b64decode(json.loads(body)["stdout"])) == (
        "PUT",
        token,
        b"1\n",
    )
