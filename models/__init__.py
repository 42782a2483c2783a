"""Networks, training and metrics, on nothing but torch, numpy, scipy and safetensors."""
