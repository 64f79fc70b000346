reel_add_module(ops USES core kernels)
