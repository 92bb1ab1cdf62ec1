"""OpenCV's side of jpeg.py's thumbnails: a pool on all cores, which decodes each file as small as it may.

    jpeg_opencv.py IN_FOLDER OUT_FOLDER SIDE LONGER_SIDE_OF_THE_INPUTS
"""

import multiprocessing
import os
import sys

import cv2

SOURCE, OUT, SIDE, LONGER = sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
MODES = {8: cv2.IMREAD_REDUCED_COLOR_8, 4: cv2.IMREAD_REDUCED_COLOR_4, 2: cv2.IMREAD_REDUCED_COLOR_2}
MODE = next((mode for factor, mode in MODES.items() if LONGER >= factor * SIDE), cv2.IMREAD_COLOR)


def shrink(name: str) -> None:
    picture = cv2.imread(os.path.join(SOURCE, name), MODE)
    height, width = picture.shape[:2]
    if (scale := SIDE / max(width, height)) < 1:
        picture = cv2.resize(picture, (round(width * scale), round(height * scale)), interpolation=cv2.INTER_AREA)
    if not cv2.imwrite(os.path.join(OUT, name), picture, [cv2.IMWRITE_JPEG_QUALITY, 90]):
        raise OSError(f"cannot write the result for {name}")


if __name__ == "__main__":
    with multiprocessing.Pool(len(os.sched_getaffinity(0)), cv2.setNumThreads, (1,)) as pool:
        pool.map(shrink, os.listdir(SOURCE))
