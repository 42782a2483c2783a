"""Lightweight OpenPose (Intel's human-pose-estimation-0001, Apache-2.0) through OpenVINO."""

import sys
from collections.abc import Sequence
from pathlib import Path
from queue import SimpleQueue

import numpy as np
from safetensors.numpy import save_file

from syncdance.storage.atomic import atomic_path
from syncdance.tasks.pose.decoder import Maps
from syncdance.tasks.pose.network import WHOLE_FRAME_AREA, PoseNetwork
from syncdance.tasks.pose.weights import WeightsFile, find_weights, weights_cache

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

# Each copy of the network keeps its own kernels for the sizes that it has met, so more cores
# share these.
_MAX_COPIES = 4


class LightweightOpenPose(PoseNetwork):
    """For images of any size. A new size takes 10 ms, where compiling for it would take 250."""

    input_area = WHOLE_FRAME_AREA

    def __init__(self) -> None:
        core, model = openvino.Core(), read_model()
        model.reshape([1, 3, -1, -1])
        steps = openvino.preprocess.PrePostProcessor(model)
        steps.input().tensor().set_element_type(openvino.Type.u8)
        steps.input().tensor().set_layout(openvino.Layout("NHWC"))
        steps.input().model().set_layout(openvino.Layout("NCHW"))
        model, n_cores = steps.build(), core.get_property("CPU", "RANGE_FOR_STREAMS")[1]
        self.parallel_frames = min(n_cores, _MAX_COPIES)
        options = {
            "NUM_STREAMS": 1,
            "INFERENCE_NUM_THREADS": n_cores // self.parallel_frames,
            # Left to choose, OpenVINO computes in bfloat16 on some processors and not on others.
            "INFERENCE_PRECISION_HINT": "f32",
            "ENABLE_CPU_PINNING": False,  # ffmpeg and our other threads share the cores
            "CPU_RUNTIME_CACHE_CAPACITY": 4000,  # the kernels of about 110 sizes, or 500 MB
        }
        self._idle: SimpleQueue[openvino.InferRequest] = SimpleQueue()
        for _ in range(self.parallel_frames):
            self._idle.put(core.compile_model(model, "CPU", options).create_infer_request())
        # OpenVINO's bindings deadlock if two threads make their first call at once.
        self(np.zeros((16, 16, 3), np.uint8))

    def __call__(self, image: np.ndarray) -> Maps:
        return self.maps_of_each([image])[0]

    def maps_of_each(self, images: Sequence[np.ndarray]) -> list[Maps]:
        """On one copy and in order of size, since even a change to a known size takes 1 ms."""
        order = sorted(range(len(images)), key=lambda index: images[index].shape)
        request = self._idle.get()
        try:
            maps = {index: _infer(request, images[index]) for index in order}
        finally:
            self._idle.put(request)
        return [maps[index] for index in range(len(images))]


def _infer(request: "openvino.InferRequest", image: np.ndarray) -> Maps:
    outputs = request.infer(image[None].copy(), share_inputs=True)
    heat, affinity = sorted((batch[0] for batch in outputs.to_tuple()), key=len)
    return heat, affinity


def read_model() -> "openvino.Model":
    return openvino.Core().read_model(find_weights(GRAPH), find_weights(WEIGHTS))


def converted_weights() -> Path:
    """The weights as `LightweightNetwork` reads them, converted once on each machine."""
    path = weights_cache() / f"human-pose-estimation-0001-{WEIGHTS.sha256[:8]}.safetensors"
    if not path.exists():
        with atomic_path(path) as draft:
            save_file(_convolution_weights(), draft)
    return path


def _convolution_weights() -> dict[str, np.ndarray]:
    """Each convolution's `NAME/weight` [outputs, inputs a group, size, size] and `NAME/bias`."""
    model, sources = read_model(), {}
    for layer in model.get_ordered_ops():
        if layer.get_type_name() in ("Convolution", "GroupConvolution"):
            name = layer.get_friendly_name().removesuffix("/WithoutBiases")
            (adding,) = layer.output(0).get_target_inputs()
            sources[f"{name}/weight"] = layer.input_value(1)
            sources[f"{name}/bias"] = adding.get_node().input_value(1)
    # The file holds quantisers, whose outputs are the weights.
    constants = openvino.Model(list(sources.values()), [])
    values = openvino.compile_model(constants, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})({})
    return {
        name: value.astype(np.float32).reshape(-1, *(value.shape[-3:] if "weight" in name else ()))
        for name, value in zip(sources, values.to_tuple(), strict=True)
    }
