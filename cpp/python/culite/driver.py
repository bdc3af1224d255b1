"""The driver functions that culite uses, bound one to one in plain pybind11.

Handles are ints. A pointer is an int, None or any contiguous buffer, such as one of the structs
here. Output parameters are returned, a failure raises culite.DriverError, and the two Query
functions return a bool. The first call starts the driver.
"""

import sys

from culite import _core

_core.bind_driver(sys.modules[__name__])
