"""What the drill prints as it goes."""

from statistics import median


class Report:
    def __init__(self):
        self.violations = 0

    def stage(self, title):
        print(title, flush=True)

    def fact(self, text):
        print(f"  {text}", flush=True)

    def times(self, name, seconds):
        self.fact(f"{name}: median {median(seconds):.2f} s, longest {max(seconds):.2f} s")

    def violation(self, text):
        self.violations += 1
        self.fact(f"VIOLATION: {text}")

    def require(self, holds, otherwise):
        if not holds:
            self.violation(otherwise)
