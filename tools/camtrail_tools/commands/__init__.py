"""The command line. Each command imports its work when it runs, so that `--help` is quick."""
