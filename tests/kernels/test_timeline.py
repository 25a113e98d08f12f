"""usetop timeline tells a rival from a quota, and a timer from a bystander."""


def test_a_rival(guest):
    one_cpu = guest.cgroup("rivals", {"cpuset.cpus": 3})
    victim, rival = (guest.start("toucher 1", one_cpu) for _ in range(2))
    report = guest.usetop("timeline", "-t", 1, "-p", victim)
    waits = [wait for wait in report["cpu_wait"] if wait["meanwhile"][0]["tid"] == rival]
    assert waits and {(wait["cause"], wait["cpu"]) for wait in waits} == {("tasks", 3)}
    assert report["timeline"]["throttled_seconds"] == 0


def test_a_quota(guest):
    victim = guest.start("toucher 1", guest.cgroup("held", {"cpu.max": 10000}))
    report = guest.usetop("timeline", "-t", 1, "-p", victim)
    assert report["cpu_wait"][0]["cause"] == "quota"


def test_a_timer(guest):
    one_cpu = guest.cgroup("nappers", {"cpuset.cpus": 2})
    bystander = guest.start("toucher 1", one_cpu)
    napper = guest.start("top -b -d 0.2", one_cpu)
    waits = guest.usetop("timeline", "-t", 2, "--top", 1000, "-p", napper)["cpu_wait"]
    assert "[timer]" in {wait["waker"] for wait in waits}
    assert bystander not in {wait["waker_tid"] for wait in waits}
