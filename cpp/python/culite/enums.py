"""culite's enums, with the values of their C++ twins. Apart, because `enum` is slow to import."""

import enum


class MemoryKind(enum.Enum):
    """Where a buffer lives."""

    DEVICE = 0
    PINNED = 1
    MANAGED = 2


class ImageFormat(enum.Enum):
    """What compiling gives. LTO-IR can be linked, but not loaded."""

    CUBIN = 0
    PTX = 1
    LTO_IR = 2


class Until(enum.Enum):
    """When a wait for a value in memory ends. AT_LEAST lets a counter wrap around."""

    AT_LEAST = 0
    EQUAL = 1
    ANY_BIT = 2
