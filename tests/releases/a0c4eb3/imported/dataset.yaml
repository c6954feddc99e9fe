# Imported from a hand-made release. `forcebody-meta build` writes it again from this file.

format: 1

dataset:
  name: Towns
  description: Synthetic towns.
  version: 1.0.0
  published: '2026-05-06'
  license: cc0-1.0
  url: https://example.org/towns
  creators:
    - name: Example Lab
      type: organization
  citation: Example Lab, 2026.

# Keys, references and splits that nobody had declared were added where every row bore them out.
tables:
  towns:
    path: towns.csv
    key: id
    columns:
      id:
        type: integer
        description: The id.
      city:
        type: text
        description: The city.
      people:
        type: integer
        description: The people.

files:
  towns.csv:
    id: towns-file

# The card as it was. Remove `body` to have one generated.
card:
  body: |
    # Towns

    Synthetic towns.

# What has no key of ours, passed through.
croissant:
  alternateName: Two towns
  creator:
    '@type': sc:Organization
    name: Example Lab

# The hand-made files that `build` may replace.
imported:
  README.md: f29bdcb3e97bc6b696cb160b8cde70d947a7cb707bb7e648aff103578163f1ef
  croissant.json: e4b3bf77b051e4aec9d50fe988997585ea0f931f77c5798850dbb08ac7a0cd61

