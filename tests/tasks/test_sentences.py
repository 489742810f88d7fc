"""Which cues of a dub are spoken as one."""

import pytest

from maskgct_plugin.formats.subtitles import read_cues
from maskgct_plugin.tasks.dubbing.sentences import group_sentences, join_cues


@pytest.fixture
def said(tmp_path):
    def said(*cues):
        blocks = (f"00:{a:06.3f} --> 00:{b:06.3f}\n{text}\n\n" for a, b, text in cues)
        (tmp_path / "a.vtt").write_text("WEBVTT\n\n" + "".join(blocks), encoding="utf-8")
        return [*map(join_cues, group_sentences(read_cues(tmp_path / "a.vtt", "en")))]

    return said


@pytest.mark.parametrize(
    ("first", "second", "wanted"),
    [
        ("We went to", "London today.", ["We went to London today."]),
        ("Well, I think...", "...we should go.", ["Well, I think we should go."]),
        ("I spoke to Mr.", "Smith today.", ["I spoke to Mr. Smith today."]),
        ("我们一起去", "公园散步。", ["我们一起去公园散步。"]),
        ('He said "Go."', "We went.", ['He said "Go."', "We went."]),
        ("Well, I think...", "No matter.", ["Well, I think...", "No matter."]),
        ("<v Ann>We went to", "<v Bob>the zoo.", ["We went to", "the zoo."]),
        ("We went to", "- Where?\n- The zoo.", ["We went to", "Where? The zoo."]),
    ],
)
def test_a_sentence_goes_on_until_a_mark_or_another_speaker(said, first, second, wanted):
    assert [cue.text for cue in said((0, 1, first), (1.1, 2, second))] == wanted


def test_a_sentence_does_not_cross_a_long_gap_or_get_ahead_of_its_cues(said):
    assert len(said((0, 1, "We all went down to the"), (2, 3, "river."))) == 2
    assert len(said((0, 5, "We went"), (5, 6, "home."))) == 2


def test_cues_with_equal_times_are_one_unless_their_speakers_differ(said):
    assert [cue.text for cue in said((0, 2, "Stop."), (0, 2, "Go."))] == ["Stop. Go."]
    assert len(said((0, 2, "<v Ann>Stop."), (0, 2, "<v Bob>Go."))) == 2


def test_with_no_punctuation_each_cue_keeps_its_time(said):
    cues = [(2 * n, 2 * n + 2, f"and then we walked on for mile {n}") for n in range(20)]
    assert [cue.start for cue in said(*cues)] == list(range(0, 40, 2))
    endless = said(*cues[:8], (16, 18, "to the sea."))
    assert [(cue.start, cue.end) for cue in endless] == [(0, 12), (12, 18)]
