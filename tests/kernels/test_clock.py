"""The wall clock of a real kernel is set back while usetop runs."""

from datetime import datetime

from kernels.guest import Watch


def wall_seconds(sample):
    return datetime.fromisoformat(sample["time"]).timestamp()


def move_clock(seconds):
    return f"date -s @$(($(date +%s) + {seconds}))"


def test_the_clock_is_set_back(guest):
    recording = guest.new_path()
    recorder = guest.start(f"usetop record -d 0.5 {recording}")
    watch = Watch(guest, "--tables", "system")
    guest.until(lambda: guest.attempt(f"usetop -b -n 1 --replay {recording}")[1] == 0, "a sample")
    an_hour_before = wall_seconds(watch.samples[0]) - 3600
    guest.run(move_clock(-86400), undo=move_clock(86400))
    watch.until(lambda sample: wall_seconds(sample) < an_hour_before)
    watch.catch_up()
    for sample in watch.samples:
        assert 0 < sample["interval_seconds"] < 3600
        assert sample["system"]["context_switches_per_s"] > 0
    day_before = f"--from @{an_hour_before - 86400:.0f} --to @{an_hour_before:.0f}"
    guest.until(lambda: guest.attempt(f"usetop -b -n 1 --replay {recording} {day_before}")[1] == 0,
                "a recorded sample of the day before")
    guest.end(recorder)
