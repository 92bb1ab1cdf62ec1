"""torchvision's side of jpeg.py, with nvJPEG as its codec.

    jpeg_torch.py codecs PHOTO ROW...              prints each row's answer, as JSON
    jpeg_torch.py batch IN_FOLDER OUT_FOLDER SIDE  fits each file into a box, or with a side of 0 runs the main chain
"""

import json
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import torch
import torchvision
from torch.nn import functional
from torchvision.io import decode_jpeg, encode_jpeg, read_file

import timing

MANY = 32
BYTES_AT_ONCE, MOST_AT_ONCE = 64 << 20, 256  # of the files in one call of the codec
MOST_ERROR = 3  # levels on average, between two decoders or after encoding again


def time_codec(name: str, data: torch.Tensor) -> dict[str, Any]:
    expected = decode_jpeg(data).cuda().contiguous()
    calls: dict[str, Callable[[], Any]] = {
        "jpeg/decode/one": lambda: decode_jpeg(data, device="cuda"),
        "jpeg/decode/many": lambda: decode_jpeg([data] * MANY, device="cuda")[-1],
        "jpeg/encode": lambda: encode_jpeg(expected, quality=90).cpu(),  # clkit's bytes reach the host too
    }
    torch.cuda.synchronize()
    got = calls[name]()
    torch.cuda.synchronize()
    if name == "jpeg/encode":
        got = decode_jpeg(got).cuda()
    if (error := (got.float() - expected.float()).abs().mean().item()) > MOST_ERROR:
        raise RuntimeError(f"its picture is {error:.1f} levels off")
    seconds = timing.measure(calls[name], torch.cuda.synchronize) / (MANY if name.endswith("many") else 1)
    return {"device": torch.cuda.get_device_name(), "version": f"{torch.__version__}, torchvision {torchvision.__version__}",
            "forms": [{"name": "nvJPEG", "seconds": seconds}]}


def time_codecs(photo: str, names: list[str]) -> None:
    answers = {}
    for name in names:
        try:
            answers[name] = time_codec(name, read_file(photo))
        except RuntimeError as error:
            answers[name] = {"error": str(error)}
    print(json.dumps(answers))


@cache
def weights() -> tuple[torch.Tensor, torch.Tensor]:
    bell = torch.exp(-torch.arange(-3.0, 4.0) ** 2 / 2)
    across = torch.tensor([[-1.0, 0, 1], [-2, 0, 2], [-1, 0, 1]])
    return (bell / bell.sum()).repeat(3, 1).cuda().half(), torch.stack([across, across.T]).repeat(3, 1, 1)[:, None].cuda().half()


def edges(picture: torch.Tensor) -> torch.Tensor:
    """The main chain, in halves. Compiling it would take longer than the batch does."""
    bell, sobel = weights()
    padded = functional.pad(picture[None].half(), (4, 4, 4, 4), mode="replicate")
    blurred = functional.conv2d(functional.conv2d(padded, bell.view(3, 1, 1, 7), groups=3), bell.view(3, 1, 7, 1), groups=3)
    gradients = functional.conv2d(blurred, sobel, groups=3)[0]
    red, green, blue = torch.hypot(gradients[0::2], gradients[1::2])
    grey = (0.299 * red).add_(green, alpha=0.587).add_(blue, alpha=0.114).round_().clamp_(max=255).byte()
    return grey.expand(3, -1, -1).contiguous()  # the encoder takes only RGB


def fit(picture: torch.Tensor, side: int) -> torch.Tensor:
    height, width = picture.shape[1:]
    scale = min(side / max(width, height), 1)
    size = (round(height * scale), round(width * scale))
    return functional.interpolate(picture[None].float(), size, mode="bilinear", antialias=True)[0].round_().byte().contiguous()


def run_batch(source: Path, out: Path, side: int) -> None:
    """Other threads read the next files and write the last ones."""
    paths = sorted(source.iterdir())
    at_once = max(min(BYTES_AT_ONCE // paths[0].stat().st_size, MOST_AT_ONCE), 1)
    groups = [paths[first:first + at_once] for first in range(0, len(paths), at_once)]
    with ThreadPoolExecutor(4) as pool:
        writes = []
        reads = pool.map(read_file, map(str, groups[0]))
        for group, following in zip(groups, [*groups[1:], []], strict=True):
            data, reads = list(reads), pool.map(read_file, map(str, following))
            results = [fit(picture, side) if side else edges(picture) for picture in decode_jpeg(data, device="cuda")]
            torch.cuda.synchronize()  # the codec has a stream of its own
            files = encode_jpeg(results, quality=90)
            torch.cuda.synchronize()
            for path, file in zip(group, torch.cat(files).cpu().split([len(file) for file in files]), strict=True):
                writes.append(pool.submit((out / path.name).write_bytes, file.numpy().data))
        for write in writes:
            write.result()


if __name__ == "__main__":
    if sys.argv[1] == "codecs":
        time_codecs(sys.argv[2], sys.argv[3:])
    else:
        run_batch(Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4]))
