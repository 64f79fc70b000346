reel_add_module(core LINKS fmt::fmt Threads::Threads
                HEADER_LIBRARIES nlohmann_json::nlohmann_json)
