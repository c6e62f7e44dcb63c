"""EXIT, the rational model, DIVA, prototypes and the delta rule in plain NumPy, one learner at a time.

Each is written from the equations that open its file, with none of the shortcuts that the kernels take.
"""

from itertools import combinations

import numpy as np
from scipy import stats
from scipy.special import expit, softmax

from fitkit.simd.streams import Purpose, uniform
from tests.models.reference import attention_slopes, shares, similarities, starting_numbers


def cues_of(design):
    """Each cue's dimension, and the value at which it is present."""
    own = zip(design.dimensions, design.levels, strict=True)
    pairs = [
        (i, v) for i, (name, size) in enumerate(own) for v in ([1] if name in design.cues else range(size))
    ]
    return np.array(pairs).T


def even(design):
    return shares(np.ones(len(design.dimensions)))


def exit(q, settings, design, exemplars, lessons, trials, stream):
    (owner, value), targets, power = cues_of(design), np.eye(len(design.categories)), q["P"]
    z = np.column_stack([exemplars[:, owner] == value, np.ones(len(exemplars))])
    s = np.append(np.ones(len(owner)), q["bias"])
    w, v = np.zeros((len(targets), len(s))), np.zeros((len(s), len(z)))

    def forward(g):
        n = (g**power).sum() ** (1 / power)
        return n, g / n, w @ g / n

    for stimulus, label in trials:
        x = np.append(stimulus[owner] == value, 1)
        h = np.exp(-q["c"] * np.abs(z - x) @ s)
        g = g0 = x * s * np.exp(np.clip(v @ h, -30, 30))
        n, a, o = forward(g)
        yield *softmax(q["phi"] * o), *shares(np.bincount(owner, a[:-1]))
        if label < 0:
            continue
        for _ in range(10):
            step = (targets[label] - o) @ (w - np.outer(o, a ** (power - 1))) / n
            shifted = x * np.maximum(0, g + q["lg"] * step)
            g = shifted if shifted.any() else g
            n, a, o = forward(g)
        w = w + q["lw"] * np.outer(targets[label] - o, a)
        v = v + q["lx"] * np.outer((g - g0) * g0, h)


def delta(q, settings, design, exemplars, lessons, trials, stream):
    (owner, value), k = cues_of(design), len(design.categories)
    largest = {"single": 1, "pairs": 2, "triples": 3, "configural": len(owner)}[settings["cues"]]
    w = {}
    for stimulus, label in trials:
        present = np.flatnonzero(stimulus[owner] == value)
        active = [cue for size in range(largest) for cue in combinations(present, size + 1)]
        o = sum((w.get(cue, 0) for cue in active), np.zeros(k))
        yield *softmax(q["theta"] * o / 2), *even(design)
        for cue in active if label >= 0 else ():
            w[cue] = w.get(cue, 0) + q["rate"] * (np.where(np.arange(k) == label, 1, -1) - o)


def prototype(q, settings, design, exemplars, lessons, trials, stream):
    k, a = len(design.categories), even(design)
    members, w = [exemplars.repeat(lessons[:, j].astype(int), axis=0) for j in range(k)], np.zeros((k, k))

    def distance(values, x, nominal):
        if not nominal:
            return abs(values.mean() - x)
        if settings["average"] == "mode":
            distinct, counts = np.unique(values, return_counts=True)
            values = distinct[counts == counts.max()]
        return np.mean(values != x)

    for x, label in trials:
        d = np.array([list(map(distance, own.T, x, design.nominal)) for own in members])
        h = similarities(d, a, q["c"], settings)
        o = w @ h
        yield *softmax(q["phi"] * o), *shares(a)
        if label >= 0:
            e = np.where(np.arange(k) == label, np.maximum(1, o), np.minimum(-1, o)) - o
            a = np.maximum(a + q["lambda_a"] * e @ w @ attention_slopes(d, a, q["c"], settings), 0)
            w = w + q["lambda_w"] * np.outer(e, h)


def diva(q, settings, design, exemplars, lessons, trials, stream):
    def inputs(stimulus):
        for i, (value, size, ends) in enumerate(zip(stimulus, design.levels, design.ranges, strict=True)):
            if size > 2:
                yield from ((i, 1 if value == v else -1) for v in range(size))
            else:
                yield i, np.interp(value, ends, [-1, 1])

    owner = np.array([i for i, _ in inputs(exemplars[0])])
    k, c, units, linear = (
        len(design.categories),
        len(owner),
        int(q["hidden"]),
        ~np.array(design.nominal)[owner],
    )
    drawn = q["range"] * (
        2 * starting_numbers(stream, (units + 1) * (k * c + c + 1)).reshape(units + 1, -1) - 1
    )
    v, u = drawn[:, : k * c].T.reshape(k, c, units + 1), drawn[1:, k * c :]
    for stimulus, label in trials:
        x = np.array([value for _, value in inputs(stimulus)])
        t, h = np.where(linear, x, x > 0), expit(u @ [*x, 1])
        o = np.where(linear, v @ [1, *h], expit(v @ [1, *h]))
        f = softmax(q["beta"] * np.mean([abs(one - other) for one, other in combinations(o, 2)], axis=0))
        yield *shares(1 / (np.maximum((o - t) ** 2, 1e-7) @ f)), *np.bincount(owner, f)
        if label >= 0:
            change = 2 * (o[label] - t)
            u = u - q["rate"] * np.outer((change @ v[label])[1:] * h * (1 - h), [*x, 1])
            v[label] -= q["rate"] * np.outer(change, [1, *h])


def density(values, x, size, ends, s):
    """Of x on one dimension, given the values of a cluster's members."""
    n = len(values)
    if size:
        return (np.sum(values == x) + s) / (n + size * s)
    mu0, var0, m = np.mean(ends), (np.ptp(ends) / 4) ** 2, values.mean() if n else 0
    var = (var0 + ((values - m) ** 2).sum() + n / (1 + n) * (mu0 - m) ** 2) / (1 + n)
    scale = np.sqrt(var * (1 + 1 / (1 + n)))
    return stats.t.pdf((x - (mu0 + n * m) / (1 + n)) / scale, 1 + n) / scale


def rational(q, settings, design, exemplars, lessons, trials, stream):
    k, empty = len(design.categories), np.empty((0, len(design.dimensions) + 1))
    clusters = [empty]
    for number, (x, label) in enumerate(trials):
        joint = np.zeros((len(clusters), k))
        for j, members in enumerate(clusters):
            own = zip(members.T[:-1], x, design.levels, design.ranges, strict=True)
            prior = q["coupling"] * len(members) if len(members) else 1 - q["coupling"]
            labels = [density(members[:, -1], y, k, None, q["sL"]) for y in range(k)]
            joint[j] = prior * np.prod([density(*one, q["sP"]) for one in own]) * np.array(labels)
        yield *shares(shares(joint.sum(axis=0)) ** q["gamma"]), *even(design)
        if label >= 0:
            tied = np.flatnonzero(np.isclose(joint[:, label], joint[:, label].max(), rtol=1e-10, atol=0))
            j = tied[int(len(tied) * uniform(uniform(stream, Purpose.MODEL_TRIALS), number)[0])]
            clusters[j] = np.vstack([clusters[j], [*x, label]])
            clusters += [empty] * int(j == len(clusters) - 1)
