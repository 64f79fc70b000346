reel_add_test(summary)
