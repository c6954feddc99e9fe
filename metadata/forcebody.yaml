# yaml-language-server: $schema=source.schema.json
#
# ForceBody 1.3.0, by Kwon, Zhang, Liu and Cui. The facts are theirs, from the published card and croissant.json.
#
# This source has been built only on synthetic data with ForceBody's layout. The published files do not name the
# columns of the side tables, nor say whether the processing flags are columns of manifest.csv. Where the real
# release differs, `build` names the line to correct.
format: 2

dataset:
  name: ForceBody
  title: "ForceBody: Force-Paired Parametric Body Motion with Torque Uncertainty"
  version: 1.3.0
  published: 2026-10-29
  modified: 2026-11-04
  license: cc-by-nc-4.0
  hub: kwonjoon/ForceBody
  same_as: https://github.com/DominoAI-Lab/ForceBody-NeurIPS-ED-2026
  languages: en
  keywords:
    [3D human body models, SKEL, biomechanics, ground reaction force, joint torque, uncertainty annotations, human motion]
  creators:
    - {name: Joonwoo Kwon, affiliation: Michigan State University}
    - {name: Yufei Zhang, affiliation: Independent Researcher}
    - {name: Xiaoming Liu, affiliation: University of North Carolina at Chapel Hill}
    - {name: Zijun Cui, affiliation: Michigan State University}
  publisher: Michigan State University
  description: >-
    Human motion as SKEL body-model parameters, together with the forces behind it: ground reaction forces (GRF) from
    force plates, and joint torques from inverse dynamics. Release {{ dataset.version }} has {{ count(trials) }} trials
    of {{ count(persons) }} subjects, which makes {{ sum(trials.num_frames) }} frames or {{ hours:.1f }} hours, drawn
    from {{ distinct(trials.study) }} studies in AddBiomechanics. For {{ count(with_sigma) }} of the trials, a Monte
    Carlo estimate, sigma_tau, says how uncertain the torque is at each frame and degree of freedom (DOF).
  citation: |
    @inproceedings{kwon2026forcebody,
      title     = {ForceBody: Force-Paired Parametric Body Motion with Torque Uncertainty},
      author    = {Kwon, Joonwoo and Zhang, Yufei and Liu, Xiaoming and Cui, Zijun},
      booktitle = {Advances in Neural Information Processing Systems (NeurIPS), Evaluations and Datasets Track},
      year      = {2026}
    }

stated:
  source_trials: {value: 12986, source: "AddBiomechanics, before the quality filter"}
  filter_percentile: {value: 80, source: the quality filter's setting}
  sigma_q_deg: {value: 1.6, source: "the joint-angle RMSE that AddBiomechanics reports on synthetic walking"}
  noise_hz: {value: 6, source: the Monte Carlo settings}
  mc_samples: {value: 1000, source: the Monte Carlo settings}
  direct_dofs: {value: 20, source: the Monte Carlo settings}
  direct_joints: {value: 14, source: the Monte Carlo settings}
  matched_joints: {value: 15, source: the SKEL fit's settings}
  lowpass_hz: {value: 30, source: AddBiomechanics' filter for pass 1}
  female_below_m: {value: 1.683, source: the SKEL fit's settings}
  se_100: {value: 7.1%, source: the published metadata of 1.3.0}
  se_500: {value: 3.2%, source: the published metadata of 1.3.0}
  se_1000: {value: 2.2%, source: the published metadata of 1.3.0}
  # These rest on fields that the stand-in lacks, so no expression for them could be tried.
  shift_median_ms: {value: 277, source: "grf_retimed_ms, as published for 1.3.0"}
  shift_least_ms: {value: -85, source: "grf_retimed_ms, as published for 1.3.0"}
  shift_most_ms: {value: 320, source: "grf_retimed_ms, as published for 1.3.0"}
  partly_invalid_trials: {value: 1, source: "force_invalid_from_frame, as published for 1.3.0"}
  rescaled_trials: {value: 491, source: "mass_dyn_scale, as published for 1.3.0"}
  rescaled_files: {value: 14, source: "mass_dyn_scale, as published for 1.3.0"}
  modified_targets: {value: 1392, source: "dyn_target_modified_frac, as published for 1.3.0"}
  without_contact: {value: 732, source: "grf_contact_state, as published for 1.3.0"}
  inconsistent_cadence: {value: 28, source: "qc_gait_event_inconsistent, as published for 1.3.0"}

figures:
  hours: sum(trials.duration_s) / 3600
  gait: trials.where(activity_recovered in ["walking", "running"])
  not_gait: trials.where(activity_recovered not in ["walking", "running"])
  usable_gait: gait.where(force_label_usable)
  with_sigma: trials.where(has_uncertainty)
  too_short: trials.where(not has_uncertainty)
  paper_sigma: with_sigma.where(grf_valid_frac >= 0.5)
  train: trials.where(split_addb == "train")
  validation: trials.where(split_addb_val == "val")
  test: trials.where(split_addb == "test")
  people: trials.per(person_id)
  unreported: persons.where(sex == "unknown")
  healthy: trials.where(health_status == "healthy")
  knee: trials.where(health_status == "TKA")
  stroke: trials.where(health_status == "stroke")
  largest_study: trials.where(study == top(trials.study))
  on_grid: trials.where(99 <= fps_true_grid <= 101)
  off_grid: trials.where(not 99 <= fps_true_grid <= 101)
  resampled: trials.where(fps != fps_native_capture)
  out_of_sync: trials.where(not force_label_usable)
  retimed: trials.where(skel_fit_target_dyn == "kin_retimed")
  repaired: trials.where(skel_fit_target_dyn in ["addb_pass2_armsplice", "addb_pass2_repaired_v3a", "addb_pass2_repaired_v4s"])
  source_files: round(count(opensim_models) / 2) # one model for each of the two passes

expect:
  - share(gait, trials) > 0.5 # "gait dominates"
  - share(healthy.per(person_id), people) > 0.5 # "mostly healthy"
  - count(people) == count(persons)
  - count(validation.where(split_addb != "train")) == 0 # "validation lies inside train"

tables:
  trials:
    path: manifest.csv
    description: >-
      One row per trial, with its subject, split and quality flags. Its arrays are in the file at npz_path.
    key: trial_uid
    splits: {by: split_addb, group: person_id, files: {train: manifest_train.csv, test: manifest_test.csv}}
    columns:
      trial_uid: Identifies the trial, and names its npz file.
      person_id: {references: persons.person_id, description: "Which of the {{ count(persons) }} subjects moves."}
      study: &study The study that made the recording.
      split_addb: &split The subject's side of the benchmark, train or test.
      split_addb_val: &split_val
        As split_addb, but with the {{ distinct(validation.person_id) }} validation subjects of train marked val.
      activity_name: The name of the activity.
      activity_recovered: The class of the activity.
      sex: &sex "One of male, female and unknown."
      age: {type: float, unit: year, description: "The subject's age, where the study gives it."}
      height_m: &height {unit: m, description: The subject's height.}
      mass_kg: &mass {unit: kg, description: The subject's mass as the study recorded it.}
      mass_kg_dynamics: &dynamic_mass
        {unit: kg, description: The mass that inverse dynamics used. A torque over it is in N m/kg.}
      bmi: &bmi {unit: kg/m^2, description: Body mass index.}
      health_status: &health "Health information: healthy, stroke, or TKA for total knee arthroplasty."
      health_detail: "Health information: as health_status, with the affected side."
      num_frames: &frames The trial's length T in frames.
      fps: {type: float, unit: Hz, description: "The nominal rate. For time stamps, take fps_true_grid."}
      fps_native_capture:
        type: float
        unit: Hz
        description: The rate of the recording. It is not fps in the {{ count(resampled) }} trials that were resampled.
      fps_true_grid:
        {type: float, unit: Hz, description: "The exact rate: frame i lies at i / fps_true_grid seconds."}
      duration_s: {unit: s, description: The trial's length in time.}
      has_uncertainty: &has_sigma Whether sigma_tau was estimated. Where it was not, sigma_tau is 0.
      grf_valid_frac: The share of frames whose GRF is valid.
      force_label_usable: &force_flag Whether the trial's forces may serve as labels.
      torque_label_usable: &torque_flag Whether the trial's torques may serve as labels.
      eval_stratum: "The group in which the benchmark scores it: healthy, or pathological for TKA and stroke."
      q_kin_pass1_match: Whether q_kin equals AddBiomechanics' stored pass 1.
      q_kin_source: How q_kin was made, and whether an arm was solved again.
      qc_cop_fixed_point: "Whether the plate's CoP was unusable, so that the CoP is a nearly fixed point."
      head_postfit: Whether the head's DOFs were fitted to head markers.
      skel_fit_target_dyn: The target that poses_dyn was fitted to.
      qc_skel_fit_err_mm: {unit: mm, description: Mean distance of SKEL's joints from AddBiomechanics' joint centres.}
      npz_path: "The trial's array file, from the root of the release."
      dataset_version: The release that the row belongs to.
  persons:
    path: persons.csv
    description: One row per subject, with body shape, measurements and splits.
    key: person_id
    columns:
      person_id: The subject's label, made of the study and a number.
      study: *study
      sex: *sex
      height_m: *height
      mass_kg: *mass
      bmi: *bmi
      beta_*: One of SKEL's shape coefficients.
      split_addb: *split
      split_addb_val: *split_val
      skel_gender: Which of SKEL's two body models was fitted.
  subjects:
    path: subjects.csv
    description: >-
      One row per subject, on age, health, footwear, sources of mass, trial counts and activities. It has the layout of
      release 1.1 and the values of 1.2.
    key: person_id
    columns:
      person_id: {references: persons.person_id, description: The subject.}
      health_status: *health
      n_with_uncertainty: >-
        Out of date: release 1.1's count, {{ sum(subjects.n_with_uncertainty) }} in all. Count has_uncertainty in
        manifest.csv instead, which gives {{ count(with_sigma) }}.
  gait_events:
    path: gait_events.csv
    description: >-
      Heel strikes and toe-offs of each foot, found in the GRF and given as frames of the released grid:
      {{ count(gait_events) }} rows for {{ distinct(gait_events.trial_uid) }} trials. Of the {{ count(usable_gait) }}
      gait trials with usable forces, {{ count(usable_gait) - distinct(gait_events.trial_uid) }} have no row. In the
      full release that is because grf_contact_state shows no event ({{ without_contact }}) or because the cadence is
      inconsistent ({{ inconsistent_cadence }}; qc_gait_event_inconsistent).
    columns:
      trial_uid: {references: trials.trial_uid, description: The trial.}
  name_map:
    path: name_map.csv
    description: Where each trial stands in AddBiomechanics.
    key: trial_uid
    columns:
      trial_uid: {references: trials.trial_uid, description: The trial.}
      addb_subject: AddBiomechanics' label for the subject.
      split: "AddBiomechanics' own split, which is not split_addb."
  renamed_trials:
    path: uid_map_v12_to_v13.csv
    description: >-
      Old and new keys and paths of the {{ count(renamed_trials) }} trials whose study, Hamner2013, was misspelt
      Hammer2013 before release 1.3.0.
  models_index:
    path: models/models_index.csv
    description: The source b3d file, the processing pass and the path of each OpenSim model.
  body_segments:
    path: models/body_segments.csv
    description: The mass and the local centre of mass of every body in each OpenSim model.

arrays:
  trial_files:
    glob: trials/*/*/*.npz
    description: >-
      One file per trial, at `trials/<study>/S<NN>/<trial_uid>.npz`, with {{ fields(trial_files) }} fields. The contact
      channels C are the right foot and the left; Falisse2017 adds a third, the pelvis on an instrumented chair.
    row: trials.npz_path
    dims: {T: trials.num_frames, C: [2, 3]}
    rate: trials.fps_true_grid
    fields:
      poses: &pose
        shape: [T, 46]
        unit: rad
        frame: skel_world
        skeleton: skel
        representation: smpl
        description: SKEL's pose, fitted to kinematics alone. This is the input for predicting forces and torques.
      trans: &translation {shape: [T, 3], unit: m, frame: skel_world, description: The root's translation for poses.}
      poses_dyn: {<<: *pose, description: "SKEL's pose, fitted to the dynamics pass, which has seen the forces."}
      trans_dyn: {<<: *translation, description: The root's translation for poses_dyn.}
      betas: {shape: [10], description: SKEL's shape of the subject.}
      joints:
        shape: [T, 24, 3]
        unit: m
        frame: skel_world
        skeleton: skel
        representation: keypoints
        description: Positions of SKEL's joints.
      q_kin: &coordinates
        shape: [T, 37]
        unit: rad, m
        frame: addb_lab
        skeleton: rajagopal
        mask: kin_frame_ok
        representation: joint_angles
        description: Joint coordinates from AddBiomechanics' pass 0, low-passed. Columns follow dof_names.
      q_gt:
        <<: *coordinates
        description: Joint coordinates from AddBiomechanics' dynamics pass. Of no use in re-timed trials (q_gt_usable).
      grf_aligned:
        shape: [T, C, 3]
        unit: N
        frame: skel_world
        mask: grf_frame_ok
        flag: force_label_usable
        representation: grf
        description: The measured GRF of each contact, cleaned.
      cop_aligned_foot:
        shape: [T, C, 3]
        unit: m
        frame: skel_world
        mask: cop_frame_ok
        flag: force_label_usable
        representation: cop
        description: The centre of pressure (CoP) of each contact, cleaned.
      contact_torque_aligned:
        {shape: [T, C, 3], unit: N m, frame: skel_world, flag: force_label_usable, description: The free moment of each contact.}
      contact_status: {shape: [T, C], description: What cleaning did to each contact. 2 marks a CoP that was filled in.}
      tau_selfconsistent:
        shape: [T, 37]
        unit: N m, N
        frame: addb_lab
        skeleton: rajagopal
        mask: tau_frame_ok
        flag: torque_label_usable
        representation: joint_torques
        description: >-
          The torque label of the paper and the benchmark. Columns follow dof_names: the first three are residual
          moments at the pelvis, the next three residual forces, and the rest joint torques.
      tau_gt_det: &torque
        shape: [T, 37]
        unit: N m, N
        frame: addb_lab
        mask: tau_frame_ok
        flag: torque_label_usable
        description: AddBiomechanics' own torques, for comparison. Of no use in re-timed trials (tau_gt_det_usable).
      sigma_tau: {<<: *torque, mask: mc_frame_ok, description: The standard deviation of the Monte Carlo torques.}
      mu_tau: {<<: *torque, mask: mc_frame_ok, description: The mean of the Monte Carlo torques.}
      dof_names: {shape: [37], description: "The DOFs, in AddBiomechanics' order."}
      grf_frame_ok: {shape: [T], description: Frames whose GRF is valid.}
      tau_frame_ok: {shape: [T], description: Frames whose torque is valid.}
      mc_frame_ok: {shape: [T], description: Frames whose sigma_tau and mu_tau are valid.}
      kin_frame_ok: {shape: [T], description: Frames whose kinematics are valid.}
      cop_frame_ok: {shape: [T, 2], description: "Frames whose CoP is valid, for the right foot and the left."}
      grf_foot_ok: {shape: [T, 2], description: "Frames whose GRF is valid, for the right foot and the left."}
      trial_uid: The trial's key in manifest.csv.
      person_id: The subject's key in persons.csv.
      study: *study
      num_frames: *frames
      fps: {unit: Hz, description: The nominal rate.}
      fps_true_grid: {unit: Hz, description: "The exact rate, for time stamps."}
      height_m: *height
      mass_kg: *mass
      mass_kg_dynamics: *dynamic_mass
      has_uncertainty: *has_sigma
      force_label_usable: *force_flag
      torque_label_usable: *torque_flag
      # Named in the published prose, without shapes. Each is listed if the files have it.
      grf: {optional: true, unit: N, frame: addb_lab, description: "As grf_aligned, in the laboratory's frame."}
      cop: {optional: true, unit: m, frame: addb_lab, description: "As cop_aligned_foot, in the laboratory's frame."}
      contact_torque: {optional: true, unit: N m, frame: addb_lab, description: The free moment in the laboratory's frame.}
      grf_retimed_ms: {optional: true, unit: ms, description: How far each frame's force was shifted in time.}
      dyn_target_source: {optional: true, description: Which frames and DOFs of the poses_dyn target were repaired.}
      qc_*: A quality-control result.

files:
  opensim_models:
    glob: models/*/*.osim.gz
    records: true
    description: >-
      AddBiomechanics' scaled OpenSim models of passes 0 and 2, for each of {{ source_files }} b3d files. The torques
      are computed on the pass-2 model.
  name_map.json: The rows of name_map.csv, as a JSON list.
  marker_vertex_map.json: For each marker, the vertex of SKEL's skin that the fit ties it to.
  DETAILS.md: The full manual, on masks, conventions, splits, known issues and what to cite.
  CHANGELOG.md: Every release and correction.
  LICENSE.md: The terms of use and of attribution.

rai:
  hasSyntheticData: false
  dataUseCases:
    - >-
      The data is for non-commercial research. It measures, frame by frame, the GRF and the joint torques that go with
      a SKEL motion. The GRF comes from force plates; the torques are computed from it on AddBiomechanics' pass-2
      skeleton; and SKEL is fitted to within {{ mean(trials.qc_skel_fit_err_mm):.1f }} mm on average.
    - >-
      The paper tests three uses: predicting GRF from kinematics (its Table 3), predicting torque from kinematics
      (Table 4), and fine-tuning with sigma_tau as a weight on each sample's loss (Table 5).
    - >-
      Two more are intended but untested: benchmarks for fitting poses and SKEL to markers, and motion models that are
      supervised by forces as well as by kinematics.
    - It is not for clinical decisions, for identifying people or for commerce.
  dataLimitations:
    - It covers only the {{ count(persons) }} subjects and {{ distinct(trials.study) }} studies taken from AddBiomechanics.
    - >-
      Gait dominates, with {{ share(gait, trials):.1% }} of the trials: {{ tally(gait.activity_recovered) }}. Every
      other class is rare: {{ tally(not_gait.activity_recovered) }}.
    - >-
      One study, {{ top(trials.study) }}, supplies {{ count(largest_study) }} trials, or
      {{ share(largest_study, trials):.1% }}.
    - >-
      SKEL's parameters are fitted, not measured. Its joints lie {{ mean(trials.qc_skel_fit_err_mm):.1f }} mm from
      AddBiomechanics' joint centres on average.
    - >-
      sigma_tau reflects noise in the joint angles and nothing else. Errors in GRF, CoP and segment inertia are left
      out, and so is the difference between the axes of SKEL and of the Rajagopal model.
    - Any error in AddBiomechanics' kinematics, skeletons or forces passes into the torques.
  dataBiases:
    - >-
      There are {{ count(persons.where(sex == "male")) }} male and {{ count(persons.where(sex == "female")) }} female
      subjects. For {{ count(unreported) }} more, from {{ names(unreported.study) }}, no sex is reported: they got SKEL's
      female model if shorter than {{ female_below_m }} m, and its male model otherwise.
    - >-
      Over subjects, height is {{ mean(people.height_m):.2f }} ± {{ sd(people.height_m):.2f }} m, mass
      {{ mean(people.mass_kg):.1f }} ± {{ sd(people.mass_kg):.1f }} kg and BMI {{ mean(people.bmi):.1f }} ±
      {{ sd(people.bmi):.1f }}.
    - >-
      The subjects are mostly healthy adults. The exceptions are {{ distinct(knee.person_id) }} with a knee
      arthroplasty ({{ names(knee.study) }}) and {{ distinct(stroke.person_id) }} after a stroke
      ({{ names(stroke.study) }}).
    - Activities and studies are far from balanced, as the limitations say.
    - >-
      All {{ direct_dofs }} perturbed DOFs get the same noise, {{ sigma_q_deg }} degrees, since AddBiomechanics gives
      one angle error for the whole body.
  personalSensitiveInformation:
    - >-
      **Do not try to re-identify anyone.** A person's gait and body measurements can help to identify them.
    - >-
      Health information is included. {{ count(healthy) }} trials are of {{ distinct(healthy.person_id) }} healthy
      subjects, {{ count(knee) }} of {{ distinct(knee.person_id) }} with a total knee arthroplasty, and
      {{ count(stroke) }} of {{ distinct(stroke.person_id) }} after a stroke. Trials by health_detail:
      {{ tally(trials.where(health_status != "healthy").health_detail) }}.
    - >-
      Sex, height, mass, BMI and age are as the studies gave them. Ages run from {{ min(trials.age):.0f }} to
      {{ max(trials.age):.0f }}, and {{ count(trials.where(missing(age))) }} trials have none.
    - >-
      No field holds a full name or contact details, and AddBiomechanics accepts only de-identified data. Subjects go
      by a study and a number; name_map.csv keeps AddBiomechanics' labels for them.
    - >-
      trial_name is the name that a trial had at its source. It holds the date of capture in all
      {{ count(trials.where(study == "Han2023")) }} trials of Han2023, and the subject's initials in all
      {{ count(trials.where(study == "Fregly2012")) }} of Fregly2012.
  dataSocialImpact: >-
    Motion models that respect physics can serve biomechanical assessment, the design of exoskeletons and prostheses,
    sports analysis and animation, and sigma_tau lets them trust each label as far as it deserves. The risk is to
    privacy: the data is de-identified, but {{ count(people.where(health_status != "healthy")) }} subjects have a
    diagnosis attached, and gait and build can give a person away. Re-identification and clinical decisions are
    therefore excluded, and the licences of the data and of SKEL rule out commerce.
  dataCollection: >-
    Nothing was recorded for ForceBody. It builds on the public AddBiomechanics dataset (CC BY 4.0), where
    {{ distinct(trials.study) }} studies contributed optical motion capture in step with force plates. Ethics approval
    was each study's own responsibility. Subjects were given neutral labels.
  dataCollectionType: [Secondary Data analysis, Software Collection]
  dataCollectionRawData: >-
    {{ source_files }} b3d files of AddBiomechanics, each with marker paths, GRF and CoP from force plates, and joint
    angles and torques on OpenSim's Rajagopal full-body model. They come from {{ names(trials.study) }}.
  dataCollectionMissingData: >-
    {{ count(too_short) }} trials last less than one period of the {{ noise_hz }} Hz noise, so they have no
    uncertainty: has_uncertainty is false, sigma_tau is 0 and mc_missing_reason says why. In
    {{ count(out_of_sync) }} trials, forces and motion are out of step beyond repair, and force_label_usable is false.
    A marker that was not seen is NaN. Frame masks mark invalid force, CoP, torque and kinematics.
  dataImputationProtocol: >-
    Invalid frames are neither filled in nor set to NaN. They keep their raw values, so a 0 there means nothing, and
    the masks must be applied: grf_valid_mask, grf_frame_ok, cop_frame_ok, tau_frame_ok, mc_frame_ok and kin_frame_ok.
    The one exception is that cleaning filled in some CoP values, where contact_status is 2.
  dataPreprocessingProtocol:
    - >-
      **Selection.** Trials whose fitting error lay above percentile {{ filter_percentile }} were dropped. That leaves
      {{ count(trials) }} of {{ source_trials }} source trials, or {{ share(trials, source_trials):.1% }}.
    - >-
      **Kinematic target.** q_kin is AddBiomechanics' pass 0 through the filter of its pass 1: Butterworth, second
      order, {{ lowpass_hz }} Hz, zero lag. It equals the stored pass 1 in {{ count(trials.where(q_kin_pass1_match)) }}
      trials; for the other {{ count(trials.where(not q_kin_pass1_match)) }}, see q_kin_pass1_mismatch_reason.
    - >-
      **Two sets of poses.** poses follows pass 0, which knows nothing of the forces, so that no label leaks into a
      model's input. poses_dyn follows the dynamics pass.
    - >-
      **Rates.** {{ count(on_grid) }} trials, or {{ share(on_grid, trials):.1% }}, lie on a grid between 99 and 101 Hz:
      {{ count(resampled) }} by resampling, and {{ count(on_grid) - count(resampled) }} as recorded. The other
      {{ count(off_grid) }} keep their own rate; in Hz, with their counts: {{ tally(off_grid.fps) }}.
    - >-
      **Forces.** GRF, CoP and free moment went through a contact rule, re-zeroing of the plates, handling of
      crossovers, a bound on the free moment, CoP from the raw plates, a correction of frame tilt and blanking of the
      tail. contact_status records the outcome. They are given in the laboratory's frame (grf, cop, contact_torque) and
      in SKEL's (the aligned fields).
  dataManipulationProtocol: |-
    Each change leaves its mark in the field named with it.

    - The motion was fitted with SKEL twice (poses, poses_dyn).
    - {{ count(resampled) }} trials, recorded at no less than {{ min(resampled.fps_native_capture):.0f }} Hz and no more than {{ max(resampled.fps_native_capture):.0f }} Hz, were resampled so that kinematics, forces and markers share a grid (fps_native_capture, fps_true_grid).
    - Forces were cleaned (contact_status). {{ count(trials.where(qc_cop_fixed_point)) }} trials had no usable CoP from the plate, and have a nearly fixed point in its place (qc_cop_fixed_point).
    - In {{ count(retimed) }} trials, the forces and grf_valid_mask were shifted to fit the motion (skel_fit_target_dyn is kin_retimed). The shifts run from {{ shift_least_ms }} to {{ shift_most_ms }} ms, with a median of {{ shift_median_ms }} ms (grf_retimed_ms). q_gt and tau_gt_det are of no use there. In {{ plural(partly_invalid_trials, "trial") }}, the force is invalid from some frame on (force_invalid_from_frame).
    - In the full release, link masses were scaled to agree with the GRF in {{ rescaled_trials }} trials from {{ rescaled_files }} source files (mass_dyn_scale). mass_kg_dynamics includes that.
    - tau_selfconsistent was computed anew on the pass-2 skeleton, from the cleaned forces and q_gt, or q_kin in re-timed trials (tau_sc_kinematics, mc_engine).
    - In {{ count(trials.where(q_kin_source == "addb_pass0_armfix_lp30")) }} trials, an arm that stuck at a joint limit or jumped was solved again from the markers, before filtering (q_kin_source).
    - In {{ count(repaired) }} trials, the target of poses_dyn was repaired, leaving q_gt as it was (skel_fit_target_dyn): {{ tally(repaired.skel_fit_target_dyn) }}. In the full release, that changed frames in {{ modified_targets }} of them (dyn_target_source, dyn_target_modified_frac).
    - The head was fitted afterwards in the {{ count(trials.where(head_postfit)) }} trials that have two or more head markers (head_postfit). Its DOFs are 0 in the other {{ count(trials.where(not head_postfit)) }} (qc_head_untracked).
    - {{ count(renamed_trials) }} trial keys changed in release 1.3.0, which corrects Hammer2013 to Hamner2013 (trial_uid_v12).
  dataAnnotationProtocol: >-
    Software made every label. SKEL is fitted in two stages. The first finds a subject's ten shape coefficients from
    eight bone lengths (pelvis to hip, thigh, shank and forearm, on each side), their height and a target mass. The
    second holds the shape and finds pose and translation for each frame, from {{ matched_joints }} matched joints and
    the markers, with priors on spine, scapula and humerus and a term for smoothness. For the uncertainty, Gaussian
    noise of {{ sigma_q_deg }} degrees, limited to {{ noise_hz }} Hz, is added to the {{ direct_dofs }} direct DOFs of
    {{ direct_joints }} joints in the angles behind the torque label. Inverse dynamics is run again with the GRF
    unchanged, {{ mc_samples }} times, and the mean and standard deviation are kept. The noise level is the
    joint-angle RMSE that AddBiomechanics reports on synthetic walking.
  dataAnnotationPlatform: None. Python scripts ran on research servers.
  dataAnnotationAnalysis: >-
    mu_tau and sigma_tau are kept for each frame and DOF; percentiles are not published. The standard error of
    sigma_tau falls from {{ se_100 }} with 100 samples to {{ se_500 }} with 500 and {{ se_1000 }} with 1,000.
  annotationsPerItem: >-
    One shape for each subject. For each frame: two poses with their translations; GRF, CoP and free moment; and for
    each DOF one torque label, its Monte Carlo mean and deviation, and AddBiomechanics' torque for comparison.
  annotatorDemographics: No person labelled anything.
  machineAnnotationTools:
    - SKEL, with a two-stage fit written in Python.
    - AddBiomechanics' inverse dynamics, rebuilt on nimblephysics, for the torque label and the Monte Carlo samples.
    - Butterworth filters from scipy.signal.
  dataReleaseMaintenancePlan: >-
    Corrections appear in the Hugging Face repository kwonjoon/ForceBody as new semantic versions, each with its
    MD5SUMS.txt and an entry in CHANGELOG.md. Errors and questions go to
    https://github.com/DominoAI-Lab/ForceBody-NeurIPS-ED-2026/issues.

provenance:
  sources:
    - name: AddBiomechanics
      url: https://addbiomechanics.org/
      license: CC-BY-4.0
      creator: Werling, Kaneda, Tan, Agarwal, Skov, Van Wouwe, Uhlrich, Bianco, Ong, Falisse and others
      description: 'See Werling et al., "AddBiomechanics dataset: Capturing the physics of human motion at scale", ECCV 2024.'
  activities:
    - {name: Selection, type: collection, description: Trials were taken from AddBiomechanics by their fitting error.}
    - {name: Cleaning, type: preprocessing, description: "GRF, CoP and free moment were cleaned, and most trials resampled."}
    - name: SKEL fit
      type: annotation
      description: Motion on the Rajagopal skeleton became a SKEL shape for each subject and two poses for each frame.
    - name: Inverse dynamics
      type: annotation
      description: The torque label was computed from the released kinematics and the cleaned forces.
    - name: Monte Carlo
      type: annotation
      description: "{{ mc_samples }} noisy copies of the joint angles gave each torque its uncertainty."

card:
  task_categories: other
  tags: [3d-human-body-models, biomechanics, ground-reaction-force, joint-torque, skel, human-motion]
  key_figures:
    Trials: "{{ count(trials) }}"
    Subjects: "{{ count(persons) }}"
    Studies: "{{ distinct(trials.study) }}"
    Hours: "{{ hours:.1f }}"
    Frames: "{{ sum(trials.num_frames):M }}"
    Size: "{{ size(files()) }}"
    Release: "{{ dataset.version }} ({{ dataset.published }})"
  sections:
    - title: Working with a trial
      after: Quick start
      body: |
        A value counts only where its frame mask and its trial's flag are both true. This gives joint torques and their
        uncertainty in N m/kg:

        ```python
        import numpy as np
        import pandas as pd

        trial = np.load(pd.read_csv("manifest.csv").npz_path[0])
        valid = trial["mc_frame_ok"] & trial["torque_label_usable"]
        joints = slice(6, None)  # after the residuals at the pelvis
        tau = trial["tau_selfconsistent"][valid, joints] / trial["mass_kg_dynamics"]
        sigma = trial["sigma_tau"][valid, joints] / trial["mass_kg_dynamics"]
        print(tau.shape, sigma.shape)
        ```

        To fetch single files rather than all {{ size(files()) }}, name them after the repository in `hf download`. No
        login is needed.

        Meshes need the SKEL model, which is not included: register for it at <https://skel.is.tue.mpg.de/>. Joints,
        forces and torques need only NumPy.

        The [code repository](https://github.com/DominoAI-Lab/ForceBody-NeurIPS-ED-2026) has the authors' loader,
        `forcebody_io`, and the benchmark, under `code/baselines/`. Give that loader `pose_source="pass0"` when
        predicting forces or torques. The paper (NeurIPS 2026, Evaluations & Datasets Track) has
        [animated figures](https://huggingface.co/datasets/kwonjoon/ForceBody/tree/main/assets/paper_figures).
    - title: Composition
      after: Working with a trial
      body: |
        {{ table(trials, study, trials=count(), subjects=distinct(person_id), hours=format(sum(duration_s) / 3600, ".1f")) }}

        Three counts of trials with uncertainty are in circulation:

        | Trials | Meaning |
        |---|---|
        | {{ count(with_sigma) }} | Those with `has_uncertainty`. |
        | {{ count(paper_sigma) }} | Those of them with `grf_valid_frac` of 0.5 or more. The paper's statistics (Section 3.2, Table 2, Appendix D) use these, and call them the trials with released uncertainty. |
        | {{ sum(subjects.n_with_uncertainty) }} | The sum of `n_with_uncertainty` in `subjects.csv`, left over from release 1.1. Do not use it. |
    - title: Validation
      after: Splits
      body: |
        Choose checkpoints on the validation subjects alone, those whose `split_addb_val` is `val`. Their
        {{ count(validation) }} trials, of {{ distinct(validation.person_id) }} subjects, lie inside `train`, which has
        {{ count(train) }} trials of {{ distinct(train.person_id) }}. `test` has {{ count(test) }} trials of
        {{ distinct(test.person_id) }} subjects. DETAILS.md gives the rules, and `split_t2m`, a split for text-to-motion.
    - title: Licence
      body: |
        The data is under [CC BY-NC 4.0](https://creativecommons.org/licenses/by-nc/4.0/), so not for commercial use.
        Fields that derive from SKEL are also bound by [its non-commercial licence](https://skel.is.tue.mpg.de/). The
        code is under MIT. LICENSE.md has the full terms.

        Besides the paper below, cite [AddBiomechanics](https://addbiomechanics.org/) and each study whose trials you
        use. DETAILS.md has the references.
