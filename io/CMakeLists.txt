list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
find_package(LibZip REQUIRED)
reel_add_module(io USES ops LINKS ZLIB::ZLIB LibZip::LibZip)
