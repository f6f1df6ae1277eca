"""Decision trees: one grower, the searches for splits, and cost-complexity pruning.

Kernels index with unsigned numbers where it matters, since Numba tests a signed index for being
negative at every access.
"""
