"""The rule on LeRobot datasets: that `meta`, the frames and the videos agree, as its loader takes for granted."""

from collections.abc import Iterator
from typing import NamedTuple

from forcebody_meta.checks.causes import cause
from forcebody_meta.checks.evidence import Evidence
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Idle, Results, Skipped, Unverified
from forcebody_meta.core.affected import Affected
from forcebody_meta.core.codes import Code
from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.data.lerobot.audit import Audit, Fault
from forcebody_meta.data.lerobot.catalogue import Catalogue
from forcebody_meta.formats.recording import NotSupported
from forcebody_meta.formats.robots.lerobot_info import INFO, is_info, roots_among

_EDIT = "Correct the files under `meta`, or restore the data."


class _Wording(NamedTuple):
    code: str
    one: str
    several: str
    severity: str = ""


def _has(code: str, what: str, severity: str = "") -> _Wording:
    return _Wording(code, f"has {what}.", f"have {what}.", severity)


_WORDINGS = {
    Fault.NO_FRAMES: _has("episode-file", "no frames in any file"),
    Fault.NO_VIDEO: _has("episode-file", "a video that is absent"),
    Fault.OTHER_FILE: _has("episode-file", "frames in another file than `meta` names"),
    Fault.SCATTERED: _has("episode-file", "frames in several places"),
    Fault.UNLISTED: _has("episode-file", "frames, but no entry under `meta`"),
    Fault.OUT_OF_PLACE: _has("episode-numbering", "a number that does not follow the one before"),
    Fault.LENGTH: _has("episode-length", "another number of frames than `length`"),
    Fault.RANGE: _has("episode-length", "a `dataset_from_index` or `dataset_to_index` that misses the frames"),
    Fault.EPISODE_INDEX: _has("episode-counter", "frames with another `episode_index`"),
    Fault.FRAME_INDEX: _has("episode-counter", "a `frame_index` that does not count up from 0"),
    Fault.INDEX: _has("episode-counter", "an `index` that skips or repeats"),
    Fault.TASK: _has("episode-counter", "a `task_index` that names no task"),
    Fault.TIMESTAMP: _has("episode-timing", "a `timestamp` that strays from `frame_index / fps`"),
    Fault.FEATURE: _has("episode-features", "columns that are not as `features` declares"),
    Fault.FEW_PICTURES: _has("episode-video", "a video with too few frames"),
    Fault.MANY_PICTURES: _has("episode-video", "a video with more frames than rows", "warning"),
    Fault.VIDEO_FORM: _has("episode-video", "a video of another size or rate than declared"),
    Fault.NOT_FINITE: _has("episode-values", "values that are NaN or infinite"),
    Fault.STATISTICS: _has("episode-statistics", "stored statistics that do not fit the frames"),
}


@rule(
    Code("episode-file", "error", "An episode's frames or videos are not where LeRobot looks.", _EDIT),
    Code(
        "episode-numbering",
        "warning",
        "Episodes are not numbered from 0 without a gap.",
        "Renumber them: LeRobot looks an episode up by its position.",
    ),
    Code("episode-length", "error", "An episode's stated length or range is not that of its frames.", _EDIT),
    Code("episode-counter", "error", "A column that numbers frames, episodes or tasks is wrong.", "Write it anew."),
    Code("episode-totals", "error", "A total or a split in meta/info.json is wrong.", "Correct it."),
    Code("episode-features", "error", "A column is not as meta/info.json declares.", "Correct one of the two."),
    Code("episode-video", "error", "A video does not fit its episode.", "Encode it again, or correct `meta`."),
    Code(
        "episode-timing",
        "warning",
        "Timestamps stray from the rate by more than LeRobot tolerates.",
        "Write them as `frame_index / fps`, or correct `fps`.",
    ),
    Code("episode-values", "warning", "A signal has NaN or an infinity.", "Mend or remove the episode."),
    Code(
        "episode-statistics",
        "warning",
        "Stored statistics do not fit the frames.",
        "Compute them anew: training normalises by them.",
    ),
)
def lerobot(evidence: Evidence) -> Results:
    paths, store = evidence.published.paths, evidence.store
    roots = [
        root for root in roots_among(paths) if store.has(root + INFO) and is_info(store.read_metadata(root + INFO))
    ]
    if not roots:
        raise Idle("nothing to check: there is no LeRobot dataset")
    if evidence.options.quick:
        raise Skipped("--quick reads no values")
    if evidence.local_paths is not None and not evidence.local_paths.issuperset(paths):
        raise Skipped("not all files were downloaded")
    for root in roots:
        try:
            yield from _results(evidence, Audit(Catalogue(store, root, evidence.facts), evidence.facts))
        except Unreadable as error:
            if error.finding.code == NotSupported.code:
                raise Skipped(error.finding.message) from None
            yield error.finding
            raise Skipped(f"{error.finding.file} cannot be read") from None


def _results(evidence: Evidence, audit: Audit) -> Results:
    for fault, wording in _WORDINGS.items():
        cases = audit.cases[fault]
        yield from cause(
            evidence.contents,
            wording.code,
            [Affected.of_files(dict.fromkeys(case.path for case in cases))],
            total=audit.episodes,
            count=len({case.episode for case in cases}),
            noun="episode",
            says=(wording.one, wording.several),
            examples=[f"episode {case.episode}: {case.detail}" for case in cases],
            severity=wording.severity,
        )
    yield from _of_the_whole(audit)
    if audit.unread_videos:
        yield Unverified("episode-video", "some videos could not be read")
    yield Examined(audit.episodes, "episode")


def _of_the_whole(audit: Audit) -> Iterator[Finding]:
    if audit.wrong_totals:
        yield Finding("episode-totals", " ".join(audit.wrong_totals), audit.catalogue.info_path)
    if audit.wrong_overall_stats:
        yield Finding("episode-statistics", audit.wrong_overall_stats, audit.catalogue.overall_stats_file)
