import pytest

from harness import QUICK, adder, c, cyclejudge

SOLUTIONS = {
    "c": c('long a, b; scanf("%ld %ld", &a, &b); printf("%.0f", sqrt((a + b) * (a + b) * ONLINE_JUDGE));'),
    "cpp": "#include <bits/stdc++.h>\nint main() { long a, b; std::cin >> a >> b; std::thread([=] { std::cout << a + b; }).join(); }",
    "python": "import sys, math, threading, random\nprint(sum(map(int, sys.stdin.read().split())))",
    "java": "package a.b; import java.util.*; class Helper {} public class AnyName { public static void main(String[] x) {"
    "Scanner s = new Scanner(System.in); System.out.println(s.nextInt() + s.nextInt()); } }",
    "rust": "use std::io::Read; fn main() { let mut s = String::new(); std::io::stdin().read_to_string(&mut s).unwrap();"
    'println!("{}", s.split_whitespace().map(|w| w.parse::<i64>().unwrap()).sum::<i64>()); }',
    "go": 'package main\nimport "fmt"\nfunc main() { var a, b int; fmt.Scan(&a, &b); c := make(chan int); go func() { c <- a + b }(); fmt.Println(<-c) }',
    "javascript": 'require("readline").createInterface({input: process.stdin}).on("line", l => console.log(eval(l.replace(" ", "+"))));',
}
HOARDERS = {
    "cpp": "#include <vector>\nint main(int n, char **) { std::vector<char> v(n * (1L << 46), 1); return v[n]; }",
    "python": "x = []\nwhile True: x.append(bytearray(b'x') * 1000000)",
    "java": "public class M { public static void main(String[] x) { var all = new java.util.ArrayList<int[]>(); for (;;) all.add(new int[1 << 18]); } }",
    "rust": 'fn main() { let mut all = vec![]; while all.len() < 9999 { all.push(vec![1u8; 1 << 20]); } println!("{:p}", all[7].as_ptr()); }',
    "go": "package main\nfunc main() { var all [][]int; for { b := make([]int, 1<<17); for i := range b { b[i] = i }; all = append(all, b) } }",
    "javascript": "const all = []; for (;;) all.push(new Array(100000).fill(1.5));",
}


def test_each_language_shows_its_toolchain(daemon):
    offered = {language["id"]: language for language in daemon.get("/v1/languages")["languages"]}
    assert set(offered) == set(SOLUTIONS) and all(language["version"] for language in offered.values())
    assert "-O2" in offered["cpp"]["compile"]


@pytest.mark.parametrize("language", SOLUTIONS)
def test_a_solution_passes_in_64_mib_and_nonsense_does_not_compile(daemon, language):
    problem = daemon.problem(limits={"memory_mib": 64, "cpu_ms": 5000})
    submission = daemon.submit(problem, SOLUTIONS[language], language)
    assert submission["verdict"] == "AC", submission
    broken = daemon.submit(problem, "this is ) not a program", language)
    assert broken["verdict"] == "CE" and broken["compile_output"]


@pytest.mark.parametrize("language", HOARDERS)
def test_running_out_of_memory_is_mle(daemon, language):
    submission = daemon.submit(
        daemon.problem(limits={"memory_mib": 128, "cpu_ms": 10000}), HOARDERS[language], language
    )
    assert submission["verdict"] == "MLE", submission


def test_a_runtime_that_cannot_start_within_the_limit_is_refused(daemon):
    order = {
        "problem": daemon.problem(limits={"memory_mib": 16}),
        "contestant": "x",
        "language": "java",
        "source": SOLUTIONS["java"],
    }
    assert "needs 48 MiB" in daemon.call("POST", "/v1/submissions", order).json()["detail"]


def test_an_admin_adds_a_language_and_a_broken_one_is_not_offered(start):
    off = "".join(f"[language.{name}]\nenabled = false\n" for name in SOLUTIONS)
    daemon = start(
        QUICK + off + "[language.sh]\nrun = /bin/sh {main}\nself_test = read a b; echo $((a + b))\n"
        "[language.gone]\nrun = /usr/bin/no-such-thing {main}\nself_test = x\n"
    )
    languages = daemon.get("/v1/languages")
    assert [language["id"] for language in languages["languages"]] == ["sh"] and "not installed" in languages[
        "unavailable"
    ][0]["reason"]
    assert daemon.submit(daemon.problem(), "read a b; echo $((a + b))", "sh")["verdict"] == "AC"


def test_the_same_source_is_compiled_once(start):
    daemon = start(QUICK + "[language.c]\ncompile = /bin/sh -c 'date +%N && exec gcc -o main main.c'\n")
    first, second = (daemon.submit(daemon.problem(), adder()) for _ in range(2))
    daemon.rejudge(submission=first["id"])
    assert first["compile_output"] == second["compile_output"] == daemon.finish(first)["compile_output"] != ""


@pytest.mark.parametrize(
    "text, word",
    [
        ("[daemon]\nlisen = x\n", "lisen"),
        ("[demon]\n", "demon"),
        ("[limits]\nqueue = many\n", "queue"),
        ("[language.x]\nrun = ruby {main}\n", "absolute"),
        ("[daemon]\ncores = 900\n", "core"),
    ],
)
def test_a_bad_configuration_is_refused_by_name(tmp_path, text, word):
    (tmp_path / "conf").write_text(text)
    result = cyclejudge(
        "serve", "--config", tmp_path / "conf", "--data", tmp_path / "data", "--listen", "127.0.0.1:0"
    )
    assert result.returncode == 1 and word in result.stderr
