"""The counters of a fake machine."""

TICKS_PER_SECOND = 100


class Counters(dict):
    """Kernel integers by name, in the order of their file, and how fast each grows."""

    def __init__(self, names="", **values):
        super().__init__(dict.fromkeys(names.split(), 0), **values)
        self.per_second = {}

    def grow(self, **per_second):
        """Sets what every second adds from now on."""
        unknown = per_second.keys() - self.keys()
        assert not unknown, f"no counter {unknown} among {list(self)}"
        self.per_second.update(per_second)

    def advance(self, seconds):
        for name, rate in self.per_second.items():
            self[name] += round(rate * seconds)

    def line(self):
        return " ".join(map(str, self.values()))

    def listing(self, separator=" "):
        return "".join(f"{name}{separator}{value}\n" for name, value in self.items())
