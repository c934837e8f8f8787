# For -profile conda with --train. PyPI's torch for Linux is the 5 GB CUDA build, so this takes conda-forge's.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pytorch=2.10.0=cpu_generic*
  - procps-ng
  - pip
  - pip:
      - --constraint ../constraints.txt
      - --editable ..[cpu]
