reel_add_test(layers)
