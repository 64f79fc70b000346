reel_add_test(losses)
