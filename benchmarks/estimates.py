"""How good the estimate of the time left is, at each fifth of the way through a run.

It does what `rsclf bench CONFIG --strict --fresh` does. --repeats 0 keeps the config's own.
"""

import time

import numpy as np
from common import start

from rsclf.api import execute
from rsclf.planning.request import make_request


def watch(request):
    """Carry out the request, and return when each estimate was made, and what it was."""
    seen = []
    execute(request, lambda progress: seen.append((time.monotonic(), progress.seconds_left)))
    return np.array(seen).T


def main():
    options = start(__doc__, config="paper", repeats=0, out="")
    flags = {"repeats": options.repeats or None, "out": options.out or None}
    flags |= {"strict": True, "fresh": True}
    times, estimates = watch(make_request(options.config, options.datasets, None, flags))
    elapsed, total = times - times[0], times[-1] - times[0]
    print(f"Computing the results of {options.config} took {total:.0f} s.")
    # Even in time, since estimates come thickest where tasks are short.
    for share in (0.0, 0.2, 0.4, 0.6, 0.8):
        at = np.searchsorted(elapsed, share * total)
        ratio = estimates[at] / (total - elapsed[at])
        print(f"After {share:.0%}: {estimates[at]:.0f} s left, {ratio:.2f} times the truth")


if __name__ == "__main__":
    main()
