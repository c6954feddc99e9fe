format: 2
dataset:
  name: Nested
  description: Synthetic data, kept to test that old releases stay readable.
  version: 1.0.0
  published: 2026-05-06
  license: cc0-1.0
  hub: example-lab/pinned
  creators: [Example Lab]
  citation: Example Lab, 2026.
tables:
  documents: {path: documents.jsonl, key: id, types: simple}
  listed: {path: listed.json, types: simple}
  signals: {path: signals.parquet, columns: {wave: {shape: [T, 2], rate: 50}}}
  shards: {splits: {files: {train: data/train-*.parquet, test: data/test-*.parquet}}}
  parts: "parts/**/*.parquet"
hosting: {clone: tag}
outputs: {recordings: false, variables: false, statistics: false}
card: {media: false}
