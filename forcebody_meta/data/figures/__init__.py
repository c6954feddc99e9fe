"""The expression language behind the figures in prose."""
