"""Where a result stops being trusted. Verdicts test these limits, and figures draw them."""

MAX_BITS = 0.2
"""Information lost to Monte Carlo error."""
NEAR_CUT, MAX_NEAR_CUT = 0.9, 0.05
"""The cut shapes a posterior that has over 5% of its weight above 90% of `max_variance`."""
MAX_PARETO_K = 0.7
"""Of leave-one-out weights."""
MAX_UNREACHED = 0.05
"""A posterior that lacks twice this lower bound has its median off by about 0.15 sd."""
