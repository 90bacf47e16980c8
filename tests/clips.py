"""Video files for the tests, written and read with PyAV alone, so that the product is not checked against itself."""

from fractions import Fraction

import av
import numpy as np

BEEP_AT = 0.5  # seconds


def write_clip(
    path, pictures, times=None, *, codec="libx264", sound=None, rotation=0, mirrored=False, aspect=None, start=0, **more
):
    """`more` may have the sound's `rate`, the encoder's `options`, and the container's `muxing` and `tags`."""
    times = [Fraction(i, 25) for i in range(len(pictures))] if times is None else times
    tick = Fraction(1, 25) if path.suffix in (".avi", ".y4m") else Fraction(1, 30000)
    with av.open(str(path), "w", options=more.get("muxing")) as container:
        container.metadata.update(more.get("tags", {}))
        quality = {"crf": "12"} if codec.startswith(("libx", "libvpx")) else {}
        video = container.add_stream(codec, 25, quality | {"g": "25"} | more.get("options", {})) if pictures else None
        if video:
            coder = video.codec_context
            coder.height, coder.width = pictures[0].shape[:2]
            coder.pix_fmt, coder.bit_rate = "yuvj444p" if codec == "mjpeg" else "yuv420p", 4_000_000
            coder.time_base = tick
            if rotation or mirrored:
                video.set_display_rotation(rotation, hflip=mirrored)
            if aspect:
                coder.sample_aspect_ratio = aspect
        audio = container.add_stream(sound, more.get("rate", 48000), layout="mono") if sound else None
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


def write_joined(path, *parts):
    """MPEG recordings end to end, as `cat` makes them. Each part is its pictures and the keywords of `write_clip`."""
    path.write_bytes(b"".join(write_clip(path, pictures, **options).read_bytes() for pictures, options in parts))
    return path


def write_hdr(path, pictures, transfer):
    """10-bit BT.2020 with white at 203 nits, by the formulas of BT.2100. `transfer` is 16 for PQ and 18 for HLG."""
    to_2020 = np.array([(0.6274, 0.3293, 0.0433), (0.0691, 0.9195, 0.0114), (0.0164, 0.0880, 0.8956)])
    with av.open(str(path), "w") as container:
        video = container.add_stream("libx265", 25, {"crf": "10", "preset": "ultrafast", "x265-params": "log-level=0"})
        codec = video.codec_context
        codec.height, codec.width, codec.pix_fmt = *pictures[0].shape[:2], "yuv420p10le"
        codec.colorspace, codec.color_primaries, codec.color_trc, codec.color_range = 9, 9, transfer, 1
        for number, picture in enumerate(pictures):
            nits = 203 * (picture / 255) ** 2.4 @ to_2020.T
            if transfer == 16:
                y = (nits / 10000) ** (2610 / 16384)
                signal = ((3424 / 4096 + 2413 / 128 * y) / (1 + 2392 / 128 * y)) ** (2523 / 32)
            else:
                scene = nits / 1000 * (nits / 1000 @ (0.2627, 0.6780, 0.0593) + 1e-9)[..., None] ** (-0.2 / 1.2)
                bright = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
                signal = np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)
            frame = av.VideoFrame.from_ndarray(np.round(65535 * signal).astype(np.uint16), "rgb48le")
            frame = frame.reformat(format="yuv420p10le", dst_colorspace=9, dst_color_range=1)
            frame.pts = number
            container.mux(video.encode(frame))
        container.mux(video.encode(None))
    return path


def read_clip(path):
    """The pictures, and their times."""
    with av.open(str(path)) as container:
        frames = list(container.decode(video=0))
        return [f.to_ndarray(format="rgb24") for f in frames], [f.pts * f.time_base for f in frames]


def loud(path):
    """The times at which the sound is loud."""
    with av.open(str(path)) as container:
        found = [
            block.time + np.flatnonzero(np.abs(block.to_ndarray()[0]) > 0.2) / block.sample_rate
            for block in container.decode(audio=0)
        ]
    return np.concatenate(found)


def beep(path):
    """When the sound gets loud, and when it ends."""
    return loud(path)[[0, -1]]
