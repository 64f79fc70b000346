reel_add_module(optimizers USES ops)
