"""Write task folders from a corpus on disk.

Files and items that a task does not use are named in a warning, and listed with the reason in its left_out.txt.

\b
Example:
  spkver prepare synthetic --speakers 8 corpus
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from spkver.cli.params import COUNT, POSITIVE, CommaList, InFile, seed_option
from spkver.cli.stage import log, substage, switch
from spkver.corpora import librispeech as libri
from spkver.corpora import sessions
from spkver.corpora import switchboard as swb
from spkver.corpora.finding import LeftOut, find_files, find_one
from spkver.corpora.folders import prepare_folders
from spkver.corpora.kaldi import prepare_kaldi
from spkver.corpora.nist2001 import development_folders, prepare_nist2001
from spkver.corpora.nist_extended import read_control
from spkver.corpora.task_writer import LEFT_OUT_FILE, TaskDraft, examples
from spkver.errors import InputError
from spkver.progress import progress
from spkver.threads import ordered_map

command = click.Group("prepare", help=__doc__)

MOST_REASONS_SHOWN = 10
FOLDER = click.Path(file_okay=False, path_type=Path)
overwrite_option = switch("overwrite", False, "Replace lists in OUT that differ.")


def _write_both(
    found: Sequence[sessions.Session],
    sexes: dict[str, str],
    candidates: set[str],
    lengths: sessions.Lengths,
    out: Path,
    options: dict[str, Any],
    left_out: LeftOut | None = None,
) -> str:
    drafts = {"one_conversation": sessions.one_conversation(found, sexes, candidates, lengths, options["seed"])}
    try:
        drafts["extended_data"] = sessions.extended_data(
            found, sexes, candidates, lengths, options["sides"], options["seed"]
        )
    except InputError as error:
        log.warning("no extended_data with --sides=%d: %s", options["sides"], error)
    for draft in drafts.values():
        draft.left_out.update(left_out or {})
        draft.warn_of_missing_text()
    return "; ".join(
        f"{out / name}: {_write(draft, out / name, options['overwrite'])}" for name, draft in drafts.items()
    )


def _write(draft: TaskDraft, out: Path, overwrite: bool) -> str:
    draft.write(out, overwrite)
    for warning in draft.warnings:
        log.warning("%s", warning)
    reasons = sorted(draft.left_out.by_reason().items(), key=lambda group: -len(group[1]))
    for reason, names in reasons[:MOST_REASONS_SHOWN]:
        log.warning("left out %d (%s): %s", len(names), reason, examples(names))
    return draft.counts + (f"; {len(draft.left_out)} left out, listed in {out / LEFT_OUT_FILE}" if reasons else "")


@substage(command)
@click.option("--speakers", type=click.IntRange(4, 1000), default=32)
@click.option("--sides", type=click.IntRange(1, 6), default=4, help="Items in an extended-data model.")
@seed_option
@overwrite_option
@click.argument("out", type=FOLDER)
def synthetic(speakers: int, out: Path, **options: Any) -> str:
    """Synthesise a small corpus, as OUT/one_conversation and OUT/extended_data.

    Its voices differ in vocal tract, pitch habits and wording, and each session has its own channel.
    """
    from spkver.corpora.synthetic import LENGTHS, sex_of, synthesize_speaker

    made = list(
        progress(ordered_map(lambda n: synthesize_speaker(n, out / "wav", options["seed"]), range(speakers)), speakers)
    )
    sexes = {own[0].speaker: sex_of(number) for number, own in enumerate(made)}
    return _write_both([session for own in made for session in own], sexes, set(sexes), LENGTHS, out, options)


@substage(command)
@click.option("--sides", type=COUNT, default=4, help="Items of about 55 s in an extended-data model.")
@click.option("--sample-rate", type=click.IntRange(4000, 16000), default=8000, help="Of the audio in OUT/wav.")
@click.option("--chapter-minutes", type=POSITIVE, default=10.0, help="Use at most so much of each chapter.")
@seed_option
@overwrite_option
@click.argument("source_dir", type=FOLDER)
@click.argument("out", type=FOLDER)
def librispeech(sample_rate: int, chapter_minutes: float, source_dir: Path, out: Path, **options: Any) -> str:
    """LibriSpeech from OpenSLR, as OUT/one_conversation and OUT/extended_data.

    A test never comes from an enrolment's chapter. Each chapter is joined into OUT/wav, which takes 58 MB an hour.
    """
    chapters = libri.find_chapters(source_dir, left_out := LeftOut())
    joining = ordered_map(
        lambda key: libri.join_chapter(key, chapters[key], out / "wav", sample_rate, 60 * chapter_minutes), chapters
    )
    found = list(progress(joining, len(chapters), "chapters"))
    for session in found:
        for path in chapters[session.key][len(session.utterances) :]:
            left_out.add(path, f"after the first {chapter_minutes:g} minutes of its chapter; see --chapter-minutes")
    if not (sexes := libri.read_sexes(source_dir)):
        log.warning("found no SPEAKERS.TXT, so impostors are of either sex, which makes the trials easier")
    return _write_both(found, sexes, libri.evaluation_candidates(chapters), libri.LENGTHS, out, options, left_out)


@substage(command)
@click.option("--sides", type=COUNT, default=1, help="Files in a model.")
@click.option("--sexes", type=InFile(), help="`speaker f|m` lines. Impostors are then of the model's sex.")
@click.option("--background", type=InFile(), help="The background's speakers or recordings, one a line.")
@seed_option
@overwrite_option
@click.argument("source_dir", type=FOLDER)
@click.argument("out", type=FOLDER)
def folders(
    sides: int, sexes: Path | None, background: Path | None, seed: int, overwrite: bool, source_dir: Path, out: Path
) -> str:
    """Audio in SPEAKER/SESSION/ or SPEAKER/ folders.

    Without --background, at least half of the speakers are the background. They and each model's files are drawn by
    --seed. NAME.txt, .json (Whisper's), .ctm, .vtt or .srt beside a recording is its transcript.
    """
    return _write(prepare_folders(source_dir, sides, seed, sexes, background), out, overwrite)


@substage(command)
@click.option("--trials", type=InFile(), required=True, help="Kaldi's or VoxCeleb's list.")
@click.option(
    "--enroll",
    type=InFile(),
    help="`model item ...` lines, such as spk2utt. Otherwise a model is an item or a speaker.",
)
@overwrite_option
@click.argument("data_dir", type=FOLDER, nargs=-1, required=True)
@click.argument("out", type=FOLDER)
def kaldi(trials: Path, enroll: Path | None, overwrite: bool, data_dir: tuple[Path, ...], out: Path) -> str:
    """Kaldi data folders and a trial list.

    The speakers who are in no trial are the background.
    """
    return _write(prepare_kaldi(data_dir, trials, enroll), out, overwrite)


@substage(command)
@click.option("--transcripts", type=FOLDER, help="ISIP's swb_ms98_transcriptions.")
@click.option("--control", type=InFile(), help="NIST's extended-data control file. Otherwise, a six-split jackknife.")
@click.option("--sides", type=click.Choice([1, 2, 4, 8, 16]), default=4, help="Sides in a model.")
@click.option("--splits", type=CommaList(COUNT), show_default="all", help="The splits to write.")
@click.option("--calls", type=InFile(), show_default="found in SOURCE_DIR", help="call_con_tab.csv.")
@click.option("--callers", type=InFile(), show_default="found in SOURCE_DIR", help="caller_tab.csv.")
@seed_option
@overwrite_option
@click.argument("source_dir", type=FOLDER)
@click.argument("out", type=FOLDER)
def switchboard(
    source_dir: Path, out: Path, transcripts: Path | None, control: Path | None, sides: int, **options: Any
) -> str:
    """Switchboard-I (LDC97S62), for the extended-data task.

    Only a side's own turns are used: those of its transcript, or else those measured against the other channel.
    This layout follows LDC's documentation, and was never checked against the real release.
    """
    calls, callers = (
        options[option] or find_one(source_dir, name, f"take it from {swb.TABLES_ADDRESS} and name it with --{option}")
        for option, name in (("calls", "call_con_tab.csv"), ("callers", "caller_tab.csv"))
    )
    draft, items = swb.read_sides(source_dir, calls, callers)
    if control:
        splits, missing = read_control(control, draft.data["utt2spk"], sides)
        if missing:
            log.warning(
                "%s: %d side(s) have no audio, first %s; their models and trials are left out",
                control,
                len(missing),
                min(missing),
            )
    else:
        splits = swb.jackknife(items, draft.data["spk2gender"], sides, options["seed"])
    names = [f"split{number}" for number in options["splits"] or ()] or list(splits) or ["split1"]
    if lacking := [name for name in names if name not in splits]:
        raise InputError(f"{control or source_dir}: gives {lacking[0]} no trials for models of {sides} sides")
    if not control and not options["splits"] and len(splits) < swb.JACKKNIFE_SPLITS:
        log.warning("only %d split(s) have both target and nontarget trials; the others are not written", len(splits))
    draft.splits = {name: splits[name] for name in names}
    draft.note_unused_items("in no background, model or trial of the splits that were written")
    if transcripts:
        swb.add_transcripts(draft, transcripts)
    untimed = {key: path for key, path in draft.data["wav.scp"].items() if key not in draft.data["turns"]}
    paths = sorted(set(untimed.values()))
    measured = dict(
        zip(paths, progress(ordered_map(swb.measure_turns, paths), len(paths), "conversations"), strict=True)
    )
    draft.data["turns"] |= {key: measured[path]["AB".index(key[-1])] for key, path in untimed.items()}
    return _write(draft, out, options["overwrite"])


@substage(command)
@click.option(
    "--index", type=InFile(), multiple=True, show_default="each detect1.ndx", help="Lines of a test and its targets."
)
@click.option("--key", type=InFile(), help="Each segment's speaker, or labelled trials. Without it, no labels.")
@click.option("--audio", type=FOLDER, multiple=True, show_default="SOURCE_DIR", help="Training and test files.")
@click.option("--background", type=FOLDER, multiple=True, show_default="folders named dev*", help="Development data.")
@click.option("--background-speakers", type=InFile(), help="`file speaker` lines. Otherwise each file is a speaker.")
@overwrite_option
@click.argument("source_dir", type=FOLDER)
@click.argument("out", type=FOLDER)
def nist2001(source_dir: Path, out: Path, key: Path | None, overwrite: bool, **named: Any) -> str:
    """The NIST 2001 one-speaker release (LDC2002S34), for the one-conversation task.

    This layout is from memory, and was never checked against the real release. Each file can be named instead.
    """
    background = named["background"] or development_folders(source_dir)
    indexes = named["index"] or [
        path for path in find_files(source_dir, ("detect1.ndx",)) if not any(map(path.is_relative_to, background))
    ]
    if not indexes:
        raise InputError(f"{source_dir}: holds no detect1.ndx; name the index with --index")
    draft = prepare_nist2001(named["audio"] or [source_dir], indexes, key, background, named["background_speakers"])
    return _write(draft, out, overwrite)
