"""`python -m forcebody_meta` is the command line."""

from .cli.main import main

main()
