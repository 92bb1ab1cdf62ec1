"""OpenCV's side of files.py: reads, filters and writes one file, or many in a pool on all cores.

    files_opencv.py OUT_FOLDER IN...
"""

import multiprocessing
import os
import sys

import cv2


def convert(source):
    blurred = cv2.GaussianBlur(cv2.imread(source), (7, 7), 1, borderType=cv2.BORDER_REPLICATE)
    # |gx| + |gy| in 8-bit steps: it touches a third of the memory that a float magnitude does.
    across, down = (cv2.convertScaleAbs(cv2.Sobel(blurred, cv2.CV_16S, dx, 1 - dx, borderType=cv2.BORDER_REPLICATE)) for dx in (1, 0))
    grey = cv2.cvtColor(cv2.add(across, down), cv2.COLOR_BGR2GRAY)
    options = [cv2.IMWRITE_JPEG_QUALITY, 90] if source.endswith(".jpg") else []
    if not cv2.imwrite(os.path.join(sys.argv[1], os.path.basename(source)), grey, options):
        raise OSError(f"cannot write the result for {source}")


if __name__ == "__main__":
    sources = sys.argv[2:]
    if len(sources) == 1:
        convert(sources[0])
    else:
        with multiprocessing.Pool(len(os.sched_getaffinity(0)), cv2.setNumThreads, (1,)) as pool:
            pool.map(convert, sources, chunksize=1)
