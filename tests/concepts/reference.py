"""CLASSIT in plain Python, from its description. A concept keeps its instances, and all else is recomputed.

An instance is a dict from attribute numbers to values, with continuous ones in units of their acuity.
"""

from dataclasses import dataclass, field
from itertools import count

import numpy as np

from fitkit.simd.streams import uniform

TIED = 1e-10


@dataclass(eq=False)
class Concept:
    serial: int
    members: list = field(default_factory=list)
    children: list = field(default_factory=list)
    salience: dict = field(default_factory=dict)


def values(members, i):
    return [x[i] for x in members if i in x]


class Reference:
    def __init__(self, levels, weights=None):
        self.levels, self.weights, self.serials = levels, weights or [1] * len(levels), count(1)
        self.root, self.merges, self.splits = self.concept(), 0, 0

    def concept(self, members=(), children=()):
        return Concept(next(self.serials), list(members), list(children))

    def info(self, xs, i):
        return (
            sum((xs.count(v) / len(xs)) ** 2 for v in set(xs)) if self.levels[i] else 1 / max(np.std(xs), 1)
        )

    def gain(self, classes, i):
        groups = [xs for members in classes if (xs := values(members, i))]
        pooled = [x for xs in groups for x in xs]
        return sum(len(xs) / len(pooled) * self.info(xs, i) for xs in groups) - self.info(pooled, i)

    def utility(self, siblings, place, x):
        classes = [[*c.members, x] if c is place else c.members for c in siblings] + [[x]] * (place is None)
        return (
            sum(self.weights[i] * self.gain(classes, i) for i in x)
            / len(classes)
            / sum(self.weights[i] for i in x)
        )

    def best(self, siblings, x, key, but=None):
        scores = {c: self.utility(siblings, c, x) for c in siblings if c is not but}
        tied = [c for c in scores if scores[c] >= max(scores.values()) - TIED]
        return max(tied, key=lambda c: uniform(key, len(self.levels) + c.serial)[0])

    def typical(self, xs, i):
        return max(range(self.levels[i]), key=xs.count) if self.levels[i] else np.mean(xs)

    def surprising(self, xs, i):
        return (
            min(range(self.levels[i]), key=xs.count)
            if self.levels[i]
            else np.mean(xs) + 2 * max(np.std(xs), 1)
        )

    def could_change(self, siblings, best, leader, x, unseen):
        for rival in {*siblings, None} - {leader}:
            imagined = dict(x)
            for i in unseen:
                if rival and values(rival.members, i):
                    imagined[i] = self.typical(values(rival.members, i), i)
                elif xs := values(best.members, i) or values([m for c in siblings for m in c.members], i):
                    imagined[i] = self.surprising(xs, i)
            if self.utility(siblings, rival, imagined) > self.utility(siblings, leader, imagined) + TIED:
                return True
        return False

    def match(self, concept, x):
        def term(i):
            if not (xs := values(concept.members, i)):
                return 0
            sigma = max(np.std(xs), 1)
            return (
                xs.count(x[i]) / len(xs)
                if self.levels[i]
                else np.exp(-((x[i] - np.mean(xs)) ** 2) / (2 * sigma**2)) / sigma
            )

        return sum(self.weights[i] * term(i) for i in x) / sum(self.weights[i] for i in x) + TIED if x else 1

    def attend(self, node, row, looked, unseen, key):
        while True:
            x, best, leader = {i: row[i] for i in looked if i in row}, None, None
            if x:
                best = self.best(node.children, x, key)
                new = self.utility(node.children, None, x) > self.utility(node.children, best, x) + TIED
                leader = None if new else best
            if not unseen or (x and not self.could_change(node.children, best, leader, x, unseen)):
                return x, best, leader
            salience = np.array([max(round(node.salience.get(i, 1), 12), 0) for i in unseen])
            chances = (salience / (salience.max() or 1) + 0.1).cumsum()
            looked.append(
                unseen.pop(np.searchsorted(chances, uniform(key, len(unseen) - 1)[0] * chances[-1], "right"))
            )

    def reorganise(self, node, best, leader, x, key):
        """The place, or the node itself after a split."""
        score, pair = self.utility(node.children, leader, x), None
        if len(node.children) >= 3:
            two = [best, self.best(node.children, x, key, but=best)]
            merged, rest = (
                Concept(0, two[0].members + two[1].members),
                [c for c in node.children if c not in two],
            )
            if self.utility([*rest, merged], merged, x) > score + TIED:
                score, pair = self.utility([*rest, merged], merged, x), two
        opened = [c for c in node.children if c is not best] + best.children
        if best.children and max(self.utility(opened, c, x) for c in opened) > score + TIED:
            node.children, self.splits = opened, self.splits + 1
            return node
        if pair:
            node.children, self.merges = [*rest, self.concept(merged.members, pair)], self.merges + 1
            return node.children[-1]
        return leader

    def sort(self, row, key, looked, unseen, recognition, learning):
        """The path. `looked` and `unseen` are lists of attributes, and change."""
        path = [self.root]
        if learning and not self.root.children:
            looked += unseen
        x = {i: row[i] for i in looked if i in row}
        while (node := path[-1]).children and (node is self.root or self.match(node, x) < recognition):
            x, best, place = self.attend(node, row, looked, unseen, key)
            if x and learning:
                classes = [c.members for c in node.children]
                known = [i for i in looked if any(values(members, i) for members in classes)]
                node.salience |= {i: self.weights[i] * self.gain(classes, i) / len(classes) for i in known}
                if (place := self.reorganise(node, best, place, x, key)) is node:
                    continue
            if place is None:
                if x and learning:
                    node.children.append(self.concept())
                    path.append(node.children[-1])
                break
            path.append(place)
        if (
            learning
            and not (leaf := path[-1]).children
            and leaf.members
            and self.match(leaf, x) < recognition
        ):
            leaf.children = [self.concept(leaf.members), self.concept()]
            path.append(leaf.children[1])
        for node in path * learning:
            node.members.append(x)
        return path
