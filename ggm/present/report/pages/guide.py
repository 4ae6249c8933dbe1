"""How to read a report: the points that a newcomer most often gets wrong."""

LINEAR = (
    "Only linear effects are removed.",
    "If a third variable drives two others along a curve, their link survives the control.",
)
GAUSSIAN = (
    "Zero means independence only for Gaussian data.",
    "Otherwise two variables can be closely related and still have no partial correlation.",
)
NOT_CAUSES = (
    "Edges are not causes.",
    "They have no direction. An unmeasured common cause makes an edge, and so can controlling for "
    "a common effect.",
)
PARTIAL = (
    "An edge is a partial correlation.",
    "It is what remains of the link between two variables when all the others are held constant. "
    "The marginal correlation is the ordinary one, with nothing held constant.",
)
UNDECIDED = (
    "No edge does not mean no link.",
    "A pair is called absent only when the data show it to be small. Otherwise it is undecided.",
)
SELECTED = (
    "These edges were selected, not tested.",
    "No error rate applies to them, and a missing edge is no evidence of independence.",
)
POSITIONS = (
    "Distances mean nothing exact.",
    "The layout only draws linked variables together. Read the lines, not the positions.",
)
CANDIDATES = "Dotted lines are candidates: the pairs that came closest, but did not pass."
UNSTABLE_ORDER = "Their order can change from sample to sample: `--bootstrap` shows how much."
