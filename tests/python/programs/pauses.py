"""Some requests collect garbage, and others wait while another thread holds the GIL."""

import ctypes
import gc
import threading
import time

gc.disable()
heap = [[number] for number in range(300_000)]
go = threading.Semaphore(0)


def hog() -> None:
    while go.acquire():
        ctypes.PyDLL(None).usleep(100_000)  # A PyDLL keeps the GIL.


def request(number: int) -> None:
    if number % 30 == 10:
        for _ in range(5):
            gc.collect()
    if number % 30 == 20:
        go.release()
    time.sleep(0.001)


threading.Thread(target=hog, daemon=True).start()
for each in range(120):
    request(each)
