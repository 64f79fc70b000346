# What ./run needs from outside, and how it gets it. Sourced, not run.

# The compiler and CMake are the user's own: Debian's are too old.
library_packages=(ninja-build libxsimd-dev xtensor-dev libfmt-dev nlohmann-json3-dev
                  zlib1g-dev libzip-dev libprotozero-dev libcli11-dev doctest-dev)
mpi_packages=(libopenmpi-dev openmpi-bin)
optional_packages=(libhdf5-dev "${mpi_packages[@]}")
test_packages=("${optional_packages[@]}" qemu-user)
packages_changed=false

die() {
  echo "run: $*" >&2
  exit 1
}

# A package is NAME, or NAME:ARCHITECTURE for a foreign one.
is_installed() {
  local wanted
  [[ $1 == *:* ]] && wanted=${1#*:} || wanted="all|$(dpkg --print-architecture)"
  [[ $(dpkg-query --show --showformat '${db:Status-Status}:${Architecture} ' "$1" 2>/dev/null) =~ (^|\ )installed:($wanted)\  ]]
}

# Checks for the build tools, and installs whichever of these Debian packages are missing. Without
# apt, CMake names any library that it cannot find.
need() {
  local missing=() package tools=(cmake "${CXX:-c++}") has_apt=true
  if [[ ${CONDA_DEFAULT_ENV:-} == reel ]] || ! command -v apt-get >/dev/null; then
    has_apt=false
    tools+=(ninja)
  fi
  for package in "${tools[@]}"; do
    command -v "$package" >/dev/null || missing+=("$package")
  done
  [[ ${#missing[@]} == 0 ]] || die "cannot find ${missing[*]}. reel is built with GCC 16, CMake 4.4" \
    "and Ninja. To get them and its libraries from conda-forge: conda env create -f environment.yml"
  $has_apt || return 0
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  [[ ${#missing[@]} -gt 0 ]] || return 0

  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  if [[ $(id -u) != 0 ]]; then
    command -v sudo >/dev/null || die "ask an administrator to run: apt-get install ${missing[*]}"
    as_root=(sudo "${as_root[@]}")
  fi
  echo "run: installing ${missing[*]}" >&2
  for package in "${missing[@]}"; do
    [[ $package != *:* ]] || "${as_root[@]}" dpkg --add-architecture "${package#*:}"
  done
  "${as_root[@]}" apt-get update --quiet=2 >&2
  "${as_root[@]}" apt-get install --quiet=2 --no-install-recommends "${missing[@]}" >&2
  packages_changed=true
}

# Prints the folder of the conda-forge environment that tools/environments/NAME.txt lists, after
# creating it if it is missing or its list has changed.
conda_environment() {
  local list=$root/tools/environments/$1.txt folder=${XDG_CACHE_HOME:-$HOME/.cache}/reel/$1 conda
  if ! cmp --silent "$list" "$folder/packages.txt"; then
    conda=$(command -v micromamba || command -v mamba || command -v conda) ||
      die "this needs micromamba, mamba or conda, to install from conda-forge: $(xargs <"$list")"
    echo "run: installing $(xargs <"$list") into $folder" >&2
    rm -rf "$folder"
    "$conda" create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge \
      --file "$list" >&2 || die "could not create $folder"
    cp "$list" "$folder/packages.txt"
  fi
  echo "$folder"
}
