"""usetop is stopped for a while."""

import signal
import time

from pytest import approx

from support.puppet import Puppet
from support.samples import amount
from support.watch import Watch


def test_after_a_stop_rates_use_the_time_that_passed(usetop, processes, program):
    puppet = Puppet(processes, [program("puppet")])
    watch = Watch(processes, usetop.command("-p", puppet.pid), seconds=0.1)
    watch.process.send_signal(signal.SIGSTOP)
    puppet.do("main", "burn", 300)
    time.sleep(1.5)
    watch.process.send_signal(signal.SIGCONT)
    watch.until(lambda sample: sample["interval_seconds"] > 1)
    watch.catch_up()
    watch.next()
    assert amount(watch.seen, "cpu_pct", pid=puppet.pid) / 100 == approx(0.3, rel=0.2)
