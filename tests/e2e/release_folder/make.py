"""Makes this folder's fixture with a build of release fce38fb: a data folder, and what that release said of it.

Usage: PYTHONPATH=tests/e2e python3 tests/e2e/release_folder/make.py PATH/TO/cyclejudge
"""
import contextlib
import json
import sqlite3
import sys
import tempfile
from pathlib import Path

from harness import SUM_TESTS, Daemon, neighbour, now

HERE = Path(__file__).parent
CONFIG = "[daemon]\nmachine = judge\n[counters]\nuse_pmu = false\n[measurement]\nspacing_ms = 0\npatience_ms = 0\n"
CHECKER = "import sys\nsys.exit(42 if abs(int(input()) - int(open(sys.argv[2]).read())) <= 1 else 43)\n"
IN_THE_KERNEL = 'static char z[1 << 20]; for (int fd = open("/dev/zero", 0); clock() < 200000;) read(fd, z, sizeof z)'


def program(rounds, extra=""):
    return (
        "#include <fcntl.h>\n#include <stdio.h>\n#include <time.h>\n#include <unistd.h>\n"
        'int main(void) { long a, b; unsigned long x = 3; scanf("%ld %ld", &a, &b);\n'
        f'for (long i = 0; i < {rounds}; i++) x = x * x + 1; {extra}; printf("%ld\\n", a + b + (x == 42)); }}\n'
    )


def fill(daemon):
    tests, limits = SUM_TESTS[:1], {"cpu_ms": 5000}
    checker = {"kind": "validator", "language": "python", "source": CHECKER}
    daemon.send("PUT", "/v1/problems/sum", {"tests": tests, "repeats": 3})
    daemon.send("PUT", "/v1/problems/near", {"tests": tests, "repeats": 2, "checker": checker})
    daemon.send("PUT", "/v1/problems/once", {"tests": tests, "repeats": 1, "limits": limits})
    daemon.send("PUT", "/v1/problems/late", {"tests": SUM_TESTS, "repeats": 2})
    front_end, grader, revoked = daemon.role("submitter"), daemon.role("grader"), daemon.role("grader", "former")
    daemon.call("DELETE", f"/v1/tokens/{daemon.get('/v1/tokens')['tokens'][-1]['id']}")
    start = now()
    for name, rounds in ("ada", 2000000), ("ben", 2000001), ("cy", 20000000):
        front_end.submit("sum", program(rounds), contestant=name)
    front_end.submit("sum", program(0, "a++"), contestant="dee")
    front_end.submit("near", program(0, "a++"), contestant="cy")
    front_end.submit("near", program(10000000), contestant="ada")
    daemon.send("PUT", "/v1/contests/cup", {"problems": ["sum", "near"], "start": start, "end": now()})
    front_end.submit("once", program(0, IN_THE_KERNEL), contestant="kernel")
    with neighbour(daemon.get("/v1/host")["cores"]):
        front_end.submit("once", program(40000000), contestant="open")
        reviewed = front_end.submit("once", program(40000001), contestant="reviewed")
    grader.send("POST", f"/v1/submissions/{reviewed['id']}/review", {"decision": "accept", "note": "a backup ran"})
    paths = [f"/v1/problems/{name}/ranking" for name in ("sum", "near", "once")]
    paths += ["/v1/contests/cup/standings", "/v1/tokens", "/v1/flags", f"/v1/submissions/{reviewed['id']}/history"]
    paths += [f"/v1/submissions/{number}" for number in range(1, reviewed["id"] + 1)]
    replies = {path: daemon.get(path) for path in paths}
    daemon.stop()
    daemon.arguments += ["--cores", "none"]
    daemon.start()
    unfinished = daemon.submit("late", program(0), wait=0)["id"]
    tokens = {"submitter": front_end.token, "grader": grader.token, "revoked": revoked.token}
    return {"tokens": tokens, "unfinished": unfinished, "replies": replies}


with tempfile.TemporaryDirectory() as folder:
    with Daemon(folder, CONFIG, program=sys.argv[1]) as daemon:
        facts = fill(daemon)
    files = [daemon.data / "admin.token", *(path for path in daemon.data.glob("store/blobs/**/*") if path.is_file())]
    facts["files"] = {str(path.relative_to(daemon.data)): path.read_text() for path in files}
    with contextlib.closing(sqlite3.connect(daemon.data / "store/cyclejudge.db")) as db:
        pragmas = [f"PRAGMA {name} = {db.execute(f'PRAGMA {name}').fetchone()[0]};" for name in ("application_id", "user_version")]
        texts = {"database.sql": "\n".join([*pragmas, *db.iterdump()]), "facts.json": json.dumps(facts, separators=(",", ":"))}
        machine_class, toolchain = db.execute("SELECT machine_class, toolchain FROM judgings").fetchone()
    for name, text in texts.items():
        (HERE / name).write_text(text.replace(machine_class, "RELEASE_CLASS").replace(toolchain, "RELEASE_COMPILER") + "\n")
print(machine_class, toolchain)
