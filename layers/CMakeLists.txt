reel_add_module(layers USES autograd)
