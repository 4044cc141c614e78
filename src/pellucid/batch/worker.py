"""The main loop of a local worker process: pickled calls in, pickled results out."""

import os
import pickle
import sys


def serve() -> None:
    # Whatever a task prints must not land among the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    try:
        while True:
            function, arguments, keywords = pickle.load(sys.stdin.buffer)
            pickle.dump(function(*arguments, **keywords), replies)
            replies.flush()
    except (EOFError, BrokenPipeError, KeyboardInterrupt):
        os._exit(0)  # The parent has gone, or is about to.
