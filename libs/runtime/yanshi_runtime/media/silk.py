"""WeChat's SILK voice on standard input becomes a WAV file on standard output."""

import io
import sys
import wave

SAMPLE_RATE = 16_000


def wav(pcm: bytes) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        writer.writeframes(pcm)
    return file.getvalue()


def main() -> None:
    import pysilk

    pcm = io.BytesIO()
    pysilk.decode(io.BytesIO(sys.stdin.buffer.read()), pcm, SAMPLE_RATE)
    sys.stdout.buffer.write(wav(pcm.getvalue()))


if __name__ == "__main__":
    main()
