"""The launcher on a host that has been up for long, and the sanitizer that watches it."""
import pytest

from harness import Daemon, adder, altered_build


@pytest.mark.parametrize(
    "name, statement",
    [
        ("main.c", "    if (has_home)"),
        ("box.c", "    _exit(0);"),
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
