"""Runs forcebody-meta and each peer in turn, and prints median ratios and peak memory. For Linux.

    python benchmarks/run.py [--standin standin.py] [--mimic FOLDER] [--work DIR] [--all] [--only WORD] [--repeats N]

The main rows need 15 GB of disk, and --all needs 50. Both need 10 GB of memory for the page cache.
"""

import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

HERE = Path(__file__).resolve().parent
OURS = str(Path(sys.executable).with_name("forcebody-meta"))
PEERS = ["croissant-baker==0.8.0", "mlcroissant==1.1.1", "pyarrow", "cleanvision==0.3.7"]
BUILD_MEGABYTES, TABLE_MEGABYTES, CHECK_MEGABYTES = 600, 700, 700
BAKER, MD5SUM, COLD = "croissant-baker", "`md5sum` in two processes", "`build --no-cache`"
WORKS = {"init": "`init`", "build": COLD, "check": "`check --quick`", "load": "The first record from `load`"}
TABLES = {
    "csv": ("a CSV of 2M rows", 2_000_000),
    "parquet": ("500 MB of Parquet", 500),
    "jsonl": ("300 MB of JSON Lines", 300),
    "wide": ("5,000 columns", 5000),
}
USUAL_ROUNDS, SECONDS_A_ROW = 3, 15  # no further round starts once a row has taken this long
FACTS = ["--name", "x", "--description", "y", "--creator", "z", "--license", "odbl", "--hub", "a/b"]


@dataclass
class Case:
    work: str
    against: str
    target: float | None
    commands: Callable[[], tuple[str, str | None]]  # makes the data, and gives our shell command and the peer's
    is_build: bool = False
    times_itself: bool = False
    megabytes: int | None = None  # the most that our largest process may take, if not that of any build
    is_long: bool = False  # then it runs once, with no warming up


def measure(command: str, times_itself: bool) -> tuple[float, float, object]:
    """Seconds, the peak megabytes of the largest process, and what it computed."""
    start = time.perf_counter()
    process = subprocess.Popen(["bash", "-ec", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{command}\nfailed:\n{output[-2000:]}")
    own = json.loads(output.splitlines()[-1]) if times_itself else {}
    return own.get("seconds", seconds), usage.ru_maxrss * 1024 / 1e6, own.get("result")


def line(*words: object) -> str:
    return shlex.join(map(str, words))


class Bench:
    def __init__(self, work: Path, standin: Path | None, mimic: Path | None) -> None:
        self.work, self.standin, self.mimic_original = work, standin, mimic
        self.peers = work / "peers/bin"

    def install_peers(self) -> None:
        done = self.work / "peers.done"
        if not done.exists() or done.read_text().split() != PEERS:
            subprocess.run([sys.executable, "-m", "venv", self.work / "peers"], check=True)
            subprocess.run([self.peers / "pip", "install", "-q", *PEERS], check=True)
            done.write_text(" ".join(PEERS))

    def made(self, name: str, command: Callable[[Path], str]) -> Path:
        """Data is made once, in another process, so that this one stays small: children inherit its peak memory."""
        folder, done = self.work / name, self.work / f"{name}.done"
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            subprocess.run(["bash", "-ec", command(folder)], check=True, cwd=HERE, stdout=subprocess.DEVNULL)
            os.sync()
            done.touch()
        return folder

    def synthetic(self, name: str, function: str, *arguments: object) -> Path:
        code = f"import data, pathlib, sys; data.{function}(pathlib.Path(sys.argv[1]), *{arguments})"
        return self.made(name, lambda folder: line(sys.executable, "-B", "-c", code, folder))

    def forcebody(self, full: bool = False) -> Path:
        if not self.standin:
            arguments = (2000, 66_000, 57, 490, True) if full else (11_000, 343_553)
            return self.synthetic("full" if full else "whole", "write_release", *arguments)
        flags = ["--trials", "2000", "--full"] if full else []
        source = HERE.parent / "metadata/forcebody.yaml"
        return self.made(
            "standin-full" if full else "standin",
            lambda f: (
                f"{line(sys.executable, '-B', self.standin, f, *flags)}; {line('cp', source, f / 'dataset.yaml')}"
            ),
        )

    def built(self, folder: Path) -> Path:
        measure(build(folder), False)
        return folder

    def baker(self, folder: Path) -> str:
        facts = [
            "--name",
            "x",
            "--description",
            "y",
            "--creator",
            "z",
            "--license",
            "MIT",
            "--url",
            "https://example.org",
        ]
        return line(
            self.peers / "croissant-baker", "-i", folder, "-o", self.work / "baked.json", "--count-csv-rows", *facts
        )

    def task(self, name: str, *arguments: object) -> str:
        return line(
            sys.executable if name.startswith("our_") else self.peers / "python", HERE / "tasks.py", name, *arguments
        )

    def hashing(self) -> tuple[str, str]:
        folder = self.forcebody(full=True)
        return cold(folder), md5sum(folder)

    def describing(self) -> tuple[str, str]:
        return cold(self.forcebody()), self.baker(self.forcebody())

    def editing(self) -> tuple[str, str]:
        code = "import data, pathlib, sys; data.add_value_figures(pathlib.Path(sys.argv[1]))"
        plain = self.forcebody()
        folder = self.made("edited", lambda f: f"{line('cp', '-r', plain, f)}; {line(sys.executable, '-Bc', code, f)}")
        self.built(folder)
        edit = line("sed", "-i", r"0,/^  name: \(.*\)/s//  name: \1x/", folder / "dataset.yaml")
        return f"{edit}; {build(folder)}", self.baker(folder)

    def drafted_mimic(self, name: str) -> Path:
        def prepare(f: Path) -> str:
            steps = [line("cp", "-r", "--no-preserve=mode", self.mimic_original, f), line("rm", f / "SHA256SUMS.txt")]
            return "; ".join([*steps, line(OURS, "init", f, *FACTS)])

        return self.made(name, prepare)

    def mimic(self) -> tuple[str, str]:
        folder, out = self.drafted_mimic("mimic"), self.work / "mimic-out"  # apart, so that the peer sees no twins
        return f"{line('rm', '-rf', out)}; {cold(folder)} {line('--out', out)}", self.baker(folder)

    def checking(self) -> tuple[str, str]:
        folder = self.built(self.forcebody())
        return line(
            OURS, "check", folder
        ), f"{line('cd', folder)}; md5sum -c --quiet MD5SUMS.txt; {self.task('stock', folder)}"

    def check_against_mlcroissant(self, folder: Path) -> tuple[str, str]:
        return line(OURS, "check", self.built(folder)), self.task("stock", folder)

    def check_cases(self) -> Iterator[Case]:
        case, one_pass = partial(Case, megabytes=CHECK_MEGABYTES), "one mlcroissant pass"
        if self.mimic_original:
            yield case(
                "`check`, MIMIC-IV demo",
                one_pass,
                0.1,
                lambda: self.check_against_mlcroissant(self.drafted_mimic("mimic-checked")),
                is_long=True,
            )
        yield case(
            "`check`, a CSV of 300,000 rows",
            one_pass,
            0.2,
            lambda: self.check_against_mlcroissant(self.table("csv", 300_000)[0]),
            is_long=True,
        )
        yield case("`check`, 11,000 files", f"`md5sum -c` and {one_pass}", 0.4, self.checking, is_long=True)

    def rows(self) -> tuple[str, str]:
        folder = self.built(self.forcebody())
        return self.task("our_rows", folder), self.task("stock", folder, "trials")

    def hand_made(self, function: str, count: int) -> tuple[str, str]:
        code = f"import record_sets, pathlib, sys; record_sets.write_{function}(pathlib.Path(sys.argv[1]), {count})"
        folder = self.made(function, lambda folder: line(sys.executable, "-B", "-c", code, folder))
        return self.task("our_records", folder), self.task("mlcroissant_records", folder)

    def recordings(self, kind: str, count: int) -> tuple[str, str]:
        code = f"import recordings, pathlib, sys; recordings.write_{kind}(pathlib.Path(sys.argv[1]), {count})"
        folder, out = self.made(kind, lambda f: line(sys.executable, "-B", "-c", code, f)), self.work / f"{kind}-out"
        return f"{line('rm', '-rf', out)}; {cold(folder)} {line('--out', out)}", self.baker(folder)

    def videos(self) -> tuple[str, str]:
        ours, _ = self.recordings("videos", 1000)
        return ours, md5sum(self.work / "videos")

    def detection(self, work: str) -> tuple[str, str]:
        """With a label file for each image, and without."""
        commands = []
        for name, with_labels in ("labelled", True), ("unlabelled", False):
            call = f"write_images(pathlib.Path(sys.argv[1]), 20_000, {with_labels})"
            code = f"import detection, pathlib, sys; detection.{call}"
            folder = self.made(name, partial(line, sys.executable, "-B", "-c", code))
            drafting, out = line(OURS, "init", folder, "--force", *FACTS), self.work / f"{name}-out"
            if not (folder / "dataset.yaml").exists():
                measure(drafting, False)
            building = f"{line('rm', '-rf', out)}; {cold(folder)} {line('--out', out)}"
            commands.append(drafting if work == "init" else building)
        return commands[0], commands[1]

    def table(self, kind: str, size: int) -> tuple[Path, Path]:
        """The data with its draft, and a folder for the outputs: apart, so that the peer sees no twins."""
        code = f"import large_tables, pathlib, sys; large_tables.write_{kind}(pathlib.Path(sys.argv[1]), {size})"

        def prepare(f: Path) -> str:
            return "; ".join(
                [line("mkdir", f), line(sys.executable, "-B", "-c", code, f), line(OURS, "init", f, *FACTS)]
            )

        return self.made(f"{kind}-{size}", prepare), self.work / f"{kind}-{size}-out"

    def on_table(self, work: str, kind: str, size: int) -> str:
        folder, out = self.table(kind, size)
        building = f"{line('rm', '-rf', out)}; {cold(folder)} {line('--out', out)}"
        if work != "build" and not out.exists():
            measure(building, False)
        first = "import sys, forcebody_meta as f; d = f.load(*sys.argv[1:]); next(iter(d.records(d.record_sets[0])))"
        return {
            "build": building,
            "check": line(OURS, "check", out, "--data", folder, "--quick"),
            "load": line(sys.executable, "-c", first, out, folder),
        }[work]

    def table_against_baker(self, work: str, kind: str, size: int) -> tuple[str, str]:
        return self.on_table(work, kind, size), self.baker(self.table(kind, size)[0])

    def table_tenfold(self, work: str, kind: str, size: int) -> tuple[str, str]:
        return self.on_table(work, kind, 10 * size), self.on_table(work, kind, size)

    def table_case(self, work: str, kind: str, target: float) -> Case:
        what, size = TABLES[kind]
        commands = partial(self.table_against_baker, work, kind, size)
        return Case(f"{WORKS[work]}, {what}", BAKER, target, commands, megabytes=TABLE_MEGABYTES)

    def arrays(self) -> tuple[str, str]:
        folder = self.built(self.forcebody(full=True))
        return self.task("our_arrays", folder), self.task("numpy_loop", folder)

    def values(self) -> tuple[str, str]:
        folder = self.built(self.forcebody(full=True))
        return self.task("our_statistics", folder), self.task("numpy_statistics", folder)

    def scaled(self, name: str, small: tuple[int, int], large: tuple[int, int]) -> tuple[str, str]:
        sizes = {f"{name}-large": large, f"{name}-small": small}
        ours, tenth = (cold(self.synthetic(n, "write_release", *size, 3, 2)) for n, size in sizes.items())
        return ours, tenth

    def near_copies(self, kind: str, count: int, is_against_a_tenth: bool) -> tuple[str, str]:
        def data(size: int) -> Path:
            code = f"import near_copies, pathlib, sys; near_copies.write_{kind}(pathlib.Path(sys.argv[1]), {size})"
            return self.made(f"near-{kind}-{size}", lambda folder: line(sys.executable, "-B", "-c", code, folder))

        script = HERE / "near_copies.py"
        ours = line(sys.executable, script, "ours", data(count))
        if is_against_a_tenth:
            return ours, line(sys.executable, script, "ours", data(count // 10))
        return ours, line(self.peers / "python", script, "cleanvision", data(count))

    def near_copy_case(self, kind: str, count: int, against: str, target: float) -> Case:
        commands = partial(self.near_copies, kind, count, against != "cleanvision")
        work = f"Near copies among {count:,} {kind}"
        return Case(work, against, target, commands, times_itself=True, megabytes=1000, is_long=True)

    def main_cases(self) -> Iterator[Case]:
        yield Case(f"{COLD}, 2,000 files of 547 fields", MD5SUM, 1.3, self.hashing, True)
        yield Case(f"{COLD}, 11,000 files", BAKER, 0.35, self.describing, True)
        yield Case("`build` after a prose edit, with value figures", BAKER, 0.15, self.editing, True)
        if self.mimic_original:
            yield Case(f"{COLD}, MIMIC-IV demo", BAKER, 0.5, self.mimic, True)
        yield self.table_case("build", "csv", 0.7)
        yield self.table_case("build", "jsonl", 1.0)
        yield Case(f"{COLD}, 1,000 videos of 3 MB", MD5SUM, 2.0, self.videos, True)
        for work in ("init", "build"):
            name = f"{WORKS[work]}, 20,000 images with a label file each"
            yield Case(name, "the images alone", 2.0, partial(self.detection, work), True)
        yield self.table_case("load", "csv", 0.4)
        yield Case("`load`, manifest rows", "mlcroissant", 0.05, self.rows, times_itself=True)
        yield self.near_copy_case("photos", 2000, "cleanvision", 0.5)
        yield from self.check_cases()

    def further_cases(self) -> Iterator[Case]:
        yield Case(f"{COLD}, 3,000 trial tables", BAKER, 0.05, partial(self.recordings, "trials", 3000), True)
        yield Case(f"{COLD}, 20,000 small images", BAKER, 0.1, partial(self.recordings, "images", 20_000), True)
        yield self.table_case("build", "parquet", 1.0)
        yield from (self.table_case("check", kind, 2.0) for kind in TABLES)
        yield from (self.table_case("load", kind, 0.4) for kind in ("parquet", "jsonl"))
        yield Case(
            "The pass over values, 2,000 files of 547 fields",
            "an `np.load` loop in two processes",
            0.6,
            self.values,
            times_itself=True,
            megabytes=600,
        )
        for what, *how in [
            ("200,000 records by `jsonPath`", "json_paths", 200_000),
            ("a join of 200,000 records", "join", 200_000),
            ("2,400 JSON files of one record", "json_files", 2400),
        ]:
            commands = partial(self.hand_made, *how)
            yield Case(f"`load`, hand-made: {what}", "mlcroissant", 0.05, commands, times_itself=True)
        yield Case("`load`, three array fields", "an `np.load` loop", 1.0, self.arrays, times_itself=True)
        starts = line(OURS, "--help"), line(sys.executable, "-c", "import pandas")
        yield Case("`--help`", "`import pandas`", 1.0, lambda: starts)
        yield self.near_copy_case("photos", 20_000, "cleanvision", 0.5)
        yield from self.growth_cases()

    def growth_cases(self) -> Iterator[Case]:
        for kind, work in product(("csv", "parquet", "jsonl"), ("build", "check", "load")):
            what, size = TABLES[kind]
            name, commands = f"{WORKS[work]}, ten times {what}", partial(self.table_tenfold, work, kind, size)
            yield Case(name, "a tenth of it", 11, commands, megabytes=TABLE_MEGABYTES, is_long=True)
        files, rows = ((10_000, 1), (100_000, 10)), ((500, 343_553), (500, 3_435_530))
        yield Case("`build`, 100,000 files", "a tenth of them", 11, partial(self.scaled, "files", *files), True)
        yield Case("`build`, 3.4M rows", "a tenth of them", 11, partial(self.scaled, "rows", *rows), True)
        yield self.near_copy_case("texts", 1_000_000, "a tenth of them", 12)
        yield self.near_copy_case("photos", 20_000, "a tenth of them", 12)
        huge = partial(self.synthetic, "huge", "write_huge_npz", 8 * 10**9)
        yield Case("`build`, one 8 GB npz", "", None, lambda: (cold(huge()), None), True)


def build(folder: Path) -> str:
    return line(OURS, "build", folder / "dataset.yaml")


def cold(folder: Path) -> str:
    return build(folder) + " --no-cache"


def md5sum(folder: Path) -> str:
    return f"{line('find', folder, '-type', 'f', '-print0')} | xargs -0 -P2 -n50 md5sum >/dev/null"


def report(case: Case, commands: list[str], repeats: int | None) -> tuple[str, bool]:
    if not case.is_long:
        measure(commands[0], case.times_itself)  # warms the page cache
    rounds, deadline = [], time.monotonic() + SECONDS_A_ROW
    while len(rounds) < (1 if case.is_long else repeats or USUAL_ROUNDS) and (repeats or time.monotonic() < deadline):
        rounds.append([measure(one, case.times_itself) for one in commands])
    if len({result for _, _, result in rounds[0]}) > 1:
        sys.exit(f"{case.work}: the two sides computed different things.")
    seconds = [f"{statistics.median(r[side][0] for r in rounds):.2f} s" for side in range(len(commands))]
    megabytes = max(r[0][1] for r in rounds)
    ratio = statistics.median(r[0][0] / r[-1][0] for r in rounds)
    most = case.megabytes or (BUILD_MEGABYTES if case.is_build else None)
    is_met = ratio <= (case.target or ratio) and (most is None or megabytes < most)
    compared = [seconds[1], f"{ratio:.3g}", f"{case.target:g}"] if case.target else ["", "", ""]
    cells = [case.work, case.against, seconds[0], *compared, f"{megabytes:.0f} MB", str(len(rounds))]
    return "| " + " | ".join([*cells, "yes" if is_met else "NO"]) + " |", is_met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--work", type=Path, default=HERE / "work", help="where data and peers are kept between runs")
    parser.add_argument("--standin", type=Path, help="a generator of ForceBody's layout, in place of data.py")
    parser.add_argument("--mimic", type=Path, help="a copy of the MIMIC-IV Clinical Database Demo")
    parser.add_argument("--only", default="", help="run the rows that hold this word")
    parser.add_argument("--all", action="store_true", help="add the slow rows, and those on growth")
    parser.add_argument("--repeats", type=int, help=f"rounds of each row; by default {USUAL_ROUNDS}, fewer if slow")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    os.environ["FORCEBODY_META_CACHE"] = str(options.work.resolve() / "cache")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    bench = Bench(*(path and path.resolve() for path in (options.work, options.standin, options.mimic)))
    named = [*bench.main_cases(), *(bench.further_cases() if options.all else ())]
    cases = [case for case in named if options.only in case.work]
    if not cases:
        parser.error(f"No row has `{options.only}` in its name. Without --all, only the main rows are searched.")
    with ThreadPoolExecutor(1) as beside:
        installing = beside.submit(bench.install_peers)
        prepared = [(case, [command for command in case.commands() if command]) for case in cases]
        installing.result()
    print("| Work | Against | Ours | Peer | Ratio | At most | Our peak | Rounds | Met |\n" + "|---" * 9 + "|")
    results = []
    for case, commands in prepared:
        row, is_met = report(case, commands, options.repeats)
        print(row, flush=True)
        results.append(is_met)
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
