"""`corefsweep al` as a script: `ray job submit -- python sweeps/al_grid.py --domain litbank`."""

import sys
from pathlib import Path

if __name__ == "__main__":
    # Python puts this file's folder first on the path, where the project's root belongs.
    sys.path[0] = str(Path(__file__).resolve().parents[1])

    from sweeps.cli.app import main

    sys.exit(main(["al", *sys.argv[1:]]))
