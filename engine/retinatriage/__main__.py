"""The `retinatriage` command: the window with no arguments, otherwise the command line."""

import sys
from pkgutil import resolve_name


def main() -> None:
    # Each is found by name, so that neither pays for the other's imports.
    sys.exit(resolve_name("retinatriage.cli.main:main" if sys.argv[1:] else "retinatriage_gui.app:main")())


if __name__ == "__main__":
    main()
