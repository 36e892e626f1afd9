"""Nothing that was acknowledged is lost. CYCLEJUDGE_CRASH_ROUNDS sets the number of crashes."""
import contextlib
import os
import random
import shutil
import signal
import sqlite3
import threading
import time
from pathlib import Path

import pytest
import requests

from harness import QUICK, SUM_TESTS, Client, adder, cgroups_of, cyclejudge, descendants, until

PROGRAMS = {"AC": adder(300000), "WA": adder(extra="a++"), "RTE": adder(extra="abort()"), "CE": "?"}


@contextlib.contextmanager
def load(daemon, problem, acknowledged):
    """Submits from three connections, and notes the verdict that each acknowledged submission is owed."""
    over = threading.Event()

    def submit(seed):
        client, choices = Client(daemon.url, daemon.token), random.Random(seed)
        while not over.wait(choices.uniform(0, 0.08)):
            verdict = choices.choice(list(PROGRAMS))
            with contextlib.suppress(requests.RequestException):
                reply = client.call(
                    "POST",
                    "/v1/submissions",
                    {
                        "problem": problem,
                        "contestant": str(seed),
                        "language": "c",
                        "source": PROGRAMS[verdict],
                    },
                )
                if reply.ok:
                    acknowledged.append((reply.json(), verdict))

    threads = [threading.Thread(target=submit, args=(seed,)) for seed in range(3)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        over.set()
        for thread in threads:
            thread.join()


def check_stopped_database(daemon):
    with contextlib.closing(
        sqlite3.connect(f"file:{daemon.data}/store/cyclejudge.db?immutable=1", uri=True)
    ) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []
        assert db.execute("SELECT submission FROM judgings GROUP BY 1 HAVING count(*) != 1").fetchall() == []
        assert (
            db.execute(
                "SELECT judging FROM runs GROUP BY judging, test_index, repeat HAVING count(*) > 1"
            ).fetchall()
            == []
        )


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


def test_crashes_lose_nothing_and_leave_nothing(start):
    daemon, moments, acknowledged = start(), random.Random(1), []
    mounts = Path("/proc/self/mountinfo").read_text()
    with load(daemon, daemon.problem(repeats=3), acknowledged):
        for _ in range(int(os.environ.get("CYCLEJUDGE_CRASH_ROUNDS", "20"))):
            time.sleep(moments.uniform(0, 0.8))
            launcher, family = daemon.launcher, descendants(daemon.process.pid)
            assert cgroups_of(launcher)
            victims = moments.choice([[launcher], [daemon.process.pid], [launcher, daemon.process.pid]])
            for pid in victims:
                os.kill(pid, signal.SIGKILL)
            assert daemon.process.wait(30) in (1, -signal.SIGKILL), daemon.log.read_text()
            until(lambda: all(map(is_gone, family)))
            daemon.start()
            assert cgroups_of(launcher) == []
    assert len({submission["id"] for submission, _ in acknowledged}) == len(acknowledged) > 20
    assert [daemon.finish(submission)["verdict"] for submission, _ in acknowledged] == [
        verdict for _, verdict in acknowledged
    ]
    launcher = daemon.launcher
    assert cgroups_of(launcher)
    daemon.stop()
    check_stopped_database(daemon)
    assert cgroups_of(launcher) == [] and Path("/proc/self/mountinfo").read_text() == mounts


def test_sigterm_finishes_the_run_under_way_and_a_restart_the_queue(start):
    daemon = start()
    problem = daemon.problem(SUM_TESTS[:1])
    source = adder(extra="usleep(400000)")
    daemon.submit(problem, source)
    submissions = [daemon.submit(problem, source, wait=0) for _ in range(3)]
    until(daemon.boxed)
    daemon.stop()
    assert daemon.log.read_text().count(" judged ") >= 2
    daemon.start()
    assert [len(daemon.runs(daemon.finish(submission))) for submission in submissions] == [1, 1, 1]


def test_a_full_disk_pauses_and_recovers(start, tmp_path):
    data = tmp_path / "small/data"
    data.mkdir(parents=True)
    # The small disk exists only in the daemon's own mount namespace.
    daemon = start(
        folder=data.parent,
        wrapper=["unshare", "-m", "sh", "-c", f'mount -t tmpfs -o size=24m small {data} && exec "$@"', "sh"],
    )
    problem = daemon.problem()
    daemon.submit(problem, adder())
    waiting = [daemon.submit(problem, adder(rounds, "usleep(100000)"), wait=0) for rounds in range(4)]
    filler = Path(f"/proc/{daemon.process.pid}/root{data}/filler")
    with pytest.raises(OSError), filler.open("wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))
    reply = daemon.call(
        "POST", "/v1/submissions", {"problem": problem, "contestant": "x", "language": "c", "source": adder()}
    )
    assert (
        reply.status_code == 503 and "disk is full" in reply.json()["detail"] and reply.headers["Retry-After"]
    )
    assert daemon.call("GET", "/healthz").status_code == 503
    assert daemon.get(f"/v1/submissions/{waiting[-1]['id']}", wait=2)["status"] != "done"
    filler.unlink()
    assert [daemon.finish(submission)["verdict"] for submission in waiting] == ["AC"] * 4
    assert daemon.submit(problem, adder())["verdict"] == "AC"


def test_a_second_daemon_and_a_newer_database_are_refused(start):
    daemon = start()
    arguments = ["serve", "--data", daemon.data, "--listen", "127.0.0.1:0"]
    second = cyclejudge(*arguments)
    assert second.returncode == 1 and "already running" in second.stderr
    daemon.stop()
    with contextlib.closing(sqlite3.connect(daemon.data / "store/cyclejudge.db")) as db:
        db.execute("PRAGMA user_version = 999")
    newer = cyclejudge(*arguments)
    assert newer.returncode == 1 and "newer version" in newer.stderr


def test_a_backup_taken_under_load_restores(start, tmp_path):
    daemon, acknowledged = start(), []
    problem = daemon.problem()
    with load(daemon, problem, acknowledged):
        until(lambda: len(acknowledged) > 10)
        owed = list(acknowledged)
        assert "4 of them new" in daemon.cli("backup", tmp_path / "backup").stdout
        assert "0 of them new" in daemon.cli("backup", tmp_path / "backup").stdout
    assert daemon.cli("backup", daemon.data).returncode == 1
    daemon.stop()
    shutil.copytree(tmp_path / "backup", tmp_path / "restored/data")
    restored = start(folder=tmp_path / "restored")
    assert [restored.finish(submission)["verdict"] for submission, _ in owed] == [
        verdict for _, verdict in owed
    ]
    assert Client(restored.url, daemon.token).submit(problem, adder())["verdict"] == "AC"


def test_old_binaries_and_unreferenced_blobs_are_removed(start):
    daemon = start(QUICK + "[daemon]\ncache_mib = 2\nblob_grace_s = 1\n")
    problem = daemon.problem()
    assert [daemon.submit(problem, adder(rounds))["verdict"] for rounds in range(8)] == ["AC"] * 8
    assert sum(path.stat().st_size for path in daemon.data.glob("store/cache/*")) <= 3 << 20
    token = daemon.send(
        "POST", "/submissions?wait=true", {"source_code": adder(), "language_id": 50, "stdin": "7 7"}
    )["token"]
    assert len(list(daemon.data.glob("store/blobs/*"))) == 5
    daemon.send("DELETE", f"/submissions/{token}")
    until(lambda: len(list(daemon.data.glob("store/blobs/*"))) == 4)
    assert daemon.submit(problem, adder())["verdict"] == "AC"
