"""`python -m derive` is the same as `derive`."""

import sys

from derive.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
