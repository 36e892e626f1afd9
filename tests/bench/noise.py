"""Flags on disturbed runs, and tricks within one run."""
import contextlib
import statistics
import time

import common
from common import DONE, accepted, build, say, share, source
from harness import c, neighbour

PROGRAMS = "chain sort lcs scatter sieve matrix queens search collatz tree bodies table".split()
FIRST_REPEATS_ONLY = "[measurement]\nsettle_s = 0\n"


def flags():
    """the share of runs that are flagged as disturbed"""
    hog = build(source("neighbour"))
    with common.daemon(FIRST_REPEATS_ONLY + "patience_ms = 0\nspacing_ms = 0\n") as daemon:
        host, problem = daemon.get("/v1/host"), daemon.problem(DONE, repeats=5, limits={"cpu_ms": 5000})
        conditions = {
            "nothing injected": contextlib.nullcontext,
            "a spinning process on the measuring core": lambda: neighbour(host["cores"]),
            "memory streamed on the other cores": lambda: neighbour(host["service_cores"], [hog]),
        }
        flagged, slowed = {name: [] for name in conditions}, []
        for program in PROGRAMS * 2:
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
    with common.daemon(FIRST_REPEATS_ONLY) as daemon:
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
