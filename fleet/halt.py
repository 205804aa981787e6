"""The word to stop, which a signal handler gives and every wait for a program heeds."""

import threading

HALT = threading.Event()
