reel_add_module(autograd USES ops)
