"""The names that users choose among. `--help` shows them, so this imports nothing."""

VERSION = "0.1.0"

PUBLISHED_MODEL = "amphion/MaskGCT"
BUNDLED_MODEL = "nano"

PRESETS = ("studio", "fast", "paper", "reference")
DEFAULT_PRESET = "studio"
PRECISIONS = ("auto", "fp32", "bf16", "fp16", "int8", "fp8")
VOICE_SUFFIX = ".safetensors"
DEFAULT_LANGUAGE = "en"
MAX_SPEED = 1.4  # of a dubbed line, against its natural pace
EDIT_BEST_OF = 4
ENGLISH_ALIGNER = "facebook/wav2vec2-base-960h"
DEFAULT_ASR = "openai/whisper-small"
