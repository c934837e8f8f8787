"""`python -m armscan`."""

from armscan.cli import main

if __name__ == "__main__":
    main()
