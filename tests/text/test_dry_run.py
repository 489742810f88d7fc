import json

import pytest

BOOK = """# Chapter IV

The letter reached Mr. Darcy late in 1887.² The BBC knew nothing of it, though
Darcy had read it twice.
"""
FAULTY = """All is well on the first line of this text, which is long and is wrapped,
but he wrote the word λόγος on the wall.

{pause soon} And she was <happy> to see it all.

It ended with a smile 🙂 on every face.
"""


def test_doubts_are_listed_by_line_until_a_lexicon_settles_them(cli, tmp_path):
    def doubts(*options):
        status, out, _ = cli(
            "phonemize", "--text-file", book, "--model", "nano", "--json", *options
        )
        assert status == 0
        return {d["written"]: (d["lines"], d["said"]) for d in json.loads(out)}

    (book := tmp_path / "book.txt").write_text(BOOK)
    assert doubts() == {
        "IV": ([1], "four"),
        "Mr": ([3], "mister"),
        "1887": ([3], "eighteen eighty seven"),
        "BBC": ([3], "/b iː b iː s iː/"),
        "Darcy": ([3, 4], "/d ɑːɹ s i/"),
        "read": ([4], "/ɹ ɛ d/"),
    }
    (lexicon := tmp_path / "names.txt").write_text("Darcy = /d ɑːɹ s i/\nBBC = beeb\n")
    assert doubts("--lexicon", lexicon).keys() == {"IV", "Mr", "1887", "read"}


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("command", ["phonemize", "synthesize"])
def test_all_that_cannot_be_said_is_named_at_once(command, line_end, cli, prompt, tmp_path):
    (book := tmp_path / "book.txt").write_text(FAULTY, newline=line_end)
    more = ["--prompt", prompt[0], "--out", tmp_path / "a.wav"] * (command == "synthesize")
    status, _, err = cli(command, "--text-file", book, "--model", "nano", *more)
    starts = [
        "warning: line 6: '🙂'",
        "error: line 2: the text 'but he wrote",
        "error: line 4: '{pause soon}' is not a pause",
        "error: line 4: the text has the tag <happy>",
    ]
    for line, start in zip(err.splitlines(), starts, strict=True):
        assert line.startswith(f"maskgct: {start}")
    assert status == 1 and "{word=phones}" in err and list(tmp_path.iterdir()) == [book]
