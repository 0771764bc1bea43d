import copy

import timm
import torch

from faketrace.lab.engine.cpu_kernels import speed_up


def test_the_cpu_detours_leave_gradients_unchanged():
    plain = timm.create_model("efficientnet_b0", num_classes=1)
    fast, x = copy.deepcopy(plain), torch.randn(4, 3, 70, 70)
    speed_up(fast)
    gradients = []
    for network in (plain, fast):
        network(x).square().sum().backward()
        gradients.append(torch.cat([p.grad.flatten() for p in network.parameters()]))
    assert (gradients[0] - gradients[1]).norm() < 1e-3 * gradients[0].norm()
