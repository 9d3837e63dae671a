from tests.support import write


def test_a_good_task_is_summarised(spkver, task):
    summary = spkver("validate", task).stdout
    assert "16 speakers" in summary
    assert "hours" in summary
    assert f"{len((task / 'split1/trials').read_text().splitlines())} trials" in summary


def test_all_problems_come_at_once_with_their_lines(spkver, task):
    def append(name, line):
        text = (task / name).read_text()
        write(task / name, f"{text}{line}\n")
        return f"{task / name}:{len(text.splitlines()) + 1}"

    model, enrolled = (task / "split1/enroll").read_text().split()[:2]
    places = [
        append("background", enrolled),
        append("background", "unknown-item"),
        append("split1/trials", f"{model} {enrolled} target"),
        append("split2/trials", f"nobody {enrolled} nontarget"),
        append("split2/enroll", "lonely"),
        append("data/segments", "s missing-recording 0 1"),
        append("data/utt2spk", f"{enrolled} again"),
    ]
    errors = spkver("validate", task, fails="also in this split's background").stderr
    assert "the model's own enrolment" in errors
    for place in places:
        assert place in errors


def test_a_task_may_have_neither_audio_nor_text(spkver, task):
    for name in ("wav.scp", "segments", "text"):
        (task / "data" / name).unlink()
    assert "no audio and no text" in spkver("validate", task).stdout
