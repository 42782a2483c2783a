"""Keypoint AP of Lightweight OpenPose and our decoder on a COCO folder, by pycocotools.

python benchmarks/coco.py FOLDER    (holds person_keypoints_val2017.json and val2017/)
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from syncdance.tasks.pose.decoder import STRIDE, decode_people
from syncdance.tasks.pose.lightweight import LightweightOpenPose
from syncdance.tasks.pose.network import rescale

HEIGHT = 368
COCO_17_IN_18 = [0, 15, 14, 17, 16, 5, 2, 6, 3, 7, 4, 11, 8, 12, 9, 13, 10]


def average_precision(folder: Path) -> float:
    labels = COCO(str(folder / "person_keypoints_val2017.json"))
    network = LightweightOpenPose()
    results = []
    for image in labels.dataset["images"]:
        frame = cv2.imread(str(folder / "val2017" / image["file_name"]))
        height, width = frame.shape[:2]
        size = (STRIDE * round(width * HEIGHT / height / STRIDE), HEIGHT)
        people, scores = decode_people(*network(cv2.resize(frame, size)))
        people = rescale(people, np.divide((width, height), size))[:, COCO_17_IN_18]
        results += [
            {
                "image_id": image["id"],
                "category_id": 1,
                "keypoints": np.nan_to_num(person).ravel().tolist(),
                "score": float(score),
            }
            for person, score in zip(people, scores, strict=True)
        ]
    evaluation = COCOeval(labels, labels.loadRes(results), "keypoints")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return float(evaluation.stats[0])


if __name__ == "__main__":
    print(f"AP {average_precision(Path(sys.argv[1])):.3f}")
