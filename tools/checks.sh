# The checks of `./run check`: the tests again, each in a build of another kind. Sourced, not run.

cores=$(getconf _NPROCESSORS_ONLN)
checks=(address thread newest aarch64 package fetched)
# Without AVX-512 in the processor, nothing else runs the 16-lane code.
grep --quiet avx512vl /proc/cpuinfo || checks+=(emulated)

# build_preset PRESET [CMAKE-OPTION...]
build_preset() {
  cmake -S "$root" --preset "$@" >&2
  cmake --build "$root/build/$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$cores}" >&2
}

# test_preset PRESET [CTEST-OPTION...]
test_preset() {
  ctest --test-dir "$root/build/$1" --output-on-failure --no-tests=error --parallel "$cores" "${@:2}"
}

need_clang() { need "${library_packages[@]}" "${test_packages[@]}" clang-22 libclang-rt-22-dev llvm-22; }

check_address() {
  need_clang
  build_preset address
  test_preset address
}

check_thread() {
  need_clang
  build_preset thread
  TSAN_OPTIONS="allocator_may_return_null=1 die_after_fork=0" test_preset thread
}

check_fuzz() {
  need_clang
  build_preset address
  "$root/tools/fuzz.sh" "$root/build/address" "${FUZZ_SECONDS:-300}"
}

# build_with_newest PRESET: with conda-forge's Clang and libraries, but for Debian's protozero.
build_with_newest() {
  need "${library_packages[@]}"
  local newest protozero=$root/build/$1/protozero
  newest=$(conda_environment newest)
  mkdir -p "$protozero"
  ln --symbolic --force /usr/include/protozero "$protozero"
  PATH=$newest/bin:$PATH
  build_preset "$1" -DCMAKE_PREFIX_PATH="$newest" -DProtozero_INCLUDE_DIR="$protozero" \
    -DCMAKE_CXX_COMPILER="$newest/bin/clang++" -DCMAKE_INSTALL_RPATH_USE_LINK_PATH=ON
}

check_newest() {
  build_with_newest newest
  test_preset newest
}

check_emulated() {
  build_with_newest emulated
  test_preset emulated --tests-regex avx512
}

check_aarch64() {
  need "${library_packages[@]}" qemu-user clang-22 lld-22 \
    {libc6-dev,libxsimd-dev,libfmt-dev,zlib1g-dev,libzip-dev}:arm64
  # Debian's cross compiler is too old, so Clang builds against conda-forge's GCC libraries.
  local gcc
  gcc=$(echo "$(conda_environment aarch64)"/lib/gcc/aarch64-conda-linux-gnu/*)
  # xtensor is only headers, but Debian lets just one architecture have them.
  build_preset aarch64 -Dxtensor_DIR="/usr/lib/$(c++ -print-multiarch)/cmake/xtensor" \
    -DCMAKE_CXX_FLAGS="--gcc-install-dir=$gcc"
  test_preset aarch64
}

# try_user_project NAME CMAKE-OPTION...
try_user_project() {
  local folder=$root/build/users/$1
  cmake -S "$root/tests/package/user" -B "$folder" -G Ninja "${@:2}" >&2
  cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$cores}" >&2
  "$folder/regression"
}

check_package() {
  local users=$root/build/users flags
  need pkgconf
  rm -rf "$users" "$root/build/packages"
  "$root/run" package
  mkdir -p "$users/tarball"
  tar --extract --file "$root"/build/packages/*.tar.gz --directory "$users/tarball" --strip-components 1
  dpkg-deb --extract "$root"/build/packages/*.deb "$users/deb"

  try_user_project from_tarball -DCMAKE_PREFIX_PATH="$users/tarball" -DCOMPONENTS="keras;mpi"
  try_user_project from_deb -DCMAKE_PREFIX_PATH="$users/deb/usr" -DCOMPONENTS="keras;mpi"
  read -ra flags < <(pkgconf --cflags --libs "$(find "$users/deb" -name reel.pc)")
  c++ -std=c++23 "$root/tests/package/user/regression.cpp" "${flags[@]}" -o "$users/by_pkg_config"
  "$users/by_pkg_config"
}

check_fetched() {
  need "${library_packages[@]}" git
  rm -rf "$root/build/users/fetched"
  try_user_project fetched -DREEL_URL="file://$root" -DREEL_COMMIT="$(git -C "$root" rev-parse HEAD)"
}

check_coverage() {
  need_clang
  local folder=$root/build/coverage
  build_preset coverage
  rm -rf "$folder/profiles"
  LLVM_PROFILE_FILE=$folder/profiles/%4m.profraw test_preset coverage
  llvm-profdata-22 merge --sparse "$folder"/profiles/*.profraw --output "$folder/all.profdata"
  llvm-cov-22 report "$folder/libreel.so" --object "$folder/keras/libreel_keras.so" \
    --object "$folder/distributed/libreel_mpi.so" --instr-profile "$folder/all.profdata" \
    --ignore-filename-regex '^/usr/' --show-region-summary=false --show-branch-summary=false
}

run_checks() {
  local name
  [[ $# -gt 0 ]] || set -- "${checks[@]}"
  for name in "$@"; do
    declare -F "check_$name" >/dev/null ||
      die "\"$name\" is not one of the checks: $(compgen -A function check_ | cut -c7- | xargs)"
  done
  for name in "$@"; do
    echo "run: checking $name" >&2
    ("check_$name")
  done
  echo "run: passed $*" >&2
}
