"""Video files for the tests, written and read with PyAV alone, so that the product is not checked against itself."""

from fractions import Fraction

import av
import numpy as np

BEEP_AT = 0.5  # seconds


def write_clip(path, pictures, times=None, *, codec="libx264", sound=None, rotation=0, aspect=None, start=0):
    times = [Fraction(i, 25) for i in range(len(pictures))] if times is None else times
    tick = Fraction(1, 25) if path.suffix in (".avi", ".y4m") else Fraction(1, 30000)
    with av.open(str(path), "w") as container:
        video = container.add_stream(codec, 25, {"crf": "12", "g": "25"}) if pictures else None
        if video:
            video.height, video.width = pictures[0].shape[:2]
            video.pix_fmt, video.bit_rate = "yuvj444p" if codec == "mjpeg" else "yuv420p", 4_000_000
            video.codec_context.time_base = tick
            if rotation:
                video.set_display_rotation(rotation)
            if aspect:
                video.codec_context.sample_aspect_ratio = aspect
        audio = container.add_stream(sound, 48000, layout="mono") if sound else None
        for picture, time in zip(pictures, times, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            frame.pts, frame.time_base = round((time + start) / tick), tick
            container.mux(video.encode(frame))
        if video:
            container.mux(video.encode(None))
        if audio:
            clock = np.arange(int(48000 * (times[-1] + Fraction(1, 25) if times else 1))) / 48000
            wave = 0.5 * np.sin(2 * np.pi * 880 * clock) * (clock >= BEEP_AT)
            block = av.AudioFrame.from_ndarray(wave[None].astype(np.float32), "flt", "mono")
            block.sample_rate, block.pts, block.time_base = 48000, 48000 * start, Fraction(1, 48000)
            container.mux(audio.encode(block) + audio.encode(None))
    return path


def read_clip(path):
    """The pictures, and their times."""
    with av.open(str(path)) as container:
        frames = list(container.decode(video=0))
        return [f.to_ndarray(format="rgb24") for f in frames], [f.pts * f.time_base for f in frames]


def beep(path):
    """When the sound gets loud, and when it ends."""
    with av.open(str(path)) as container:
        loud = [
            block.time + np.flatnonzero(np.abs(block.to_ndarray()[0]) > 0.2) / block.sample_rate
            for block in container.decode(audio=0)
        ]
    return np.concatenate(loud)[[0, -1]]
