"""ResNet-18 (He, Zhang, Ren and Sun, 2016), with the parameter names of published weights."""

from collections import OrderedDict

import torch
from torch import nn


def _convolution(channels_in, channels_out, side, stride):
    return nn.Conv2d(channels_in, channels_out, side, stride, padding=side // 2, bias=False)


class Block(nn.Module):
    def __init__(self, channels_in, channels_out):
        super().__init__()
        stride = channels_out // channels_in
        self.conv1 = _convolution(channels_in, channels_out, 3, stride)
        self.bn1 = nn.BatchNorm2d(channels_out)
        self.conv2 = _convolution(channels_out, channels_out, 3, 1)
        self.bn2 = nn.BatchNorm2d(channels_out)
        self.downsample = nn.Identity()
        if stride > 1:
            self.downsample = nn.Sequential(
                _convolution(channels_in, channels_out, 1, stride), nn.BatchNorm2d(channels_out)
            )

    def forward(self, x):
        branch = self.bn2(self.conv2(torch.relu(self.bn1(self.conv1(x)))))
        return torch.relu(branch + self.downsample(x))


def resnet18(classes=1000):
    widths = [64, 64, 128, 256, 512]
    layers = OrderedDict(
        conv1=_convolution(3, 64, 7, 2),
        bn1=nn.BatchNorm2d(64),
        relu=nn.ReLU(),
        maxpool=nn.MaxPool2d(3, 2, padding=1),
    )
    for stage in range(1, 5):
        before, after = widths[stage - 1], widths[stage]
        layers[f"layer{stage}"] = nn.Sequential(Block(before, after), Block(after, after))
    layers.update(pool=nn.AdaptiveAvgPool2d(1), flatten=nn.Flatten(), fc=nn.Linear(512, classes))
    return nn.Sequential(layers).eval()
