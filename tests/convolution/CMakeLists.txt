reel_add_test(convolution)
