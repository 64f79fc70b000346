# The toolchain and libraries from conda-forge, for systems without GCC 16, CMake 4.4 and apt:
#   conda env create -f environment.yml && conda activate reel && ./run test
name: reel
channels: [conda-forge, nodefaults]
dependencies:
  - gxx>=16
  - cmake>=4.4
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
