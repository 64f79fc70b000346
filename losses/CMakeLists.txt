reel_add_module(losses USES autograd)
