reel_add_test(core)
