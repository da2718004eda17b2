# What ./run test and ./run lint need beside environment.yml.
channels:
  - conda-forge
dependencies:
  - clang-tools=22.1
  - clang-22=22.1
  - shellcheck=0.11
  - typescript=5.9
  - python=3.11
  - ruff=0.16
  - mypy=2.3
  - pytest=9.1
  - psutil=7
  - openai=2.29
  - jsonschema=4.24
  - jinja2=3.1
  - openapi-spec-validator=0.8
  - prometheus_client=0.26
  - pip
  - selenium=4.51
  - firefox=157
  - geckodriver=0.37
  # Firefox needs these, and its package does not say so.
  - gtk3=3.24
  - alsa-lib=1.2
