"""Training without a network: the cascade of ferns and the edge forest."""
