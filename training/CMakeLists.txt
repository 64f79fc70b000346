reel_add_module(training USES autograd)
