format: 2
dataset:
  name: Messy
  description: Synthetic data, kept to test that old releases stay readable.
  version: 1.0.0
  published: 2026-05-06
  license: cc0-1.0
  url: https://example.org/pinned
  creators: [Example Lab]
  citation: Example Lab, 2026.
tables:
  people:
    path: people.csv
    key: id
    description: "{{ count(people) }} people of {{ mean(people.mass):.1f }} kg: {{ tally(people.group) }}."
    splits: {by: split}
    columns: {mass: {unit: kg}, "score_*": {missing: -999}}
  visits: {path: visits.tsv.gz, columns: {person: {references: people.id}, day: {date_format: "%Y%m%d"}}}
  sessions: sessions.xlsx
  notes: {splits: {files: {train: notes/train.csv, test: notes/test.csv}}, missing: "-", trim: true}
