"""The published method: segment each slice, fit its ellipse, prune, and fit a polynomial."""
