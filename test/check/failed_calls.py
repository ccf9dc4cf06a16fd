import ctypes
import sys

hip = ctypes.CDLL(sys.argv[1])


def choose(device: int) -> int:
    return hip.hipSetDevice(device)  # api-error: device 3 of


def assign() -> None:
    _status = hip.hipSetDevice(4)  # api-error: device 4 of


assert choose(2) != 0
choose(3)
hip.hipInit(0)
assign()
hip.hipMalloc(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(1 << 50))  # api-error: it asks for
hip.hipSetDevice(5)
assert hip.hipGetLastError() != 0
hip.hipSetDevice.errcheck = lambda status, *_: print("checked", status)
hip.hipSetDevice(6)
