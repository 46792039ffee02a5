"""The `camtrail` command, the simulator and the benchmarks."""
