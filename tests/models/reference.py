"""The ALCOVE family in plain NumPy, one learner at a time, written from the equations in docs/models.md."""

import numpy as np
from scipy.special import expit, softmax
from scipy.stats import gamma

from fitkit.simd.streams import Purpose, uniform


def distances(exemplars, x, nominal):
    return np.where(nominal, exemplars != x, np.abs(exemplars - x))


def similarities(d, a, c, settings):
    if settings.get("transfer") == "cauchy":
        return 1 / (1 + c * d**2 @ a)
    r = {"city-block": 1, "euclidean": 2}[settings["distance"]]
    q = {"exponential": 1, "gaussian": 2}[settings["similarity"]]
    return np.exp(-c * (d**r @ a) ** (q / r))


def attention_slopes(d, a, c, settings):
    """∂h_j / ∂a_i. The exact ones are numerical, by a complex step, which loses no digits."""
    if settings["attention_rule"] == "catlearn":
        return -c * similarities(d, a, c, settings)[:, None] * d
    slopes = np.transpose([similarities(d, a + x, c, settings).imag for x in 1e-40j * np.eye(len(a))]) / 1e-40
    if (settings["distance"], settings["similarity"]) == ("euclidean", "exponential"):
        slopes[d**2 @ a < 1e-12] = 0
    return slopes


def shares(a):
    return a / a.sum() if a.sum() else np.full(len(a), 1 / len(a))


def starting_numbers(stream, count):
    return uniform(uniform(stream, Purpose.MODEL_START), np.arange(count))


def gradient(name, q, settings, exemplars, nominal, categories, stimuli, labels, stream):
    dimensions, old = len(nominal), name == "alcove-1994"
    a, w, lambda_a = (
        np.full(dimensions, 1 / dimensions),
        np.zeros((categories, len(exemplars))),
        q["lambda_a"],
    )
    if name == "alcove-rlr":
        lambda_a = np.interp(starting_numbers(stream, 1)[0], [0, 1], [lambda_a / 2, 2 * lambda_a])
    if name == "alcove-ria":
        a = shares(gamma.ppf(starting_numbers(stream, dimensions), q["evenness"]))
    for x, label in zip(stimuli, labels, strict=True):
        d = distances(exemplars, x, nominal)
        h = similarities(d, a, q["c"], settings)
        o = w @ h
        yield *(shares(np.maximum(o, 0) + q["b"]) if old else softmax(q["phi"] * o)), *shares(a)
        if label < 0:
            continue
        e = np.where(np.arange(categories) == label, np.maximum(1, o), np.minimum(0 if old else -1, o)) - o
        change = lambda_a * e @ w @ attention_slopes(d, a, q["c"], settings)
        w = w + q["lambda_w"] * np.outer(e, h)
        a = shares(np.maximum(a + change - change.mean(), 0)) if old else np.maximum(a + change, 0)


def move(values, low, high, t, u, edge):
    def cdf(y):
        return 0.5 + np.sign(y) * np.log1p(np.abs(y) / t) / (2 * np.log1p(1 / t))

    if edge == "redraw":
        below, above = cdf((low - values) / (high - low)), cdf((high - values) / (high - low))
        u = below + u * (above - below)
    y = np.sign(u - 0.5) * t * ((1 + 1 / t) ** np.abs(2 * u - 1) - 1)
    return np.clip(values + y * (high - low), low, high)


def stochastic(name, q, settings, exemplars, nominal, categories, stimuli, labels, stream):
    dimensions, complete, targets = len(nominal), name.endswith("-csl"), np.eye(categories)
    a, w = np.full(dimensions, 1 / dimensions), np.zeros((len(exemplars), categories))
    if complete:
        w = starting_numbers(stream, w.size).reshape(w.shape) / 10 - 0.05
    memory, taught, made, accepted = {}, 0, 0, 0.0

    def hidden(x, a):
        return similarities(distances(exemplars, np.array(x), nominal), a, q["c"], settings)

    def misfit(a, w):
        return sum(((targets[label] - hidden(x, a) @ w) ** 2).sum() for x, label in memory.items())

    for trial, (x, label) in enumerate(zip(map(tuple, stimuli), labels, strict=True)):
        h = hidden(x, a)
        yield *softmax(q["phi"] * h @ w), *shares(a)
        if label < 0:
            continue
        taught += 1
        if not complete:
            w = w + q["lambda_w"] * np.outer(h, targets[label] - h @ w)
        changed = memory.pop(x, None) != label
        memory = dict([*memory.items(), (x, label)][-64:])
        if changed:
            accepted = misfit(a, w)
        key = uniform(uniform(stream, Purpose.MODEL_TRIALS), trial)
        for attempt in range(int(taught * q["moves"] + 1e-9) - made):
            t = max(q["t0"] * np.exp(-q["nu"] * made), 1e-12)
            u = uniform(key, attempt * 2**20 + np.arange(1 + dimensions + w.size), coarse=True)
            new_a, new_w = move(a, 0, 1, t, u[1 : 1 + dimensions], settings["edge"]), w
            if complete:
                new_w = move(
                    w, -q["w_max"], q["w_max"], t, u[1 + dimensions :].reshape(w.shape), settings["edge"]
                )
            rise = misfit(new_a, new_w) + q.get("zeta", 0) - accepted
            if rise <= 0 or u[0] < expit(-rise / t):
                a, w, accepted = new_a, new_w, misfit(new_a, new_w)
            made += 1
