"""Prints the seconds that LiveKit and Pipecat get from the API at the given address.

They pin other versions of our dependencies, so this runs in an environment of its own.
"""

import asyncio
import json
import sys

from livekit.plugins import openai
from pipecat.frames.frames import TTSAudioRawFrame, TTSSpeakFrame
from pipecat.services.openai.tts import OpenAITTSService
from pipecat.tests.utils import run_test

TEXT = "The train was late again today. We walked along the river."


async def main(url):
    tts = openai.TTS(base_url=url, api_key="none")
    livekit = (await tts.synthesize(TEXT).collect()).duration
    await tts.aclose()
    service = OpenAITTSService(base_url=url, api_key="none")
    frames, _ = await run_test(service, frames_to_send=[TTSSpeakFrame(TEXT)])
    audio = [frame for frame in frames if isinstance(frame, TTSAudioRawFrame)]
    pipecat = sum(frame.num_frames / frame.sample_rate for frame in audio)
    print(json.dumps({"livekit": livekit, "pipecat": pipecat}))


asyncio.run(main(sys.argv[1]))
