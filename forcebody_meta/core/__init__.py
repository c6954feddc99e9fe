"""The model, findings, limits and small helpers. Nothing here imports another package of ours."""
