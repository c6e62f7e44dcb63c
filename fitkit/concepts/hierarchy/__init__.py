"""CLASSIT's engine (Gennari, 1991), on arrays. The concept learner and the model `classit` both run on it.

[ours] marks what the paper leaves open. The constants are ours, and the same for every domain.

Concepts keep value counts, or a mean and SD, of the values that they have seen; nothing is imputed. The
acuity, a floor on the SD, is a third of the attribute's scale, which by default is its SD in the first data.

    Info(C, i) = Σ_v P(v | C)²,  or  acuity / max(SD, acuity)       the numerator is [ours]
    gain_i     = Σ_j P(C_j) Info(C_j, i) − Info(the J siblings pooled, i)
    CU         = Σ_i w_i gain_i / (J Σ_i w_i)

CU is the *category utility*, which scores a division into J sibling classes by how much better it lets their
attributes be predicted. Each place where the instance could go is scored by it, and the best so far is the
*leader*. The score covers the instance's known values, and counts the instance as already in that place.
P(C_j) is a class's share of the values seen of that attribute [ours]. Weights w_i are 1, except in the model
of people.

Attention. At each concept, the next attribute is drawn with probability proportional to max(salience, 0) /
largest salience left + 0.1 [ours]. Salience is w_i gain_i / J. It starts at 1, and is updated in learning for
the inspected attributes alone. Inspection goes on while some rival place would beat the leader if the unseen
values were the rival's modes or means. For a new class, the imagined values are the best child's rarest, or 2
SDs above its mean [ours]. Rival and leader are scored on the same imagined instance, which departs from a
literal reading of the paper's Table 2. Ties between children are random, and a child beats a new class.

Learning. After attending, the learner may merge the two best children or split the best one. Either must
score strictly higher than the leader, and a split must also beat a merge. Sorting stops at a new class, or
where the match reaches the recognition criterion of .9. The match [ours] is the weighted mean over known
values of P(x | C), or of (acuity / σ) exp(−(x − μ)² / 2σ²). A leaf that matches less gets two children,
itself and the instance. The inspected values are then added along the path, and the others are stored
nowhere. Until the root has children, everything is inspected.

Predicting hides the attribute to be predicted (the target), changes nothing, and stops at a match of .3, at a
leaf, or where a new class leads. The answer is the mode or mean of the deepest concept on the path that has
seen the target.
"""
