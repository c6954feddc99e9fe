format: 2
dataset:
  name: Nested
  description: Synthetic data, kept to test that old releases stay readable.
  version: 1.0.0
  published: 2026-05-06
  license: cc0-1.0
  url: https://example.org/pinned
  creators: [Example Lab]
  citation: Example Lab, 2026.
tables:
  documents: {path: documents.jsonl, key: id}
  listed: listed.json
  signals: {path: signals.parquet, columns: {wave: {shape: [T, 2], rate: 50}}}
  shards: {splits: {files: {train: data/train-*.parquet, test: data/test-*.parquet}}}
  parts: "parts/**/*.parquet"
