"""Random programs that are well defined, the checks that each must pass, and the long run of `make soak`."""
