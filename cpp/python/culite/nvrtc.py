"""The NVRTC functions that culite uses, bound one to one in the manner of culite.driver.

A failure raises culite.CompileError. Arrays of strings, and the program that nvrtcDestroyProgram
clears, are passed as pointers: a ctypes array or value will do.
"""

import sys

from culite import _core

_core.bind_nvrtc(sys.modules[__name__])
