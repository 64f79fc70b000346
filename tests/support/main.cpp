#include <doctest/doctest.h>

#include <iostream>
#include <reel/core/error.hpp>
#include <reel/core/isa.hpp>

int main(int argc, char** argv) {
  try {
    reel::current_isa();
  } catch (const reel::Error& error) {
    std::cout << "skipped: " << error.what() << '\n';
    return 77;
  }
  return doctest::Context(argc, argv).run();
}
