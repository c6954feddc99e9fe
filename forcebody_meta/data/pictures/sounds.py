"""Short sounds as `data:` addresses. They are encoded anew, so none carries a file's own headers."""

import base64
import io
import math
import wave

import numpy as np

LONGEST_SECONDS = 4
_HIGHEST_RATE = 16_000


def of_samples(samples: np.ndarray, rate: float) -> str:
    """The start of a sound, in one channel. `samples` are frames, or frames by channels, with full scale at 1."""
    start = np.nan_to_num(np.asarray(samples[: int(LONGEST_SECONDS * rate)], float)).clip(-1, 1)
    mono = start.reshape(len(start), -1).mean(1)
    step = min(math.ceil(rate / _HIGHEST_RATE), len(mono))
    mono = mono[: len(mono) // step * step].reshape(-1, step).mean(1)
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as sound:
        sound.setparams((1, 2, max(round(rate / step), 1), 0, "NONE", ""))
        sound.writeframes((mono * 32767).astype("<i2").tobytes())
    return f"data:audio/wav;base64,{base64.b64encode(buffer.getvalue()).decode()}"
