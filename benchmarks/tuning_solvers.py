"""The solvers of the tuning benchmark. They are compiled, so that millions of runs fit in minutes.

Each draws its instance from one seed, and its own random numbers from another.
"""

import numpy as np
from numba import njit


@njit(cache=True)
def anneal(instance, seed, start, temperature, cooling, rate, power, plateau, reverse, near, neighbours, reheat, heat):
    """The shortest tour that 2,500 moves find through 40 cities, in a square whose side varies by instance."""
    np.random.seed(instance)
    n, moves = 40, 2500
    cities = np.random.random((n, 2)) * 100 * np.exp(0.5 * np.random.randn())
    distance = np.empty((n, n))
    for a in range(n):
        for b in range(n):
            distance[a, b] = np.sqrt((cities[a, 0] - cities[b, 0]) ** 2 + (cities[a, 1] - cities[b, 1]) ** 2)
    nearest = np.empty((n, n), np.int64)
    for a in range(n):
        nearest[a] = np.argsort(distance[a])
    np.random.seed(seed)
    tour = np.random.permutation(n)
    if start == 1:
        tour = np.argsort(cities[:, 0])
    place = np.argsort(tour)
    length = 0.0
    for i in range(n):
        length += distance[tour[i - 1], tour[i]]
    best, first, stalled, boost = length, temperature * distance.mean(), 0, 1.0
    current = first
    for step in range(moves):
        if step % plateau == 0:
            done = step / moves
            shrunk = rate ** (100 * done) if cooling == 0 else (1 - done) ** power if cooling == 1 else 1.0
            current = first * shrunk * boost
            boost = 1 + (boost - 1) * 0.5
        i = int(np.random.random() * n)
        j = int(np.random.random() * n)
        if np.random.random() < near:
            j = place[nearest[tour[i], 1 + int(np.random.random() * neighbours)]]
        a, b, c, d = tour[i], tour[(i + 1) % n], tour[j], tour[(j + 1) % n]
        if c in (a, b) or d == a:
            continue
        reverses = np.random.random() < reverse
        if reverses:
            change = distance[a, c] + distance[b, d] - distance[a, b] - distance[c, d]
        else:  # move c between a and b
            e = tour[j - 1]
            change = distance[a, c] + distance[c, b] + distance[e, d] - distance[a, b] - distance[e, c] - distance[c, d]
        stalled += 1
        if change < 0 or (change < 20 * current and np.random.random() < np.exp(-change / current)):
            low, high = min(i, j), max(i, j)
            if reverses:
                for k in range((high - low) // 2):
                    tour[low + 1 + k], tour[high - k] = tour[high - k], tour[low + 1 + k]
            elif i < j:
                for k in range(j, i + 1, -1):
                    tour[k] = tour[k - 1]
                tour[i + 1] = c
            else:
                for k in range(j, i):
                    tour[k] = tour[k + 1]
                tour[i] = c
            for k in range(low, high + 1):
                place[tour[k]] = k
            length += change
            best, stalled = min(best, length), 0
        if reheat and stalled > 100:
            boost, stalled = heat, 0
    return best


@njit(cache=True)
def walk(instance, seed, rule, noise, base, exponent, greedy, tabu, oldest, restarts, interval, bias):
    """The flips that a local search needs for a planted 3-SAT formula of 50 variables, capped at 3,000."""
    np.random.seed(instance)
    n, m, cap = 50, 215, 3000
    planted = np.random.random(n) < 0.5
    variables, signs = np.empty((m, 3), np.int64), np.empty((m, 3), np.bool_)
    clauses, wanted, counts = np.empty((n, m), np.int64), np.empty((n, m), np.bool_), np.zeros(n, np.int64)
    votes = np.zeros(n)
    for c in range(m):
        agree = 0
        while agree == 0 or np.random.random() > 0.62 ** (agree - 1):  # so that the signs hide the solution
            agree = 0
            for k in range(3):
                variables[c, k], signs[c, k] = int(np.random.random() * n), np.random.random() < 0.5
                agree += signs[c, k] == planted[variables[c, k]]
            if variables[c, 0] == variables[c, 1] or variables[c, 2] in (variables[c, 0], variables[c, 1]):
                agree = 0
        for k in range(3):
            v = variables[c, k]
            clauses[v, counts[v]], wanted[v, counts[v]] = c, signs[c, k]
            counts[v] += 1
            votes[v] += 1 if signs[c, k] else -1
    np.random.seed(seed)
    state, flipped, true = np.zeros(n, np.bool_), np.full(n, -100), np.zeros(m, np.int64)
    broken, where, size, breaks, weights = np.empty(m, np.int64), np.empty(m, np.int64), 0, np.empty(3), np.empty(3)
    for flip in range(cap):
        if flip == 0 or (restarts and flip % interval == 0):
            for v in range(n):
                state[v] = votes[v] > 0 if np.random.random() < bias else np.random.random() < 0.5
            size = 0
            for c in range(m):
                true[c] = 0
                for k in range(3):
                    true[c] += state[variables[c, k]] == signs[c, k]
                if true[c] == 0:
                    broken[size], where[c], size = c, size, size + 1
        if size == 0:
            return float(flip)
        c = broken[flip % size] if oldest else broken[int(np.random.random() * size)]
        for k in range(3):
            v, count = variables[c, k], 0
            for o in range(counts[v]):
                count += (true[clauses[v, o]] == 1) & (wanted[v, o] == state[v])
            breaks[k] = count + (3 if flip - flipped[v] <= tabu else 0)
        least = min(breaks[0], breaks[1], breaks[2])
        walks = np.random.random() < noise
        for k in range(3):
            if (greedy and least == 0) or (rule == 0 and not walks):
                weights[k] = breaks[k] == least
            else:
                weights[k] = 1.0 if rule == 0 else base ** -breaks[k] if rule == 1 else (1 + breaks[k]) ** -exponent
        drawn = np.random.random() * (weights[0] + weights[1] + weights[2])
        v = variables[c, 0 if drawn < weights[0] else 1 if drawn < weights[0] + weights[1] else 2]
        state[v], flipped[v] = not state[v], flip
        for o in range(counts[v]):
            c = clauses[v, o]
            true[c] += 1 if wanted[v, o] == state[v] else -1
            if true[c] == 0:
                broken[size], where[c], size = c, size, size + 1
            elif true[c] == 1 and wanted[v, o] == state[v]:
                size -= 1
                broken[where[c]], where[broken[size]] = broken[size], where[c]
    return float(cap)


@njit(cache=True)
def _valley(x, centre, scales, coupling):
    total, previous = 0.0, 0.0
    for k in range(len(x)):
        gap = x[k] - centre[k]
        total += scales[k] * (gap + coupling * previous) ** 2
        previous = gap
    return total


@njit(cache=True)
def evolve(instance, seed, size, strategy, weight, dither, crossover, rate, elite, repair, shrink, last):
    """The log10 of the error that differential evolution leaves on a quadratic in 8 dimensions after 800 values."""
    np.random.seed(instance)
    d, budget = 8, 800
    centre, coupling = np.random.uniform(-4, 4, d), np.random.random()
    scales = 10 ** (np.random.uniform(0, 3) * np.random.random(d))
    np.random.seed(seed)
    points = np.random.uniform(-5, 5, (size, d))
    values = np.array([_valley(point, centre, scales, coupling) for point in points])
    used, alive, trial = size, size, np.empty(d)
    while used < budget:
        order = np.argsort(values)
        points, values = points[order], values[order]
        if shrink:
            alive = max(4, int(size * (1 - (1 - last) * used / budget)))
        for i in range(min(alive, budget - used)):
            a, b = int(np.random.random() * alive), int(np.random.random() * alive)
            c = (b + 1 + int(np.random.random() * (alive - 1))) % alive
            top = int(np.random.random() * max(1.0, elite * alive))
            f, first = weight * (1 + dither * (2 * np.random.random() - 1)), int(np.random.random() * d)
            copying = True
            for step in range(d):
                k = (first + step) % d
                copying = step == 0 or (np.random.random() < rate and (copying or crossover == 0))
                x = points[i, k]
                if copying:
                    origin = points[a, k] if strategy == 0 else points[0, k]
                    if strategy == 2:
                        origin = x + f * (points[top, k] - x)
                    x = origin + f * (points[b, k] - points[c, k])
                if abs(x) > 5:
                    edge = 5 * np.sign(x)
                    x = edge if repair == 0 else (edge + points[i, k]) / 2 if repair == 1 else np.random.uniform(-5, 5)
                trial[k] = x
            value, used = _valley(trial, centre, scales, coupling), used + 1
            if value <= values[i]:
                points[i], values[i] = trial, value
    return np.log10(values.min() + 1e-12)
