"""The two ways in which a command stops early."""


class Refusal(Exception):
    """rmaguard cannot do what was asked. The message names the cause, and the exit status is 2."""


class Interrupted(Exception):
    """A signal asked rmaguard to stop."""

    def __init__(self, signal_number: int, moment: float) -> None:
        super().__init__(signal_number)
        self.signal_number, self.moment = signal_number, moment
