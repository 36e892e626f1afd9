"""How well the ranking holds. CYCLEJUDGE_COPIES, CYCLEJUDGE_PAUSE_S and CYCLEJUDGE_SETTLE_S shorten or lengthen it."""
import itertools
import os
import signal
import statistics
import subprocess
import time
from dataclasses import dataclass, field

import common
from common import DONE, PROGRAMS, accepted, build, say, share, source
from harness import neighbour

COPIES = int(os.environ.get("CYCLEJUDGE_COPIES", "5"))
PAUSE_S = int(os.environ.get("CYCLEJUDGE_PAUSE_S", "120"))
SETTLE_S = os.environ.get("CYCLEJUDGE_SETTLE_S")


@dataclass
class Program:
    """One of the benchmark's programs, and what was found about it."""

    name: str
    kind: str
    held_out: bool = True
    more_percent: int = 0
    language: str = "c"
    problem: str = ""
    command: list = field(default_factory=list)
    cpu_times: list = field(default_factory=list)
    at_done: list = field(default_factory=list)
    ties_at_done: list = field(default_factory=list)

    def text(self, copy, percent=100):
        """Copies differ by a constant, so that no two build the same program."""
        if self.language == "python":
            return (PROGRAMS / "words.py").read_text() + f"COPY = {copy}\n"
        if self.language == "java":
            return (PROGRAMS / "Main.java").read_text().replace("class Main {", f"class Main {{ static int copy = {copy};")
        return source(self.name, percent) + f"volatile int copy = {copy + 1};\n"

    def prepare(self, daemon):
        self.problem = daemon.problem(DONE, repeats=5)
        if self.language == "python":
            self.command = ["/usr/bin/python3", PROGRAMS / "words.py"]
        elif self.language == "java":
            classes = common.folder()
            subprocess.run(["javac", "-d", classes, PROGRAMS / "Main.java"], check=True)
            self.command = ["/usr/bin/java", "-XX:+UseSerialGC", "-cp", classes, "Main"]
        else:
            self.command = [build(self.text(0))]


def programs():
    """Those that are not held out are of the kinds in the trace on which the method was chosen."""
    return [
        Program("chain", "compute-bound", held_out=False, more_percent=1),
        Program("sort", "compute-bound", held_out=False),
        Program("lcs", "compute-bound", more_percent=1),
        Program("queens", "compute-bound"),
        Program("unions", "cache-bound", held_out=False, more_percent=3),
        Program("segments", "cache-bound", held_out=False, more_percent=3),
        Program("scatter", "cache-bound", more_percent=3),
        Program("tree", "cache-bound"),
        Program("search", "cache-bound"),
        Program("sieve", "cache-bound"),
        Program("Python", "in a runtime", language="python"),
        Program("Java", "in a runtime", language="java"),
    ]


def plain_cpu_time(daemon, command, core):
    """The median of five plain pinned runs. The daemon is stopped meanwhile, before it has gone back to settling."""
    times, before = [], os.sched_getaffinity(0)
    daemon.process.send_signal(signal.SIGSTOP)
    os.sched_setaffinity(0, [core])
    for _ in range(5):
        silence = [(os.POSIX_SPAWN_OPEN, 1, "/dev/null", os.O_WRONLY, 0)]
        usage = os.wait4(os.posix_spawn(command[0], command, {}, file_actions=silence), 0)[2]
        times.append(usage.ru_utime + usage.ru_stime)
    os.sched_setaffinity(0, before)
    daemon.process.send_signal(signal.SIGCONT)
    return statistics.median(times)


def relative(values):
    return 100 * statistics.stdev(values) / statistics.mean(values)


def entries_named(daemon, program, prefix):
    return [entry for entry in daemon.ranking(program.problem) if entry["contestant"].startswith(prefix)]


def send_copy(daemon, program, copy, core):
    done = accepted(daemon.submit(program.problem, program.text(copy), program.language, f"copy {copy}"))
    ranks = {entry["contestant"]: entry["rank"] for entry in entries_named(daemon, program, "copy")}
    program.ties_at_done += [ranks[f"copy {earlier}"] == ranks[f"copy {copy}"] for earlier in range(copy)]
    program.at_done.append(done)
    program.cpu_times.append(plain_cpu_time(daemon, program.command, core))
    if program.more_percent and copy % 2 == 0:
        heavier = program.text(copy, 100 + program.more_percent)
        accepted(daemon.submit(program.problem, heavier, program.language, f"more {copy}"))


def wait_until_settled(daemon):
    started = time.monotonic()
    while daemon.get("/v1/host")["settling"]:
        time.sleep(2)
    return time.monotonic() - started


def report_program(daemon, program):
    """Returns the gain, and the truths that the totals count."""
    copies, heavier = entries_named(daemon, program, "copy"), entries_named(daemon, program, "more")
    scores = {entry["submission"]: entry["value"] for entry in copies}
    cpu, score = relative(program.cpu_times), relative(scores.values())
    truths = {
        "copies tie at done": program.ties_at_done,
        "copies tie once settled": [a["rank"] == b["rank"] for a, b in itertools.combinations(copies, 2)],
        "the interval at done holds the settled score": [
            done["score"]["low"] <= scores[done["id"]] <= done["score"]["high"] for done in program.at_done
        ],
        "more work ranks lower": [more["rank"] > copy["rank"] for more in heavier for copy in copies],
        "more work ranks higher": [more["rank"] < copy["rank"] for more in heavier for copy in copies],
    }
    width = statistics.median(done["score"]["high"] / done["score"]["value"] - 1 for done in program.at_done)
    figures = (
        f"CPU time {cpu:.2f}%, score {score:.2f}%: {cpu / score:.1f} times smaller; +{width:.1%} at done; "
        f"{statistics.median(entry['rounds'] for entry in copies):.0f} rounds; ties {share(truths['copies tie once settled'])}"
    )
    if heavier:
        ratio = statistics.mean(entry["value"] for entry in heavier) / statistics.mean(scores.values())
        figures += f"; {program.more_percent}% more scores {ratio:.4f}, lower {share(truths['more work ranks lower'])}"
    say(f"{program.name}{' (held out)' * program.held_out}, {statistics.median(program.cpu_times) * 1000:.0f} ms", figures)
    return cpu / score, truths


def spread():
    """copies sent minutes apart, beside a neighbour that streams memory half the time"""
    suite, hog = programs(), build(source("neighbour"))
    with common.daemon(f"[measurement]\nsettle_s = {SETTLE_S}\n" if SETTLE_S else "") as daemon:
        host = daemon.get("/v1/host")
        for program in suite:
            program.prepare(daemon)
        with neighbour(host["service_cores"], [hog, 1]):
            due = time.monotonic()
            for copy in range(COPIES):
                time.sleep(max(due - time.monotonic(), 0))
                due = time.monotonic() + PAUSE_S
                for program in suite:
                    send_copy(daemon, program, copy, host["cores"][0])
            say("settled, after the last copy", f"{wait_until_settled(daemon):.0f} s")
        gains, truths = zip(*(report_program(daemon, program) for program in suite))
    say("geometric mean", f"{statistics.geometric_mean(gains):.1f} times smaller")
    for kind in dict.fromkeys(program.kind for program in suite):
        own = [index for index, program in enumerate(suite) if program.kind == kind]
        say(kind, f"{statistics.geometric_mean(gains[index] for index in own):.1f} times smaller")
        for name in truths[0]:
            say(f"  {name}", share([truth for index in own for truth in truths[index][name]]))


def delays(daemon, problem, text):
    """The seconds from the POST to the verdict, and to done."""
    started = time.perf_counter()
    submission = daemon.submit(problem, text, wait=0)
    while not submission["verdict"]:
        time.sleep(0.002)
        submission = daemon.get(f"/v1/submissions/{submission['id']}")
    verdict_s = time.perf_counter() - started
    accepted(daemon.finish(submission))
    return verdict_s, time.perf_counter() - started


def settling():
    """20 cache-bound entries of about 100 ms, each with 1% more work than the last, and live submissions meanwhile"""
    entrant, live = Program("unions", "cache-bound"), Program("chain", "compute-bound")
    with common.daemon() as daemon:
        entrant.prepare(daemon)

        def time_live(copies):
            times = []
            for copy in copies:
                time.sleep(1.2)
                times.append(delays(daemon, daemon.problem(DONE, repeats=5), live.text(copy)))
            return times

        idle = time_live(range(8))
        for copy in range(20):
            last = daemon.submit(entrant.problem, entrant.text(copy, 400 + 4 * copy), contestant=str(copy), wait=0)
        daemon.finish(last)
        started = time.monotonic()
        busy = time_live(range(8, 24))
        assert daemon.get("/v1/host")["settling"]
        wait_until_settled(daemon)
        entries = daemon.ranking(entrant.problem)
        run_ms = statistics.median(entry["task_clock_ns"] for entry in entries) / 1e6
        say(f"20 entries of {run_ms:.0f} ms are settled after", f"{time.monotonic() - started:.0f} s")
        idle += time_live(range(24, 32))
    entries.sort(key=lambda entry: int(entry["contestant"]))
    say("their ranks, by work", " ".join(str(entry["rank"]) for entry in entries))
    for column, name in enumerate(["verdict", "done"]):
        alone, beside = (statistics.median(each[column] for each in times) * 1000 for times in (idle, busy))
        say(f"POST to {name}", f"{beside:.0f} ms while settling, {alone:.0f} ms otherwise: {beside / alone:.2f} times")
