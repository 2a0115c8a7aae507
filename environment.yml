# The dependencies themselves are listed once, in pyproject.toml.
name: sgnutils
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - -e .[dev,pretrained]
