reel_add_module(training USES metrics optimizers layers io summary)
