# The plain references are those of the table of ops.
file(GLOB references CONFIGURE_DEPENDS ../ops/array.cpp ../ops/*_rows.cpp)
reel_add_test(properties)
target_sources(properties_test PRIVATE ${references})
