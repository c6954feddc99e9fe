# The source of the demo release. Change a sentence or a row, then: forcebody-meta build dataset.yaml
format: 2

dataset:
  name: SyntheticGait
  version: 1.0.0
  published: 2026-12-25
  license: cc0-1.0
  hub: example/synthetic-gait # put your own OWNER/NAME here before you publish
  creators:
    - {name: The forcebody-meta project, type: organization}
  keywords: [synthetic, gait]
  languages: en
  description: >-
    Synthetic gait data, made of sine waves and noise: {{ count(trials) }} trials of {{ count(subjects) }} invented
    subjects, {{ sum(trials.frames) }} frames in all. It shows what forcebody-meta writes.
  citation: "@misc{syntheticgait, title = {SyntheticGait, the forcebody-meta demo}, year = {2026}}"

tables:
  trials:
    path: trials.csv
    description: One row per trial.
    key: trial
    splits: {by: split, group: subject, files: {train: trials_train.csv, test: trials_test.csv}}
    columns:
      trial: The trial's id.
      subject: {references: subjects.subject, description: Who moves.}
      activity: "What they do: {{ names(trials.activity) }}."
      split: The split that the trial belongs to.
      frames: The number of frames.
      path: The trial's array file.
  subjects:
    path: subjects.csv
    description: One row per subject.
    key: subject
    columns:
      subject: The subject's id.
      sex: Assigned in turn.
      mass_kg: {unit: kg, description: Body mass.}

arrays:
  recordings:
    glob: trials/*/*.npz
    description: The signals of each trial.
    row: trials.path
    dims: {T: trials.frames}
    rate: 50
    fields:
      angles:
        shape: [T, 6]
        unit: rad
        representation: joint_angles
        description: Hip, knee and ankle angles, each left then right.
      grf:
        shape: [T, 2, 3]
        unit: N
        frame: lab
        mask: grf_ok
        representation: grf
        description: Ground reaction force under each foot.
      grf_ok: {shape: [T], description: Whether the frame's force is valid.}

expect:
  - share(subjects.where(sex == "female"), subjects) > 0.3 # guards "both sexes" below

rai:
  hasSyntheticData: true
  dataUseCases: Trying out tools for release metadata, and code that loads it.
  dataLimitations: The data is synthetic and says nothing about how people move.
  dataBiases: >-
    Both sexes occur: {{ tally(subjects.sex) }}. Masses are drawn evenly and average
    {{ mean(subjects.mass_kg):.1f }} kg.
  personalSensitiveInformation: None. No person was measured.
  dataSocialImpact: None is expected of a synthetic example.

provenance:
  sources:
    - {name: NumPy's random generator, url: "https://numpy.org/doc/stable/reference/random/"}
  activities:
    - {name: Synthesis, type: collection, description: "`forcebody-meta demo` draws the signals from a fixed seed."}
