# Written by `forcebody-meta export`.

format: 2

dataset:
  name: Derived-parquet
  description: >-
    {{ count(takes) }} records of Derived 1.0.0 as Parquet, with arrays as nested lists. Figures elsewhere in this text
    are those of Derived 1.0.0 itself.
  version: 1.0.0
  published: '2026-05-06'
  license: cc0-1.0
  url: https://example.org/pinned
  creators:
    - name: Example Lab
  citation: Example Lab, 2026.

tables:
  takes:
    key: [take_id]
    path: data/part-*.parquet
    columns:
      take_id: {}
      subject: {}
      take: {}
      motion: {}
      force: {}
      frames: {}
      mass: {}
      pose:
        unit: rad
        shape: [T, '3']
      grf:
        unit: N
        shape: [D1]

provenance:
  sources:
    - name: Derived 1.0.0
      url: https://example.org/pinned
      description: Synthetic data, kept to test that old releases stay readable.

