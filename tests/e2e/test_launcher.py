"""The launcher on a host that has been up for long, and the sanitizer that watches it."""
import os
import subprocess

import pytest

from harness import QUICK, Daemon, adder, altered_build


@pytest.mark.parametrize("uptime_s", [260000, 4000000000], ids=["3 days", "126 years"])
def test_a_long_uptime_overflows_nothing(start, uptime_s):
    # Before Linux 6.2 an exec does not enter the new time namespace, so nsenter does.
    wrapper = ["unshare", "--time", "--monotonic", str(uptime_s)]
    wrapper += ["nsenter", "--no-fork", "--time=/proc/self/ns/time_for_children"]
    attempt = subprocess.run([*wrapper, "true"], capture_output=True, text=True)
    if attempt.returncode:
        pytest.skip(f"no time namespace can be made here: {attempt.stderr.strip()}")
    # Without the PMU every host probes, and the probe's timing is computed from the clock.
    daemon = start(QUICK + "[counters]\nuse_pmu = false\n", wrapper=wrapper)
    assert os.readlink(f"/proc/{daemon.launcher}/ns/time") != os.readlink("/proc/self/ns/time")
    assert daemon.get("/v1/host")["probing"]
    submission = daemon.submit(daemon.problem(limits={"cpu_ms": 5000}), adder(40000000))
    assert submission["verdict"] == "AC", daemon.log.read_text()


@pytest.mark.parametrize(
    "name, statement",
    [
        ("main.c", "    if (has_cgroup_parent)"),
        ("box_init.c", "    _exit(0);"),
        ("child.c", "    probe_warm_up("),
    ],
    ids=["the launcher at exit", "the box init after its result", "the child under seccomp"],
)
def test_undefined_behaviour_in_the_launcher_fails_a_test(tmp_path, name, statement):
    """None of these shows in the daemon's exit status."""
    overflow = "volatile int largest = __INT_MAX__; largest++;\n"
    program = altered_build(tmp_path, [(name, statement, overflow + statement)])
    with pytest.raises(AssertionError, match=rf"sandbox/{name}:\d+:\d+: runtime error: signed integer overflow"):
        with Daemon(tmp_path / "daemon", program=program) as daemon:
            daemon.submit(daemon.problem(), adder())
