"""The weights of multigrid's stencils: for the centre, a face, an edge and a corner."""

Weights = tuple[float, float, float, float]

RESIDUAL: Weights = (-8 / 3, 0.0, 1 / 6, 1 / 12)
SMOOTH: Weights = (-3 / 8, 1 / 32, -1 / 64, 0.0)
COARSEN: Weights = (0.5, 0.25, 0.125, 0.0625)
