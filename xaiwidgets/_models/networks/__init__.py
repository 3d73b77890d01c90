"""What only a torch model can do. These modules import torch."""
