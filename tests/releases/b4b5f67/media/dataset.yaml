format: 2
dataset:
  name: Media
  description: Synthetic data, kept to test that old releases stay readable.
  version: 1.0.0
  published: 2026-05-06
  license: cc0-1.0
  url: https://example.org/pinned
  creators: [Example Lab]
  citation: Example Lab, 2026.
tables:
  photos: {derive: {files: {path: "images/{split}/{label}/{name}.png"}}, splits: {by: split}}
arrays:
  images: {glob: images/**/*.png, row: photos.path}
  sounds: sounds/*.wav
exclude: [scratch/**, "*.log", absent/**]
