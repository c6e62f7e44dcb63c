"""The rivals in plain NumPy, one learner at a time. Every gradient is taken by finite differences."""

import statistics

import numpy as np
from scipy.special import softmax

from tests.models.reference import distances, shares, similarities


def slope(f, at, step=1e-6):
    nudges = step * np.eye(at.size).reshape(-1, *at.shape)
    return np.reshape([(f(at + x) - f(at - x)) / (2 * step) for x in nudges], at.shape)


def sustain(q, settings, design, exemplars, trials):
    k, width = len(design.categories), max(design.levels)
    tuning, places, weights, labels = np.ones(len(design.dimensions)), [], [], []

    def coded(x):
        scaled = [(v - low) / (high - low) for v, (low, high) in zip(x, design.ranges, strict=True)]
        spread = [[s, 1 - s, *[0] * (width - 2)] for s in scaled]
        return np.where(np.c_[list(design.nominal)], np.c_[x] == np.arange(width), spread)

    def respond(x, winner=None):
        m = np.abs(np.array(places) - x).sum(axis=2) / 2
        h = np.exp(-tuning * m) @ shares(tuning ** q["r"])
        winner = np.flatnonzero(h >= h.max() * (1 - 1e-12))[0] if winner is None else winner
        out = h[winner] * shares(h ** q["beta"])[winner]
        return winner, m, out, weights[winner] * out

    for x, label in trials:
        x = coded(x)
        winner, m, out, c = respond(x) if places else (None, np.empty((0, 1)), 0, np.zeros(k))
        yield *softmax(q["d"] * c), *shares(tuning ** q["r"])
        if label < 0:
            continue
        if c[label] <= np.delete(c, label).max():
            there = [j for j, own in enumerate(labels) if own == label and m[j].sum() < 1e-12]
            if not there:
                places, weights, labels = [*places, x], [*weights, np.zeros(k)], [*labels, label]
            winner, m, out, c = respond(x, there[0] if there else len(places) - 1)
        target = np.where(np.arange(k) == label, np.maximum(c, 1), np.minimum(c, 0))
        places[winner] = places[winner] + q["eta"] * (x - places[winner])
        tuning = tuning + q["eta"] * np.exp(-tuning * m[winner]) * (1 - tuning * m[winner])
        weights[winner] = weights[winner] + q["eta"] * (target - c) * out


def rashnl(q, settings, design, exemplars, trials):
    salience, targets = np.array([q[f"s.{x}"] for x in design.dimensions]), np.eye(len(design.categories))
    stored, w, taught = np.zeros(len(salience)), np.zeros((len(exemplars), len(targets))), 0

    def hidden(g):
        attention = np.exp(g) / np.exp(q["P"] * g).sum() ** (1 / q["P"])
        return np.exp(-q["c"] * distances(exemplars, x, design.nominal) @ (salience * attention))

    def loss(g):
        return np.square(targets[label] - hidden(g) @ w).sum() / 2

    for x, label in trials:  # noqa: B007
        yield *softmax(q["phi"] * hidden(stored) @ w), *softmax(stored)
        if label < 0:
            continue
        g, rate, taught = stored, 1 / (1 + q["rho"] * taught), taught + 1
        for _ in range(10):
            g = g - rate * q["ls"] * slope(loss, g)
        w = w + rate * q["lw"] * np.outer(hidden(g), targets[label] - hidden(g) @ w)
        stored = stored + rate * q["lg"] * (g - stored)


def gecle(q, settings, design, exemplars, trials):
    """Where prototypes move, there is one for each exemplar."""
    transfer = {
        "gaussian": lambda x: np.exp(-q["c"] * x),
        "exponential": lambda x: np.exp(-q["c"] * np.sqrt(np.abs(x))),
        "cauchy": lambda x: 1 / (1 + q["c"] * x),
    }[settings["transfer"]]
    owner = np.repeat(np.arange(len(design.levels)), [n if n > 2 else 1 for n in design.levels])

    def coded(x):
        each = zip(x, design.levels, strict=True)
        return np.hstack([np.eye(n)[int(v)] / np.sqrt(2) if n > 2 else v for v, n in each])

    z, targets, local = (
        np.array([*map(coded, exemplars)]),
        np.eye(len(design.categories)),
        settings["fields"] == "local",
    )
    s = np.tile(np.eye(len(owner)) / len(design.dimensions), (len(z) if local else 1, 1, 1))
    w = np.zeros((len(z), len(targets)))

    def hidden(s, z):
        return transfer(np.einsum("ji,jim,jm->j", coded(x) - z, s, coded(x) - z))

    def loss(w, s, z):
        return np.square(targets[label] - hidden(s, z) @ w).sum() / 2

    for x, label in trials:  # noqa: B007
        diagonal = (hidden(s, z) if local else np.ones(1)) @ np.diagonal(s, axis1=1, axis2=2)
        yield (
            *softmax(q["phi"] * hidden(s, z) @ w),
            *shares(np.bincount(owner, diagonal) / np.bincount(owner)),
        )
        if label < 0:
            continue
        w, s, z = (
            w - q["lw"] * slope(lambda v, s=s, z=z: loss(v, s, z), w),
            s - q["ls"] * slope(lambda v, w=w, z=z: loss(w, v, z), s),
            z - q.get("lz", 0) * slope(lambda v, w=w, s=s: loss(w, s, v), z),
        )
        values, vectors = np.linalg.eigh(s if settings["shape"] == "full" else s * np.eye(len(owner)))
        s = vectors * values.clip(0)[:, None] @ vectors.mT


def gcm(q, settings, design, exemplars, trials, evidence_of=None):
    bias, traces = [], []
    for name in design.categories:
        bias.append(q.get(f"bias.{name}", 1) * (1 - sum(bias)))
    attention = shares(np.array([q.get(f"attention.all.{name}", 1) for name in design.dimensions]))

    def summed_similarity(own, x):
        return sum(similarities(distances(y, x, design.nominal), attention, q["c"], settings) for y in own)

    for x, label in trials:
        each = [np.array([y for y, own in traces if own == k]) for k in range(len(bias))]
        evidence = (
            evidence_of(each, x, attention) if evidence_of else [summed_similarity(own, x) for own in each]
        )
        yield *shares(bias * (q["b"] + np.array(evidence)) ** q["gamma"]), *attention
        traces += [(x, label)] * int(label >= 0)


def mpm(q, settings, design, exemplars, trials):
    def distance(values, x, nominal):
        if not nominal:
            return abs(values.mean() - x)
        if settings["prototypes"] == "mean":
            return np.mean(values != x)
        modes = statistics.multimode(values.tolist())
        return 1 - (x in modes) / len(modes)

    def evidence_of(each, x, attention):
        strength = np.mean([len(own) for own in each])
        apart = [np.array([*map(distance, own.T, x, design.nominal)]) for own in each]
        return [strength * similarities(d, attention, q["c"], settings) if len(d) else 0 for d in apart]

    return gcm(q, settings, design, exemplars, trials, evidence_of)
