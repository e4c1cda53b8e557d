"""Work that leaves a result in the register: training, comparing, grading and checking."""
