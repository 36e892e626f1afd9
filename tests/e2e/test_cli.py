import json
import os
import pty
import re
import subprocess

import pytest

from harness import BUILD, ROOT, SUM_TESTS, adder, cyclejudge, neighbour

COMMANDS = "serve worker run verify doctor import submit rank contest flags review rejudge disqualify token workers backup".split()


@pytest.mark.parametrize("command", COMMANDS)
def test_help_wrong_usage_and_the_manual_page(command):
    helped = cyclejudge(command, "--help")
    assert helped.returncode == 0 and f"cyclejudge {command}" in helped.stdout
    wrong = cyclejudge(command, "--no-such-option")
    assert wrong.returncode == 2 and "--help" in wrong.stderr
    assert (
        f"\n  {command} " in cyclejudge("--help").stdout
        and f".It Cm {command}" in (ROOT / "deploy/cyclejudge.1").read_text()
    )


@pytest.mark.parametrize(
    "line, choices",
    [
        ("re", "review rejudge"),
        ("rank --cs", "--csv"),
        ("review 7 v", "void"),
        ("token create x g", "grader"),
    ],
)
def test_completion(line, choices):
    script = f"""source {ROOT}/deploy/completion.bash; COMP_WORDS=({BUILD}/cyclejudge {line}); COMP_CWORD={len(line.split())}
        _cyclejudge "${{COMP_WORDS[0]}}" "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[*]}}" """
    assert subprocess.check_output(["bash", "-c", script], text=True).strip() == choices


def test_errors_say_what_to_do_next(daemon):
    for url, token, advice in (
        (daemon.url, "", "CYCLEJUDGE_TOKEN"),
        (daemon.url, "wrong", "admin.token"),
        ("http://127.0.0.1:1", "x", "cyclejudge serve"),
    ):
        result = cyclejudge("flags", env={"CYCLEJUDGE_URL": url, "CYCLEJUDGE_TOKEN": token})
        assert result.returncode == 1 and advice in result.stderr


def test_from_import_to_final_standings(start, tmp_path):
    daemon = start()

    def say(*arguments):
        result = daemon.cli(*arguments)
        assert result.returncode == 0 and "\033" not in result.stdout, result.stderr
        return result.stdout

    (tmp_path / "sum.JSON").write_text(json.dumps({"tests": SUM_TESTS, "repeats": 2}))
    (tmp_path / "a.c").write_text(adder(30000000))
    (tmp_path / "wrong.py").write_text("print('\\033[2J')")
    assert say("import", tmp_path / "sum.JSON").startswith("sum: revision 1, 2 tests")
    say("contest", "cup", "sum", "--start", "2020-01-01T00:00:00Z", "--end", "2099-01-01T00:00:00Z")
    with neighbour(daemon.get("/v1/host")["cores"]):
        assert " AC " in say("submit", "sum", tmp_path / "a.c", "--contestant", "Åsa 李")
    wrong = daemon.cli("submit", "sum", tmp_path / "wrong.py")
    assert wrong.returncode == 1 and " WA " in wrong.stdout and "\033" not in wrong.stdout

    assert (
        "Åsa 李" in say("rank", "sum")
        and "Åsa 李" in say("rank", "--contest", "cup")
        and say("rank", "sum", "--csv").startswith("rank,")
    )
    flag = json.loads(say("flags", "--kind", "preempted", "--json"))["flags"][0]["id"]
    assert "lost its core" in say("flags") and "scored" in say("flags", flag)
    assert "accepted" in say("review", flag, "accept", "--note", "fine") and "accepted" in say(
        "review", "--submission", 1, "accept"
    )
    assert "2 of 2" in say("rejudge", "--problem", "sum") and "1 of 1" in say(
        "rejudge", "--problem", "sum", "--leaders", 3, "--repeats", 2
    )
    say("disqualify", 1)
    assert json.loads(say("rank", "sum", "--json"))["entries"] == []
    assert (
        len(say("token", "create", "desk", "grader").strip()) == 64
        and "desk" in say("token", "list")
        and "revoked" in say("token", "revoke", 2)
    )


@pytest.fixture
def sources(tmp_path):
    for name, text in {
        "slow.c": adder(40000000),
        "fast.cpp": adder(4000000),
        "crash.c": adder(extra='fputs("oh", stderr); abort()'),
        "input": "1 2\r\n",
    }.items():
        (tmp_path / name).write_text(text.replace("#define _GNU_SOURCE", ""))
    (tmp_path / "conf").write_text("[measurement]\nspacing_ms = 0\npatience_ms = 500\n")
    return tmp_path


def test_run_compares_programs(sources):
    options = ["run", "--config", "conf", "--input", "input", "--items", 1000]
    report = json.loads(cyclejudge(*options, "--json", "slow.c", "fast.cpp", cwd=sources).stdout)
    slow, fast = report["programs"]
    assert slow["low"] < slow["cycles"] < slow["high"] and slow["cycles_per_item"] == pytest.approx(
        slow["cycles"] / 1000
    )
    assert report["comparisons"][0]["faster"] == "fast.cpp" and report["comparisons"][0][
        "ratio"
    ] == pytest.approx(slow["cycles"] / fast["cycles"])
    mixed = cyclejudge(*options, "slow.c", "fast.cpp", "crash.c", cwd=sources)
    assert (
        re.search(r"fast.cpp is [\d.]+x ± [\d.]+ faster than slow.c", mixed.stdout)
        and "per item" in mixed.stdout
    )
    assert ("estimated" in mixed.stdout) == (report["cycles_source"] == "estimated")
    assert mixed.returncode == 1 and "crash.c: RTE" in mixed.stderr and "oh" in mixed.stderr
    assert "missing.c" in cyclejudge("run", "missing.c").stderr


def test_a_terminal_gets_progress_and_colour(sources):
    terminal, device = pty.openpty()
    subprocess.run(
        [BUILD / "cyclejudge", "run", "--config", "conf", "--input", "input", "fast.cpp"],
        cwd=sources,
        stdout=device,
        stderr=device,
        check=True,
    )
    shown = os.read(terminal, 65536)
    assert b"measuring [" in shown and b"\033[1m" in shown


def test_doctor(tmp_path):
    # With the PMU switched off, even a well-tuned host earns a warning.
    (tmp_path / "conf").write_text("[measurement]\nspacing_ms = 0\npatience_ms = 500\n[counters]\nuse_pmu = false\n")
    result = cyclejudge("doctor", "--json", "--config", tmp_path / "conf")
    report = json.loads(result.stdout)
    assert (
        [finding["check"] for finding in report["findings"]]
        == """pmu permissions cgroups isolation siblings governor turbo
        energy_preference watchdog huge_pages core_types contention resolution""".split()
    )
    assert result.returncode == 0 and report["resolution"] > 0
    remedies = {finding["check"]: finding["remedy"] for finding in report["findings"] if finding["status"] == "warning"}
    assert "pmu" in remedies and all(remedies.values())


def test_doctor_without_root_names_the_remedy():
    with open(BUILD / "cyclejudge", "rb") as program:
        result = subprocess.run(
            [f"/proc/self/fd/{program.fileno()}", "doctor"],
            user=65534,
            pass_fds=[program.fileno()],
            capture_output=True,
            text=True,
        )
    assert result.returncode == 1 and "run as root" in result.stdout
