reel_add_test(ops)
