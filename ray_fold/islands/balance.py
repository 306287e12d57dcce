"""Which worker hosts which islands. It follows measured seconds, and never changes a result."""

import numpy as np

LEAST_GAIN = 0.03
"""A smaller share of the time than this is within the noise of measuring it."""
SWAPS_A_WORKER = 4

Groups = list[list[int]]


class Balance:
    """An island's time is its own cost times its worker's slowness. The latest measurement gives both."""

    def __init__(self, kinds: list[str], costs: list[float], workers: int) -> None:
        self.kinds = np.unique(kinds, return_inverse=True)[1]
        self.costs = np.array(costs) if all(costs) else np.ones(len(costs))
        self.reset(workers)

    def reset(self, workers: int) -> None:
        """Share the islands out among workers of which nothing is known yet."""
        self.slowness = np.ones(workers)
        self.groups = self._share_out()

    def improve(self, seconds: dict[int, float], price: float) -> bool:
        """Learn from each island's seconds so far. Regroup, and say so, if that would have saved `price` of them."""
        spent = np.array([seconds[island] for island in range(len(self.costs))]) + 1e-9
        # Islands of one kind do the same work, so what sets them apart is their workers.
        usual = np.array([np.median(spent[self.kinds == kind]) for kind in range(self.kinds.max() + 1)])[self.kinds]
        for worker, group in enumerate(self.groups):
            if group:
                self.slowness[worker] = spent[group].sum() / usual[group].sum()
                self.costs[group] = spent[group] / self.slowness[worker]
        groups, longest = self._share_out(), self._longest(self.groups)
        if better := longest - self._longest(groups) > max(price, LEAST_GAIN * longest):
            self.groups = groups
        return better

    def _share_out(self) -> Groups:
        """Give each island, dearest first, to the worker that would finish it soonest; then even out by swaps."""
        workers = np.arange(len(self.slowness))
        # Each worker also has a blank island, so that a move is a swap too.
        costs, hosts = np.append(self.costs, np.zeros(len(workers))), np.append(np.zeros(len(self.costs), int), workers)
        loads = np.zeros(len(workers))
        for island in np.argsort(-self.costs, kind="stable").tolist():
            hosts[island] = ((loads + costs[island]) * self.slowness).argmin()
            loads[hosts[island]] += costs[island]
        for _ in range(SWAPS_A_WORKER * len(workers)):
            if not self._relieve_busiest(costs, hosts):
                break
        return [np.flatnonzero(hosts[: len(self.costs)] == worker).tolist() for worker in workers]

    def _relieve_busiest(self, costs: np.ndarray, hosts: np.ndarray) -> bool:
        """Make the swap with the busiest worker after which both finish soonest. False if none helps."""
        loads, slowness = np.bincount(hosts, costs, len(self.slowness)), self.slowness
        busiest = (loads * slowness).argmax()
        own = np.flatnonzero(hosts == busiest)
        shed = costs[own, None] - costs
        times = np.maximum((loads[busiest] - shed) * slowness[busiest], (loads[hosts] + shed) * slowness[hosts])
        ours, theirs = np.unravel_index(times.argmin(), times.shape)
        if helps := bool(times[ours, theirs] < 0.999 * loads[busiest] * slowness[busiest]):
            hosts[own[ours]], hosts[theirs] = hosts[theirs], busiest
        return helps

    def _longest(self, groups: Groups) -> float:
        return max(self.costs[group].sum() * slowness for group, slowness in zip(groups, self.slowness, strict=True))
