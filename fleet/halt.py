"""The flag that tells a run to stop. A signal handler sets it, and every wait for a program checks it."""

import threading

HALT = threading.Event()
