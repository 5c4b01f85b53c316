"""Work for the tests of jobs; the model process imports it by name."""

import os
import time

from mammoviewer.errors import UserError


def process_id(progress):
    return os.getpid()


def count(limit, progress, emit):
    for n in range(limit):
        progress(n / limit, "Counting")
        emit(n)
        time.sleep(0.005)
    return "counted"


def hang(progress, emit):
    emit("hanging")
    time.sleep(600)


def crash(progress):
    os._exit(1)


def refuse(progress):
    raise UserError("a.dcm: is not what I hoped for")


def blunder(progress):
    raise KeyError("Jane" + " Doe")


def niceness(progress):
    return os.nice(0)
