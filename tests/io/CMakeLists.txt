reel_add_test(io ZLIB::ZLIB xtensor)
