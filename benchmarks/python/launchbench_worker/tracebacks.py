"""Saying where in a plug-in's code an exception came from."""

import traceback
from pathlib import Path

_OWN_FOLDER = str(Path(__file__).parent)
_MOST_FRAMES = 4


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def with_frames(error: BaseException) -> str:
    """In one line, as a row's reason is, with the innermost call first. The worker's own code is left out."""
    frames = [
        f"{Path(frame.filename).name}, line {frame.lineno}" + (f": {frame.line}" if frame.line else "")
        for frame in reversed(traceback.extract_tb(error.__traceback__))
        if not frame.filename.startswith((_OWN_FOLDER, "<frozen "))
    ]
    if len(frames) > _MOST_FRAMES:  # The outermost are the plug-in's own.
        frames = [frames[0], *frames[1 - _MOST_FRAMES :]]
    return describe(error) + (f" (at {'; called from '.join(frames)})" if frames else "")
