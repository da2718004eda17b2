# What ./run package needs.
channels:
  - conda-forge
dependencies:
  - rattler-build
