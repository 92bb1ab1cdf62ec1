"""Times a call by the rule of internal/compute/timing/benchmark.go: change both or neither."""

from time import perf_counter

BATCH_SECONDS = 0.02  # long enough to hide one synchronisation
MAX_CALLS = 200  # in a batch
BATCHES = 7
SLOW_CALL_SECONDS = 0.05
SLOW_BATCHES = 3


def measure(call, synchronise):
    """Returns the seconds of one call: the median over batches of calls made back to back.

    The caller has warmed up already, with the call whose result it checked.
    """

    def batch(calls):
        synchronise()
        begun = perf_counter()
        for _ in range(calls):
            call()
        synchronise()
        return (perf_counter() - begun) / calls

    first = batch(1)
    calls = min(int(BATCH_SECONDS / first) + 1, MAX_CALLS)
    times, count = ([first], SLOW_BATCHES) if first > SLOW_CALL_SECONDS else ([], BATCHES)
    while len(times) < count:
        times.append(batch(calls))
    return sorted(times)[count // 2]
