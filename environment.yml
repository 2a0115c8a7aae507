# A CPU build of torch. With a GPU, put pytorch-gpu in place of pytorch-cpu.
name: sgnutils
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - jupyterlab
  - pytorch-cpu
  - torchvision
  - matplotlib-base
  - pandas
  - seaborn-base
  - pip
  - pip:
      - miniworld==2.1.0
      - -e .[pretrained] # the library, and its smaller dependencies
