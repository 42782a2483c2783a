"""Where a song has its chorus: two detectors, and training one on labelled songs."""
