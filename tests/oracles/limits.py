"""The limit on this process's address space."""

import resource


def cap(margin):
    """At so many MB above what is mapped."""
    with open("/proc/self/statm") as sizes:
        used = int(sizes.read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (margin << 20), resource.RLIM_INFINITY))


def uncap():
    resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY,) * 2)
