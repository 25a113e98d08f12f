"""usetop latency --function: right counts and durations, and no change to any process."""

import platform
import subprocess
from pathlib import Path

import pytest

from support import attached, probes
from support.latency import counts, touches_target_alone
from support.processes import read_line

pytestmark = pytest.mark.needs_command("g++")
only_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64's assembly")

HEAD = """#include <pthread.h>
    #include <setjmp.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #include <ucontext.h>
    #include <unistd.h>
    #define KEPT extern "C" __attribute__((noipa))
"""


@pytest.fixture(scope="module")
def tracer(usetop):
    return probes.require_bpf(usetop)


def compile_cxx(path, source, *flags):
    path.with_suffix(".cc").write_text(HEAD + source)
    probes.run_tool("g++", "-O2", path.with_suffix(".cc"), "-o", path, *flags)
    return path


@pytest.fixture
def timed(tracer, tmp_path):
    """The result for a function of a program, which has to end well."""

    def run(source, *flags, function="timed"):
        program = compile_cxx(tmp_path / "a", source, *flags)
        return probes.result_of(tracer, "latency", "--function", function, "--", program)

    return run


def lasted(result, least, most):
    total = result["latency_total"]
    return least <= total["min_seconds"] and total["max_seconds"] < most


THROWING = """KEPT int timed(int turn) { if (turn % 2) throw turn; usleep(1000); return turn; }"""
CATCHING = """KEPT int timed(int);
    int main() {
        puts("ready"); fflush(stdout); getchar();
        int caught = 0;
        for (int turn = 0; turn < 20; turn++) try { timed(turn); } catch (int) { caught++; }
        printf("%d\\n", caught);
    }"""


def code_of(pid, name):
    """The bytes of a library's code, as they are in that process."""
    (line,) = [line for line in Path(f"/proc/{pid}/maps").read_text().splitlines()
               if name in line and "r-xp" in line]
    start, end = (int(each, 16) for each in line.split()[0].split("-"))
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        memory.seek(start)
        return memory.read(end - start)


def test_exceptions_in_a_target_its_twin_and_a_bystander(tracer, processes, tmp_path):
    compile_cxx(tmp_path / "libshared.so", THROWING, "-shared", "-fPIC")
    linked = (f"-L{tmp_path}", "-lshared", "-Wl,-rpath,$ORIGIN")
    first, other = (compile_cxx(tmp_path / name, CATCHING, *linked) for name in ("a", "b"))
    everybody = [processes.start(each, stdin=subprocess.PIPE) for each in (first, first, other)]
    assert [read_line(each) for each in everybody] == ["ready"] * 3
    target, twin, bystander = everybody
    untouched = code_of(target.pid, "libshared")

    probe = attached.start(tracer, processes, "latency", "-p", target.pid, "--function", "timed")
    assert code_of(target.pid, "libshared") != untouched
    if touches_target_alone():
        assert code_of(twin.pid, "libshared") == code_of(bystander.pid, "libshared") == untouched
    for process in (bystander, twin, target):
        process.stdin.close()
        assert (read_line(process), process.wait()) == ("10", 0)
    result = attached.result_of(probe)
    assert counts(result) == (10, 10, 0) and lasted(result, 0.001, 0.5)


@pytest.mark.parametrize("flags", [["-O0"], ["-O2"], ["-Os", "-static"], ["-fcf-protection"]])
def test_a_return_from_a_handler_a_switch_and_a_cold_part(timed, flags):
    source = """KEPT void risk(int turn) { if (turn == 1) throw turn; }
        KEPT __attribute__((cold)) void rare() {}
        namespace db { __attribute__((noipa)) int get(int turn) {
            try { risk(turn); } catch (int) { return -1; }
            switch (turn) {
            case 2: rare(); return 7;
            case 3: return getpid() + 1;
            case 4: return getuid() * 3;
            case 5: return usleep(1);
            case 6: return getgid() - 2;
            default: return 0;
            }
        } }
        int main() { for (int turn = 0; turn < 8; turn++) db::get(turn); }"""
    assert counts(timed(source, *flags, function="db::get")) == (8, 0, 0)


@pytest.mark.parametrize(
    "callee, flags",
    [("usleep", []), ("usleep", ["-fno-plt"]), ("usleep", ["-fcf-protection", "-Wl,-z,ibtplt"]),
     ("helper", []), ("pointer", [])],
)
def test_a_tail_call_lasts_until_its_callee_returns(timed, callee, flags):
    source = f"""KEPT int helper(unsigned time) {{ return usleep(time) + 1; }}
        int (*volatile pointer)(unsigned) = helper;
        KEPT int timed(unsigned time) {{ return {callee}(time); }}
        int main() {{
            for (int turn = 0; turn < 5; turn++) {{ timed(3000); {callee}(1); }}
            timed(3000); timed(3000); usleep(1);
        }}"""
    result = timed(source, *flags)
    assert counts(result) == (7, 0, 0) and lasted(result, 0.003, 0.5)


def test_a_tail_call_in_a_library_is_seen_from_its_first_call(tracer, tmp_path):
    compile_cxx(tmp_path / "libown.so", "KEPT int timed() { return getpid(); }", "-shared", "-fPIC")
    source = "KEPT int timed(); int main() { timed(); timed(); timed(); }"
    program = compile_cxx(tmp_path / "a", source, f"-L{tmp_path}", "-lown", "-Wl,-rpath,$ORIGIN")
    result = probes.result_of(tracer, "latency", "--function", "timed", "--", program)
    assert counts(result) == (3, 0, 0)


@pytest.mark.parametrize("callee", ["helper", "pointer"])
def test_a_call_that_was_thrown_out_of_is_not_ended_by_the_next(timed, callee):
    """All are made from one place, through a pointer, and the first gives time to find it."""
    source = f"""KEPT int helper(int time) {{ if (!time) throw 0; return usleep(time) + 1; }}
        int (*volatile pointer)(int) = helper;
        KEPT int timed(int time) {{ return {callee}(time); }}
        KEPT void call(int (*any)(int), int time) {{ try {{ any(time); }} catch (int) {{}} }}
        int main() {{ call(timed, 500000); call(timed, 0); call(helper, 1); call(timed, 1); }}"""
    assert counts(timed(source)) == (2, 1, 0)


def test_returns_that_were_missed_are_reported(timed):
    source = """KEPT int timed() { return getpid(); }
        int (*volatile pointer)() = timed;
        int main() { for (int turn = 0; turn < 500; turn++) { pointer(); usleep(1000); } }"""
    total = timed(source)["latency_total"]
    assert total["count"] + total["lost_events"] == 500 and total["count"] > 100


def test_longjmp(timed):
    source = """jmp_buf back;
        KEPT int timed(int jumps) { if (jumps) longjmp(back, 1); return usleep(1000) + 1; }
        int main() {
            for (volatile int turn = 0; turn < 2; turn = turn + 1)
                if (!setjmp(back)) timed(!turn); else usleep(300000);
        }"""
    result = timed(source)
    assert counts(result) == (1, 1, 0) and lasted(result, 0.001, 0.3)


def test_recursion_deeper_than_a_return_probe_reaches(timed):
    source = """
        KEPT int timed(int depth) { volatile int sum = depth ? timed(depth - 1) : 0; return sum; }
        int main() { return timed(999); }"""
    assert counts(timed(source)) == (1000, 0, 0)


COROUTINES = """ucontext_t home, away[2];
    char stacks[2][1 << 16];
    KEPT int timed(int which) { return swapcontext(&away[which], &home) + 1; }
    void *resume(void *which) { swapcontext(&home, &away[(long)which]); return 0; }
    int main() {
        for (long which = 0; which < 2; which++) {
            getcontext(&away[which]);
            away[which].uc_stack = {stacks[which], 0, sizeof stacks[0]};
            away[which].uc_link = &home;
            makecontext(&away[which], (void (*)())timed, 1, which);
            resume((void *)which);
            usleep(which ? 0 : 200000);
        }
        resume((void *)1);
        pthread_t thread; pthread_create(&thread, 0, resume, 0); pthread_join(thread, 0);
    }"""


def test_coroutines_of_which_one_ends_in_another_thread(timed):
    result = timed(COROUTINES)
    assert counts(result) == (2, 0, 0)
    assert result["latency_total"]["min_seconds"] < 0.2 <= result["latency_total"]["max_seconds"]


def test_coroutines_that_take_turns_on_one_stack(timed):
    source = """ucontext_t home, away[2];
        char stack[1 << 16], saved[2][1 << 16];
        KEPT int timed(int which) { return swapcontext(&away[which], &home) + 1; }
        KEPT void body(int which) { timed(which); printf("%d", which); }
        int main() {
            for (int which = 0; which < 2; which++) {
                getcontext(&away[which]);
                away[which].uc_stack = {stack, 0, sizeof stack};
                away[which].uc_link = &home;
                makecontext(&away[which], (void (*)())body, 1, which);
                swapcontext(&home, &away[which]);
                memcpy(saved[which], stack, sizeof stack);
                usleep(which ? 0 : 200000);
            }
            for (int which = 0; which < 2; which++) {
                memcpy(stack, saved[which], sizeof stack);
                swapcontext(&home, &away[which]);
            }
        }"""
    result = timed(source)
    assert counts(result) == (2, 0, 0)
    assert result["latency_total"]["min_seconds"] < 0.2 <= result["latency_total"]["max_seconds"]


@pytest.mark.parametrize(
    "function, expected",
    [("fdatasync", (3, 0, 0)), ("usleep", (3, 0, 0)), ("vfork", (3, 0, 3)), ("realloc", (3, 0, 0)),
     ("_longjmp", (0, 3, 0)), ("__cxa_throw", (0, 3, 0))],
)
def test_functions_of_the_system_libraries(timed, function, expected):
    source = """jmp_buf back;
        void *volatile memory;
        KEPT void once() {
            fdatasync(0); usleep(1); memory = realloc(memory, 1000);
            if (vfork() == 0) _exit(0);
            if (!setjmp(back)) _longjmp(back, 1);
            try { throw 1; } catch (int) {}
        }
        int main() { memory = malloc(1); once(); once(); once(); }"""
    assert counts(timed(source, "-U_FORTIFY_SOURCE", function=function)) == expected


def assembly(body):
    lines = [".text", ".globl timed", ".type timed, @function", "timed:", body,
             ".size timed, . - timed"]
    return f'__asm__(R"({chr(10).join(lines)})"); extern "C" int timed(long);'


@only_x86
@pytest.mark.parametrize(
    "body",
    [
        "mov $0xc3c3c3c3, %eax; sub $0xc3c3c399, %eax; ret",
        "1: dec %rdi; jnz 1b; mov $42, %eax; ret",
        "lock incl -8(%rsp); mov $42, %eax; ret",
        "mov 1f(%rip), %eax; sub $0xc3c3c399, %eax; ret; 1: .long 0xc3c3c3c3",
        "test %rdi, %rdi; jnz 1f; lock; 1: incl -8(%rsp); mov $42, %eax; ret",
    ],
    ids=["returns in a constant", "a loop at the entry", "a lock at the entry", "data at the end",
         "a jump over a prefix"],
)
def test_awkward_code_is_timed_and_unchanged(timed, body):
    source = assembly(body) + "int main() { return timed(3) + timed(3) != 84; }"
    assert counts(timed(source)) == (2, 0, 0)


@only_x86
@pytest.mark.parametrize(
    "body",
    [
        "jz 1f + 1; 1: mov $0xc3c3c3c3, %eax; ret",
        "call 1f; .byte 0xc3; 1: pop %rax; ret",
        "mov 1f(%rip), %eax; jmp *%rdi; 1: .byte 0xc3, 0xc3, 0xc3, 0xc3",
    ],
)
def test_doubtful_code_is_refused(tracer, tmp_path, body):
    program = compile_cxx(tmp_path / "a", assembly(body) + "int main() {}")
    assert "cannot be timed safely" in tracer.error("latency", "--function", "timed", "--", program)


@pytest.mark.needs_command("go")
def test_go_with_stacks_that_move(tracer, tmp_path):
    (tmp_path / "a.go").write_text("""package main
        import ("sync"; "time")
        //go:noinline
        func timed(depth int) int {
            var room [100]int
            if depth == 0 { time.Sleep(time.Millisecond) } else { room[depth] = timed(depth - 1) }
            return room[depth]
        }
        func main() {
            var all sync.WaitGroup
            for range 20 { all.Add(1); go func() { timed(49); all.Done() }() }
            all.Wait()
        }""")
    probes.run_tool("env", f"GOCACHE={tmp_path}/cache", "go", "build", "-o", tmp_path / "a",
                    tmp_path / "a.go")
    result = probes.result_of(tracer, "latency", "--function", "main.timed", "--", tmp_path / "a")
    assert counts(result) == (1000, 0, 0) and lasted(result, 0.001, 5)
