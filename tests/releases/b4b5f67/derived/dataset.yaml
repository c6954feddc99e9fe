format: 2
dataset:
  name: Derived
  description: Synthetic data, kept to test that old releases stay readable.
  version: 1.0.0
  published: 2026-05-06
  license: cc0-1.0
  url: https://example.org/pinned
  creators: [Example Lab]
  citation: Example Lab, 2026.
tables:
  takes:
    derive: {files: {motion: "motion/{subject}_{take:d}.npz", force: "force/{subject}_{take:d}.npy"}, columns: {take_id: "{subject}-{take}"}, lengths: {frames: pose}, scalars: mass}
    key: take_id
arrays:
  motion: {glob: motion/*.npz, row: takes.motion, dims: {T: takes.frames}, fields: {pose: {shape: [T, 3], unit: rad}}}
  force: {glob: force/*.npy, row: takes.force, fields: {grf: {unit: N}}}
outputs: {sha256sums: true}
