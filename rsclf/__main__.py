"""``python -m rsclf``."""

from rsclf.cli import main

if __name__ == "__main__":
    main(prog_name="rsclf")
