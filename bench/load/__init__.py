"""The parts of `./run bench battle_load`."""
