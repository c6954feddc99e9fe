# yaml-language-server: $schema=source.schema.json
#
# GroundLink, by Han, Senderling, To, Kumar, Whiting and Saito: a folder with no manifest, two files to a trial, and
# pickled forces. The facts are from arXiv 2310.03930 and the repository hanxingjian/GroundLink.
#
# This source has been built only on synthetic data with that layout. What we read states no licence for the data, no
# version and no units: settle those with the authors before you publish.
format: 2

dataset:
  name: GroundLink
  version: 1.0.0
  license: unknown
  url: https://csr.bu.edu/groundlink/
  same_as: https://github.com/hanxingjian/GroundLink
  creators: [Han, Senderling, To, Kumar, Whiting, Saito]
  keywords: [human motion, ground reaction force, centre of pressure, SMPL-X]
  description: >-
    Motion capture as SMPL-X parameters, with the ground reaction force (GRF) and centre of pressure (CoP) under each
    foot. It has {{ count(trials) }} trials of {{ distinct(trials.movement) }} movements by
    {{ distinct(trials.subject) }} participants, {{ sum(trials.num_frames) }} frames in all.
  citation: Han, Senderling, To, Kumar, Whiting and Saito. GroundLink. SIGGRAPH Asia 2023. arXiv 2310.03930.

stated:
  plate_hz: {value: 2000, source: the GroundLink repository}
  lowpass_hz: {value: 20, source: the GroundLink repository}

tables:
  trials:
    path: trials.csv
    description: One row per trial, made from the names of its two files.
    key: trial
    derive:
      files:
        motion_path: "moshpp/{subject}/{subject}_{date:d}_{movement}_{take:d}_stageii.npz"
        force_path: "Force/{subject}/{subject}_{date:d}_{movement}_{take:d}.npy"
      columns: {trial: "{subject}_{date}_{movement}_{take}"}
      lengths: {num_frames: poses}
    columns:
      trial: The stem that the trial's files share.
      subject: The participant.
      date: {date_format: "%Y%m%d", description: The day of the recording.}
      movement: What the participant does.
      take: {type: text, description: Which repetition it is.}
      motion_path: "The file of SMPL-X parameters, if there is one."
      force_path: "The file of forces, if there is one."
      num_frames: The length of the motion. That of the forces can differ.

arrays:
  motion:
    glob: moshpp/*/*_stageii.npz
    description: SMPL-X parameters.
    row: trials.motion_path
    dims: {T: trials.num_frames}
    rate: 250
    fields:
      poses: {shape: [T, 165], unit: rad, skeleton: smplx, representation: smpl, description: The pose.}
      trans: {shape: [T, 3], description: The root's translation.}
      betas: The body's shape.
      gender: Which body model the parameters are for.
      mocap_framerate: {unit: Hz, description: Frames a second.}
  forces:
    glob: Force/*/*.npy
    description: A pickled dict of torch tensors.
    row: trials.force_path
    rate: 250
    fields:
      GRF: {shape: [T, 2, 3], representation: grf, description: The ground reaction force under each foot.}
      CoP: {shape: [T, 2, 3], representation: cop, description: The centre of pressure under each foot.}

rai:
  dataCollection: >-
    Force plates recorded at {{ plate_hz }} Hz beside the motion capture, and their signals were low-passed at
    {{ lowpass_hz }} Hz.
  dataCollectionMissingData: >-
    Trials without a motion file: {{ count(trials.where(missing(motion_path))) }}. Without a force file:
    {{ count(trials.where(missing(force_path))) }}. The two files of a trial can differ in length, and the authors then
    cut both to the shorter.
  dataUseCases: >-
    Predicting GRF and CoP from a sequence of poses. The authors' benchmark, GroundLinkNet, is tested on a held-out
    participant.
  dataLimitations:
    - It has only {{ distinct(trials.subject) }} participants.
    - The forces are pickled, and unpickling runs code. Open only files that you trust.
