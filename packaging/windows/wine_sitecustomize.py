"""Makes up for two ways in which Wine 8 differs from Windows. Only the tests' Python runs this."""

import _winapi
import time
from functools import partial

# Windows' clock ticks 64 times a second, and Wine's may tick at every reading. dask waits for five
# equal readings, and so would wait for ever. A partial, like a built-in, never becomes a method.
time.time = partial(lambda exact: exact() * 64 // 1 / 64, time.time)

# Wine lacks this function. Without it, shutil copies a file by reading and writing.
del _winapi.CopyFile2
