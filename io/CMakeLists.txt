reel_add_module(io USES ops LINKS ZLIB::ZLIB)
