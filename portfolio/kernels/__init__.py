"""How kernels, the functions that numba compiles to machine code, are declared and cached.

To write a kernel, read ``jit``. The other modules serve it:

- ``fingerprint`` tells whether compiled code is still current.
- ``cache`` keeps compiled code on disk.
- ``numba_internals`` holds every use of numba's private parts.
- ``compiling_events`` tells others when compiling begins and ends.
- ``references`` lets kernels pass a large named tuple as one address.
"""
