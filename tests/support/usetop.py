"""Running the shipped binary."""

import subprocess

from support import strict_json, users
from support.processes import environment, words


class Usetop:
    def __init__(self, binary, privileged):
        self.binary = binary
        self.privileged = privileged

    def command(self, *arguments):
        """The command line, for `processes.start(*...)` or `terminal(*...)`."""
        command = words([self.binary, *arguments])
        return command if self.privileged else users.unprivileged(command)

    def run(self, *arguments, status=0, env=None, timeout=60, **options):
        """A CompletedProcess with that exit status; None allows any but death by a signal.

        Its output has to be UTF-8, unless `binary=True` asks for bytes. Other options go to
        subprocess.run.
        """
        binary = options.pop("binary", False)
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        command = self.command(*arguments)
        result = subprocess.run(command, env=environment(env), timeout=timeout, **options)
        as_expected = result.returncode >= 0 if status is None else result.returncode == status
        errors = (result.stderr or b"").decode("utf-8", "replace")
        assert as_expected, f"{' '.join(command)} ended with {result.returncode}:\n{errors}"
        if not binary:
            # Not text=True, which would turn a stray carriage return into a newline.
            result.stdout = (result.stdout or b"").decode("utf-8")
            result.stderr = (result.stderr or b"").decode("utf-8")
        return result

    def text(self, *arguments, **options):
        return self.run(*arguments, **options).stdout

    def json(self, *arguments, **options):
        """The objects that these arguments print, one a line."""
        return strict_json.parse_lines(self.text(*arguments, **options))

    def samples(self, *arguments, **options):
        """The samples of batch mode."""
        return self.json("-b", "--format", "json", *arguments, **options)

    def sample(self, *arguments, **options):
        """A single sample of batch mode."""
        (sample,) = self.samples("-n", 1, *arguments, **options)
        return sample

    def error(self, *arguments, status=1, **options):
        """The one line with which usetop refuses these arguments."""
        message = self.run(*arguments, status=status, **options).stderr
        assert message.endswith("\n") and message.count("\n") == 1, f"not one line: {message!r}"
        return message[:-1]
