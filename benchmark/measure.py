"""Runs one scenario on Rostrum and the peer in turn."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from benchmark.scenarios import Scenario
from benchmark.setups import Setup
from benchmark.wrk import Figures, Load, Target, drive

WARM_UP_SECONDS = 1
# wrk hangs up on the requests in flight; the server should finish them before the next run.
DRAIN_SECONDS = 1
# A paced run loses the requests in flight at its end.
HELD_SHARE = 0.98


@dataclass(frozen=True)
class Plan:
    players: int
    seconds: int
    runs: int
    setup: Setup


@dataclass(frozen=True)
class Outcome:
    """Each side's medians: those of the scenario's call, then those of the call alongside."""

    scenario: Scenario
    ours: list[Figures]
    peer: list[Figures]
    setup: Setup = Setup.REDIS

    @property
    def goal_ratio(self) -> float | None:
        in_memory = self.setup is not Setup.REDIS and self.scenario.goal_ratio_in_memory
        return in_memory or self.scenario.goal_ratio

    @property
    def ratio(self) -> float | None:
        if not self.peer or self.scenario.per_second:
            return None
        return self.ours[0].per_second / self.peer[0].per_second

    @property
    def goal_met(self) -> bool | None:
        """None if there is no goal, or no peer to judge it by."""
        scenario = self.scenario
        if scenario.goal_p99_ms:
            offered = [scenario.per_second, *(scenario.alongside or ())[1:]]
            return all(
                figures.per_second >= rate * HELD_SHARE and figures.p99_ms < scenario.goal_p99_ms
                for figures, rate in zip(self.ours, offered, strict=True)
            )
        if self.goal_ratio and self.ratio is not None:
            return self.ratio >= self.goal_ratio
        return None


def measure(scenario: Scenario, plan: Plan, ours: Target, peer: Target | None) -> Outcome:
    players = min(plan.players, scenario.max_players or plan.players)
    if scenario.prepare:
        scenario.prepare(ours, players)
    sides = [(ours, loads(scenario, players, on_peer=False))]
    if scenario.baseline:
        sides.append((ours, [replace(sides[0][1][0], request=scenario.baseline)]))
    elif peer and scenario.call.peer:
        sides.append((peer, loads(scenario, players, on_peer=True)))
    for target, side in sides:
        # The peer is spared: it gives rank 0 to the earlier of two writes that overtake each other.
        warm_up = [replace(load, inspect=target is ours) for load in side]
        run_together(target, warm_up, WARM_UP_SECONDS)
    # In turn, so that a busy spell on the machine falls on both sides.
    rounds = [
        [run_together(target, side, plan.seconds) for target, side in sides]
        for _ in range(plan.runs)
    ]
    medians = [
        [Figures.median(runs) for runs in zip(*side_runs, strict=True)]
        for side_runs in zip(*rounds, strict=True)
    ]
    return Outcome(scenario, medians[0], medians[1] if len(medians) > 1 else [], plan.setup)


def loads(scenario: Scenario, players: int, *, on_peer: bool) -> list[Load]:
    calls = [(scenario.call, scenario.per_second)]
    if scenario.alongside:
        calls.append(scenario.alongside)
    side = []
    for call, per_second in calls:
        if request := call.peer if on_peer else call.ours:
            # Our writes answer 200 without a rank while the index is away, which would be cheaper.
            inspect = bool(request.body) and not on_peer
            side.append(Load(request, players, scenario.connections, per_second, inspect))
    return side


def run_together(target: Target, side: list[Load], seconds: int) -> list[Figures]:
    try:
        with ThreadPoolExecutor(len(side)) as pool:
            return list(pool.map(lambda load: drive(target, load, seconds), side))
    finally:
        time.sleep(DRAIN_SECONDS)
