"""Where a result stops being trusted. Verdicts test these limits, and figures draw them."""

MAX_BITS = 0.2
"""The most information, in bits, that a reliable result loses to Monte Carlo error."""
NEAR_CUT, MAX_NEAR_CUT = 0.9, 0.05
"""The cut shapes a posterior that has over 5% of its weight above 90% of `max_variance`."""
MAX_UNREACHED = 0.05
"""The largest share of a leave-one-out posterior that its weights may fail to reach.

The share is a lower bound. A posterior that lacks twice as much has its median off by 0.15 sd.
"""
MIN_EFFECTIVE_SAMPLES = 1000
"""With fewer effective samples, the ends of a 90% interval are off by over 0.07 sd."""
MIN_PREDICTIVE_P = 0.05
"""A posterior predictive check fails if its p-value is below this."""
MAX_EDGE_SHARE = 0.23
"""A posterior rises towards an edge if more of it than this lies in the nearest fifth of its reach.

Its reach is the stretch from the edge that holds 90% of it. A plateau has 0.18 there, a normal
that peaks at the edge 0.26, and an exponential 0.37.
"""
MIN_EDGE_EXCESS = 2.0
"""A posterior that rises towards an edge is piled there if it is this many times the prior."""
MIN_PRIOR_DISTANCE = 0.1
"""A posterior whose cumulative distribution is always this close to the prior's says little."""
