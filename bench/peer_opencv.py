"""OpenCV: on the CPU with arrays, and through its OpenCL path with UMat."""

import os

# Without these OpenCV may open another OpenCL loader, find no GPU and use the CPU in silence.
os.environ.setdefault("OPENCV_OPENCL_RUNTIME", "libOpenCL.so.1")
os.environ.setdefault("OPENCV_OPENCL_DEVICE", ":GPU:0")

import cv2
import numpy as np

import reference
from worker import Form

BORDER = cv2.BORDER_REPLICATE


class Steps:
    """Calls OpenCV's functions, handing each the output that it made last time, so that none allocates."""

    def __init__(self):
        self.outputs = {}

    def __call__(self, name, function, *arguments, into="dst", **options):
        if name in self.outputs:
            options[into] = self.outputs[name]
        self.outputs[name] = function(*arguments, **options)
        return self.outputs[name]


class OpenCV:
    def __init__(self):
        cv2.ocl.setUseOpenCL(False)
        self.version = cv2.__version__
        self.device = f"the CPU, {cv2.getNumThreads()} threads"

    def synchronise(self):
        """Calls on the CPU return when they are done."""

    def upload(self, array):
        return array

    def download(self, array):
        return array

    def forms(self, chain, image):
        source = self.upload(np.array(image if image.shape[2] > 1 else image[..., 0]))
        to_grey = cv2.COLOR_RGBA2GRAY if image.shape[2] == 4 else cv2.COLOR_RGB2GRAY
        size = reference.median_size(chain)

        def median(step):
            step("out", cv2.medianBlur, source, size)

        def gauss(step):
            return step("blurred", cv2.GaussianBlur, source, (5, 5), 1, borderType=BORDER)

        def gradients(step, depth):
            blurred = gauss(step)
            return (step("gx", cv2.Sobel, blurred, depth, 1, 0, borderType=BORDER),
                    step("gy", cv2.Sobel, blurred, depth, 0, 1, borderType=BORDER))

        def in_floats(step):
            magnitude = step("magnitude", cv2.magnitude, *gradients(step, cv2.CV_32F), into="magnitude")
            step("out", cv2.convertScaleAbs, step("grey", cv2.cvtColor, magnitude, to_grey))

        def in_8_bits(step):
            gx, gy = gradients(step, cv2.CV_16S)
            total = step("sum", cv2.add, step("|gx|", cv2.convertScaleAbs, gx), step("|gy|", cv2.convertScaleAbs, gy))
            step("out", cv2.cvtColor, total, to_grey)

        def form(name, function, *checks):
            """Each check is (definition, the step that it starts from or None, the step it gives, levels)."""
            step = Steps()

            def check():
                for definition, start, end, levels in checks:
                    before = self.download(step.outputs[start]) if start else image
                    if fault := reference.check([definition], before, self.download(step.outputs[end]), levels):
                        return f"{end}: {fault}"
                return None

            return Form(name, lambda: function(step), check)

        blurs = (reference.gauss, None, "blurred", 2)  # its weights have 8 bits
        if size:
            return [form("medianBlur", median, (reference.median(size), None, "out", 0))]
        if chain == reference.GAUSS:
            return [form("GaussianBlur", gauss, blurs)]
        return [form("float magnitude", in_floats, blurs, (reference.edges, "blurred", "out", 1)),
                form("8-bit |gx|+|gy|", in_8_bits, blurs, (reference.edges_in_8_bits, "blurred", "out", 1))]


class OpenCVOnOpenCL(OpenCV):
    def __init__(self):
        cv2.ocl.setUseOpenCL(True)
        if not cv2.ocl.useOpenCL():
            raise RuntimeError(f"OpenCV finds no OpenCL device {os.environ['OPENCV_OPENCL_DEVICE']}, and would use the CPU")
        self.version = cv2.__version__
        self.device = cv2.ocl.Device.getDefault().name()

    def synchronise(self):
        cv2.ocl.finish()

    def upload(self, array):
        return cv2.UMat(array)

    def download(self, array):
        return array.get()
