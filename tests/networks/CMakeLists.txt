reel_add_test(networks)
