"""What release 0.1.0 stored still opens, and its `reference` tokens still come out."""

import json
from pathlib import Path

import numpy as np
import pytest

from maskgct_eval.listening.formats import Key
from maskgct_eval.results import Results
from maskgct_plugin import MaskGCT, Voice
from maskgct_plugin.checkpoints.checkpoint import Checkpoint

RELEASED = Path(__file__).parent / "released"


@pytest.mark.parametrize(("name", "model"), [("nano", "nano"), ("toy", RELEASED / "checkpoint")])
def test_a_checkpoint_and_a_voice_give_the_same_reference_tokens(name, model):
    tts, wanted = MaskGCT.from_pretrained(model, device="cpu"), np.load(RELEASED / "reference.npz")
    voice = Voice.load(RELEASED / f"{name}_voice.safetensors")
    speech = tts.synthesize("We walked home in the rain.", voice=voice, preset="reference", seed=0)
    np.testing.assert_array_equal(speech.semantic_tokens, wanted[f"{name}.semantic"])
    # nano's later levels quantize a prediction, and so follow the processor's rounding.
    levels = slice(1 if name == "nano" else None)
    np.testing.assert_array_equal(
        speech.acoustic_tokens[:, levels], wanted[f"{name}.acoustic"][:, levels]
    )
    assert np.corrcoef(speech.audio, wanted[f"{name}.audio"])[0, 1] > 0.99


@pytest.mark.parametrize("folder", [RELEASED / "checkpoint", Path(Checkpoint.open("nano").source)])
def test_a_config_is_written_back_under_the_keys_that_it_had(folder):
    written = json.loads(Checkpoint.open(folder).config.model_dump_json(exclude_unset=True))
    assert written == json.loads((folder / "checkpoint.json").read_text())


def test_results_are_compared_and_a_listening_key_opens(evaluate, tmp_path):
    file = RELEASED / "results/results.json"
    assert json.loads(Results.load(file).model_dump_json(exclude_unset=True)) == json.loads(
        file.read_text()
    )
    status, printed, _ = evaluate("compare", file, "--out", tmp_path)
    assert status == 0 and "| toy | 3/3 |" in printed
    assert len(Key.read(RELEASED / "results/key.json").trials) > 3
