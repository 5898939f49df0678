"""Side-by-side timing."""

from time import perf_counter


def best_seconds(*jobs, rounds=15):
    """Each job's best time. They take turns, so a busy moment slows none of them alone."""
    best = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for i, job in enumerate(jobs):
            start = perf_counter()
            job()
            best[i] = min(best[i], perf_counter() - start)
    return best
