"""What a logistic bandit has seen, grouped by distinct context."""

import numpy as np

from gtbandit.arrays import Floats


class History:
    """Plays and successes of each distinct context. A repeat takes no more memory and no more work."""

    def __init__(self, n_features: int) -> None:
        self.total = 0
        self._rows: dict[bytes, int] = {}
        self._contexts, self._counts = np.zeros((16, n_features)), np.zeros((2, 16))

    def add(self, context: Floats, success: bool) -> None:
        row = self._rows.setdefault((context + 0.0).tobytes(), len(self._rows))  # -0.0 + 0.0 is 0.0
        if row == len(self._contexts):
            self._contexts = np.pad(self._contexts, ((0, row), (0, 0)))
            self._counts = np.pad(self._counts, ((0, 0), (0, row)))
        self._contexts[row] = context
        self._counts[0, row] += 1
        self._counts[1, row] += success
        self.total += 1

    def arrays(self) -> tuple[Floats, Floats, Floats]:
        """The distinct contexts, their plays and their successes."""
        size = len(self._rows)
        return self._contexts[:size], self._counts[0, :size], self._counts[1, :size]
