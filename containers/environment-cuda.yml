# For -profile conda,gpu. The package is linked to this checkout, and CUDA comes as wheels.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - procps-ng
  - pip
  - pip:
      - --constraint ../constraints.txt
      - --editable ..[gpu,train]
