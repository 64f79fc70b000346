reel_add_test(autograd)
