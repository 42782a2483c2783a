"""Lightweight OpenPose (Intel's human-pose-estimation-0001, Apache-2.0) through OpenVINO."""

import functools
import sys
import threading
from typing import Any

import numpy as np

from syncdance.tasks.pose.weights import WeightsFile, find_weights

# Importing OpenVINO sends a usage event, unless its telemetry package cannot be imported.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
import openvino  # noqa: E402

_ADDRESS = (
    "https://storage.openvinotoolkit.org/repositories/open_model_zoo/2021.2/models_bin/3/"
    "human-pose-estimation-0001/FP16-INT8/human-pose-estimation-0001"
)
GRAPH = WeightsFile(
    f"{_ADDRESS}.xml", "c3a47de94906e6b3256eb16af7274141b2fc9f6c7889a02d96ef430b9bc321d3"
)
WEIGHTS = WeightsFile(
    f"{_ADDRESS}.bin", "fc7e9dde0f4a34876cfbbd266388a59526a8c8c1bc9394ce4827b7a007d20f82"
)


class LightweightOpenPose:
    input_area = 368 * 656

    def __init__(self) -> None:
        self._core = openvino.Core()
        self._model = self._core.read_model(find_weights(GRAPH), find_weights(WEIGHTS))
        self._compiled = functools.lru_cache(maxsize=4)(self._compile)
        self._first_use = threading.Lock()
        self._thread = threading.local()
        self.parallel_frames = self._core.get_property("CPU", "RANGE_FOR_STREAMS")[1] + 1

    def __call__(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if getattr(self._thread, "shape", None) == image.shape:
            return self._infer(image)
        # The first run is locked too: OpenVINO's bindings deadlock if two threads set them up.
        with self._first_use:
            self._thread.request = self._compiled(image.shape).create_infer_request()
            self._thread.shape = image.shape
            return self._infer(image)

    def _infer(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        request = self._thread.request
        request.start_async(image[None], share_inputs=True)
        request.wait()
        heat, affinity = sorted((output.data[0] for output in request.output_tensors), key=len)
        return heat.copy(), affinity.copy()

    def _compile(self, shape: tuple[int, int, int]) -> Any:
        model = self._model.clone()
        model.reshape([1, 3, *shape[:2]])
        steps = openvino.preprocess.PrePostProcessor(model)
        steps.input().tensor().set_element_type(openvino.Type.u8).set_layout(
            openvino.Layout("NHWC")
        )
        steps.input().model().set_layout(openvino.Layout("NCHW"))
        # Left to choose, OpenVINO computes in bfloat16 on some processors and not on others.
        options = {"PERFORMANCE_HINT": "THROUGHPUT", "INFERENCE_PRECISION_HINT": "f32"}
        return self._core.compile_model(steps.build(), "CPU", options)
