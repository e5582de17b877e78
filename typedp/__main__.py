"""`python -m typedp`."""

import sys

from typedp.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
