# The toolchain and libraries from conda-forge, for systems other than Debian:
#   conda env create -f environment.yml && conda activate reel && ./run test
name: reel
channels: [conda-forge, nodefaults]
dependencies:
  - cxx-compiler
  - cmake>=3.25
  - ninja
  - xsimd
  - xtensor
  - fmt
  - nlohmann_json
  - zlib
  - libzip
  - protozero
  - cli11
  - doctest
  - hdf5
  - openmpi
