reel_add_test(optimizers)
