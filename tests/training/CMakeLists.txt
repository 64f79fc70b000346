reel_add_test(training)
