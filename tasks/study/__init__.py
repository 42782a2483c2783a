"""The viewer study of Kim and Lee (sections V-C and V-D-1): its page, and its results."""
