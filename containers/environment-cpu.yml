# For -profile conda. The package is linked to this checkout, so that an update needs no new environment.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - procps-ng
  - pip
  - pip:
      - --constraint ../constraints.txt
      - --editable ..[cpu]
