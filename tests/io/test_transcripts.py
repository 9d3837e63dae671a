import json
from pathlib import Path

import pytest

from spkver.errors import InputError
from spkver.features.words import tokenize, word_symbols
from spkver.io.transcripts import read_passages, read_transcript_file, read_transcripts, transcripts_in
from tests.support import damaged, write

pytestmark = pytest.mark.usefixtures("spkver")

SEGMENTS = [
    {"start": 1, "end": 3, "text": " Hello there,"},
    {"start": 61.5, "end": 63.5, "text": " 42 well-known"},
]
TIMED_WORDS = [(" 42", 61.5, 62.5), (" well", 62.5, 63), ("-known", 63, 63.5)]
FORMS = {
    "a.srt": (
        "1\n00:00:01,000 --> 00:00:03,000\n{\\an8}<i>Hello</i>\nthere,\n\n"
        "2\n00:01:01,500 --> 00:01:03,500\n42\nwell-known\n"
    ),
    "a.vtt": (
        "WEBVTT - a title\n\nNOTE no words\n\nintro\n00:01.000 --> 00:03.000 align:start\n"
        "<v Ann>Hello&nbsp;there,</v>\n\n"
        "NOTE nor these\n\nlast\n00:01:01.500 --> 00:01:03.500\n42 well-known"
    ),
    "rolling.vtt": (
        "WEBVTT\n\n00:01.000 --> 00:03.000\n \nHello<00:02.000><c> there,</c>\n\n"
        "00:03.000 --> 00:03.010\nHello there,\n \n\n"
        "01:01.500 --> 01:03.500\nHello there,\n42<01:02.000><c> well-known</c>\n"
    ),
    "a.ctm": ";; a comment\na 1 61.5 1 42 0.9\na 1 62.5 1 well-known\na 1 1 1 Hello\na 1 2 1 there,\n",
    "a.json": json.dumps({"text": "not this", "segments": SEGMENTS}),
    "words.json": json.dumps(
        {
            "segments": [
                SEGMENTS[0],
                SEGMENTS[1] | {"words": [{"word": w, "start": start, "end": end} for w, start, end in TIMED_WORDS]},
            ]
        }
    ),
    "cpp.json": json.dumps(
        {
            "transcription": [
                {"offsets": {"from": 1e3 * s["start"], "to": 1e3 * s["end"]}, "text": s["text"]} for s in SEGMENTS
            ]
        }
    ),
    "chunks.json": json.dumps({"chunks": [{"timestamp": [s["start"], s["end"]], "text": s["text"]} for s in SEGMENTS]}),
}


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_every_form_gives_the_words_and_their_times(name, line_end):
    path = write(f"data/transcripts/r{Path(name).suffix}", "\ufeff" + FORMS[name].replace("\n", line_end))
    assert read_transcript_file(path) == "Hello there, 42 well-known"
    assert (read_passages(path)[0].start, read_passages(path)[-1].end) == (1, 63.5)
    write("data/transcripts/r.txt", "the same without times")
    write("data/wav.scp", "r r.wav\n")
    assert read_transcripts(transcripts_in(Path("data"))) == {"r": "Hello there, 42 well-known"}
    write("data/segments", "one r 0 2\ntwo r 2 62.4\nthree r 62.4 -1\n")
    assert read_transcripts(Path("data/transcripts")) == {"one": "Hello", "two": "there, 42", "three": "well-known"}


def test_the_channels_of_a_ctm_are_two_speakers():
    path = write("data/ctm", "call A 0.0 0.5 hello\ncall B 0.2 0.5 hi\ncall A 1.0 0.5 bye\n")
    assert read_transcripts(path) == {"call:a": "hello bye", "call:b": "hi"}
    write("data/wav.scp", "call call.wav\n")
    assert read_transcripts(path) == {"call:a": "hello bye", "call:b": "hi"}
    write("data/wav.scp", "ann call.wav\nbob call.wav\n")
    write("data/reco2file_and_channel", "ann call B\nbob call A\n")
    assert read_transcripts(path) == {"bob": "hello bye", "ann": "hi"}
    with pytest.raises(InputError, match="holds the words of 'call:a' and of 'call:b'"):
        read_transcript_file(path)


def test_one_channel_of_a_ctm_is_not_the_others():
    path = write("data/ctm", "call B 0.2 0.5 hi\n")
    write("data/wav.scp", "ann call.wav\nbob call.wav\n")
    write("data/reco2file_and_channel", "ann call B\nbob call A\n")
    assert read_transcripts(path) == {"ann": "hi", "bob": ""}


@pytest.mark.parametrize(
    "mark",
    [
        "[00:01.20]",
        "[00:00:01]",
        "(1:05)",
        "<|0.52|>",
        "[00:00.000 --> 00:02.500]",
        "[1.20-3.4]",
        "00:01:02.5",
        "[0.0s -> 2.5s]",
    ],
)
def test_times_in_text_are_not_words(mark):
    texts = read_transcripts(write("text", f"utt1 {mark} hello at 10:30 {mark} for 2.50\nutt2\n"))
    assert {item: text.split() for item, text in texts.items()} == {
        "utt1": ["hello", "at", "10:30", "for", "2.50"],
        "utt2": [],
    }


def test_times_that_begin_a_line_need_no_brackets():
    texts = read_transcripts(write("text", "a 0.00 1.25 hello\nb 1:05 again\n"))
    assert [text.split() for text in texts.values()] == [["hello"], ["again"]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.srt", "just words\n", "a.srt: has no cue"),
        ("a.json", '{"results": []}', "a.json: is not Whisper's JSON"),
        ("a.json", '{"segments": [', "a.json: is not JSON"),
        ("a.ctm", "a 1 0.0 0.5 x\na 1 0.5 y\n", "a.ctm:2: expected 'recording channel"),
    ],
)
def test_bad_transcripts(name, text, message):
    with pytest.raises(InputError, match=message):
        read_transcripts(write(name, text))


def test_words_without_times_are_not_given_to_every_segment():
    write("data/wav.scp", "r r.wav\n")
    write("data/segments", "one r 0 2\ntwo r 2 4\n")
    with pytest.raises(InputError, match="the words of 'r' have no times"):
        read_transcripts(write("data/transcripts/r.txt", "hello there").parent)


@pytest.mark.parametrize("name", ["a.srt", "a.ctm", "words.json"])
def test_damaged_transcripts_parse_or_name_the_file(name, rng):
    refused = 0
    for _ in range(150):
        try:
            read_transcripts(write(name, damaged(FORMS[name].encode(), rng)))
        except InputError as error:
            assert name in str(error)
            refused += 1
    assert refused > 20


def test_characters_are_the_tokens_of_scripts_without_spaces():
    assert tokenize("我用iPhone。[laughter]好", "all") == ["我", "用", "iphone", "[laughter]", "好"]
    assert tokenize("今日は 「ｶﾞｽ」", "none") == tokenize("今日 はガス", "none") == [*"今日はガス"]
    assert tokenize("ที่นี่ดี [音乐]", "none") == ["ที่", "นี่", "ดี"]
    assert tokenize("안녕 하세요 नमस्ते", "none") == ["안녕", "하세요", "नमस्ते"]


def test_the_symbols_of_stored_vocabularies_stay():
    assert word_symbols(tokenize("Uh-huh, don't", "none")).tolist() == [64513678505483865, 71967900524282165]
