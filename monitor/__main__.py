"""`python -m monitor` is the `raterwatch` command."""

from monitor.cli.main import main

main()
