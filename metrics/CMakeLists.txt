reel_add_module(metrics USES losses)
