"""The fitted network, its graph and its node measures."""
