"""CYCLEJUDGE_ROUNDS sets how often each program is submitted twice."""
import contextlib
import os
import statistics
import time

import common
from common import accepted, build, say, source
from harness import c, neighbour

ROUNDS = int(os.environ.get("CYCLEJUDGE_ROUNDS", "4"))
TUNED = ["chain", "sort", "lcs", "scatter", "sieve", "matrix"]
HELD_OUT = ["queens", "search", "collatz", "tree", "bodies", "table"]
SCALABLE = ["chain", "lcs"]
DONE = [{"input": "", "answer": "done"}]


def plain_cpu_time(program, core):
    """The median of five plain pinned runs."""
    times, before = [], os.sched_getaffinity(0)
    os.sched_setaffinity(0, [core])
    for _ in range(5):
        usage = os.wait4(
            os.posix_spawn(
                program, [program], {}, file_actions=[(os.POSIX_SPAWN_OPEN, 1, "/dev/null", os.O_WRONLY, 0)]
            ),
            0,
        )[2]
        times.append(usage.ru_utime + usage.ru_stime)
    os.sched_setaffinity(0, before)
    return statistics.median(times)


def relative(values):
    return 100 * statistics.stdev(values) / statistics.mean(values)


def share(truths):
    return f"{sum(truths)} of {len(truths)}"


def measure(daemon, core, programs):
    scores, times, widths = ({name: [] for name in programs} for _ in range(3))
    attempts, ties, lower, higher, doubles = [], [], [], [], []
    for _ in range(ROUNDS):
        for name, program in programs.items():
            problem = daemon.problem(DONE, repeats=5)
            for copy in "ab":
                submission = accepted(daemon.submit(problem, source(name), contestant=copy))
                scores[name].append(submission["score"]["cycles"])
                widths[name].append(100 * (submission["score"]["high"] / submission["score"]["cycles"] - 1))
                attempts.append(len(daemon.runs(submission)))
                times[name].append(plain_cpu_time(program, core))
            ties.append(daemon.ranking(problem)[1]["rank"] == 1)
            if name in SCALABLE:
                for percent in (105, 200):
                    accepted(daemon.submit(problem, source(name, percent), contestant=str(percent)))
                entries = {entry["contestant"]: entry for entry in daemon.ranking(problem)}
                lower += [entries["105"]["rank"] > entries[copy]["rank"] for copy in "ab"]
                higher += [entries["105"]["rank"] < entries[copy]["rank"] for copy in "ab"]
                doubles.append(entries["200"]["cycles"] / entries["b"]["cycles"])
    gains = {name: relative(times[name]) / relative(scores[name]) for name in programs}
    for name in programs:
        say(
            f"  {name}{' (held out)' * (name in HELD_OUT)}, {statistics.median(times[name]) * 1000:.0f} ms",
            f"CPU time {relative(times[name]):.2f}%, score {relative(scores[name]):.2f}%: {gains[name]:.1f} times smaller; "
            f"interval ±{statistics.median(widths[name]):.1f}%",
        )
    say("  geometric mean", f"{statistics.geometric_mean(gains.values()):.1f} times smaller")
    say("  runs for each test", f"{statistics.mean(attempts):.1f}")
    say("  two copies tie", share(ties))
    say("  5% more work ranks lower", f"{share(lower)}; higher, {share(higher)}")
    say("  twice the work scores", f"{min(doubles):.3f} to {max(doubles):.3f}")


def spread():
    """the spread of scores over resubmissions, against that of the median CPU time of five plain pinned runs"""
    programs, hog = {name: build(source(name)) for name in TUNED + HELD_OUT}, build(source("neighbour"))
    with common.daemon() as daemon:
        host = daemon.get("/v1/host")
        say("on the host as it is", "")
        measure(daemon, host["cores"][0], programs)
        say("beside a neighbour on each core that streams memory half the time", "")
        with neighbour(host["cores"] + host["service_cores"], [hog, 1]):
            measure(daemon, host["cores"][0], programs)


def flags():
    """the share of runs that are flagged as disturbed"""
    hog = build(source("neighbour"))
    with common.daemon("[measurement]\npatience_ms = 0\nspacing_ms = 0\n") as daemon:
        host, problem = daemon.get("/v1/host"), daemon.problem(DONE, repeats=5, limits={"cpu_ms": 5000})
        conditions = {
            "nothing injected": contextlib.nullcontext,
            "a spinning process on the measuring core": lambda: neighbour(host["cores"]),
            "memory streamed on the other cores": lambda: neighbour(host["service_cores"], [hog]),
        }
        flagged, slowed = {name: [] for name in conditions}, []
        for program in (TUNED + HELD_OUT) * 2:
            for name, condition in conditions.items():
                with condition():
                    # The neighbour first has to get its pages.
                    time.sleep(0.8)
                    runs = daemon.runs(accepted(daemon.submit(problem, source(program))))
                marks = [bool(set(run["flags"]) - {"kernel_heavy", "unstable"}) for run in runs]
                flagged[name] += marks
                if condition is contextlib.nullcontext:
                    usual = statistics.median(run["cycles"] for run in runs)
                else:
                    slowed += [mark for mark, run in zip(marks, runs) if run["cycles"] > 1.2 * usual]
    for name, truths in flagged.items():
        say(name, f"{share(truths)}: {100 * statistics.mean(truths):.0f}%")
    say("of the disturbed runs, those that took 20% more cycles", share(slowed))


TRICKS = {
    "nothing": "",
    "sleeping": "usleep(700)",
    "yielding": "sched_yield()",
    "a second thread": "pthread_t t; pthread_create(&t, NULL, (void *)getpid, NULL); pthread_join(t, NULL)",
    "wide vectors": "for (int i = 0; i < 5000; i++) wide = wide * wide + 1",
    "thrashing the cache": "for (int i = 0; i < 20000; i++) far[(at += 4160) % sizeof far]++",
}


def gaming():
    """the same work with a trick between its pieces, which must neither lower the score nor buy more runs"""
    before = """#ifdef __x86_64__\n#pragma GCC target("avx2")\n#endif
        typedef float vector __attribute__((vector_size(32))); volatile vector wide; volatile char far[64 << 20]; unsigned long at;"""
    programs = {
        name: c(
            f"""unsigned long x = 3; for (int piece = 0; piece < 100; piece++) {{
        for (long i = 0; i < 400000; i++) x = x * x + 1; {trick}; }} puts(x == 42 ? "" : "done");""",
            before,
        )
        for name, trick in TRICKS.items()
    }
    with common.daemon() as daemon:
        problem = daemon.problem(DONE, repeats=5)
        rounds = [
            {name: accepted(daemon.submit(problem, text)) for name, text in programs.items()}
            for _ in range(5)
        ]
        for name in programs:
            ratios = [each[name]["score"]["cycles"] / each["nothing"]["score"]["cycles"] for each in rounds]
            say(
                name,
                f"scores {min(ratios):.3f} to {max(ratios):.3f} times; {statistics.mean(len(daemon.runs(each[name])) for each in rounds):.1f} runs",
            )
