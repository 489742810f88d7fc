import numpy as np
import pytest
import soundfile

from maskgct_plugin import Speech

LINES = ["The sun rose.", "Darcy came in.", "The sun rose.", "Nobody spoke."]


@pytest.mark.parametrize("speed", [1, 1.2])
def test_a_stopped_run_goes_on_to_what_an_unbroken_one_gives(speed, nano, voice, tmp_path):
    text, options = "\n\n".join(LINES), {"voice": voice, "preset": "fast", "speed": speed}
    stopped = nano.narrate(text, cache=tmp_path, **options)
    seed = next(stopped).seed
    stopped.close()
    resumed = Speech.concatenate(list(nano.narrate(text, cache=tmp_path, **options)))
    unbroken = nano.synthesize(text, seed=seed, **options)
    assert [piece.is_reused for piece in resumed.pieces] == [True, False, True, False]
    np.testing.assert_array_equal(resumed.acoustic_tokens, unbroken.acoustic_tokens)
    np.testing.assert_array_equal(resumed.audio, unbroken.audio)
    assert [p.end for p in resumed.pieces] == [p.end for p in unbroken.pieces]


def test_the_command_makes_only_what_has_changed(cli, voice, tmp_path):
    def run(lines, *options):
        (book := tmp_path / "book.txt").write_text("\n\n".join(lines))
        files = "--text-file", book, "--voice", tmp_path / "v.safetensors", "--out", out
        status, printed, _ = cli(
            "synthesize", "--model", "nano", "--preset", "fast", *files, *options
        )
        assert status == 0
        return int(printed.split(" reused")[0].split()[-1]), soundfile.read(out)[0].tobytes()

    out, edited = tmp_path / "a.wav", [*LINES[:3], "All spoke."]
    voice.save(tmp_path / "v.safetensors")
    (tmp_path / "names.txt").write_text("Darcy = dark sea\n")
    reused, first = run(LINES)
    assert reused == 0 and run(LINES) == (4, first)
    for piece in out.with_name("a.wav.pieces").glob("*.line"):
        piece.write_bytes(piece.read_bytes()[:99])
    assert run(LINES) == (0, first)
    assert run(edited)[0] == 3 and len(list(tmp_path.glob("a.wav.pieces/*.line"))) == 3
    assert run(edited, "--lexicon", tmp_path / "names.txt", "--srt", tmp_path / "a.srt")[0] == 3
    assert "Darcy came in." in (tmp_path / "a.srt").read_text()
    reused, faster = run(LINES, "--speed", 1.5)
    assert reused == 0 and len(faster) < 0.8 * len(first)
    reused, again = run(LINES, "--speed", 1.5, "--force")
    assert reused == 0 and again != faster
