reel_add_test(metrics)
