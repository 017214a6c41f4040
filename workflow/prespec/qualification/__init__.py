"""Reference cases with answers from R, by which a team can show that its installation computes them."""
