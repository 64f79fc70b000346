list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
find_package(Protozero REQUIRED)
reel_add_module(summary USES io autograd layers HEADER_LIBRARIES Protozero::Protozero)
