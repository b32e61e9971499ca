"""Whole models on the GPU, against the same on the CPU."""

import copy
import sys
from pathlib import Path

import torch
from torch import nn, randn
from torch.nn import functional
from torch_checks import CASES, TOLERANCES, assert_near, check, compare, main

sys.path.append(str(Path(__file__).parents[3] / "examples"))
import lenet
import transformer

STEPS = 3


def mlp():
    layers = nn.Linear(64, 128), nn.GELU(), nn.Linear(128, 128), nn.Tanh(), nn.Linear(128, 10)
    return nn.Sequential(*layers)


def train(model, batches, device, dtype):
    """Returns each step's loss, and all of its gradients as one vector."""
    model = copy.deepcopy(model).to(device)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9)
    losses, gradients = [], []
    for x, labels in batches:
        with torch.autocast(device, dtype, enabled=dtype != torch.float32):
            logits = model(x.to(device)).flatten(0, -2)
            loss = functional.cross_entropy(logits, labels.to(device).flatten())
        optimizer.zero_grad()
        loss.backward()
        losses.append(loss)
        gradients.append(torch.cat([p.grad.flatten() for p in model.parameters()]))
        optimizer.step()
    return losses, gradients


def compare_training(make_model, make_batch, dtype):
    """Both start alike and then go their own ways. The CPU works in f32 throughout."""
    model, batches = make_model(), [make_batch() for _ in range(STEPS)]
    losses, gradients = train(model, batches, "cuda", dtype)
    cpu_losses, cpu_gradients = train(model, batches, "cpu", torch.float32)
    print(f"losses within {assert_near(losses, cpu_losses, TOLERANCES[dtype] / 10):.1e}")
    return assert_near(gradients, cpu_gradients, TOLERANCES[dtype])


for name, makers in {
    "mlp": (mlp, lambda: (randn(32, 64), torch.randint(10, (32,)))),
    "lenet": (lenet.lenet, lambda: lenet.digits(lenet.BATCH)),
    "transformer": (transformer.Decoder, lambda: transformer.counting(transformer.BATCH)),
}.items():
    for type_name, dtype in ("f32", torch.float32), ("bf16", torch.bfloat16):
        CASES[f"{name} {type_name}"] = lambda given=(*makers, dtype): compare_training(*given)


def convolution(inputs, outputs, size, stride):
    return nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs)


class Residual(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        stride = outputs // inputs
        self.path = nn.Sequential(
            *convolution(inputs, outputs, 3, stride),
            nn.ReLU(),
            *convolution(outputs, outputs, 3, 1),
        )
        self.skip = nn.Sequential(*convolution(inputs, outputs, 1, stride) if stride > 1 else ())

    def forward(self, x):
        return (self.path(x) + self.skip(x)).relu()


@check
def resnet18():
    """At ImageNet's size. Most of its layers are large enough for tf32, PyTorch's default."""
    widths = [64, 64, 64, 128, 128, 256, 256, 512, 512]
    model = nn.Sequential(
        *convolution(3, 64, 7, 2),
        *(nn.ReLU(), nn.MaxPool2d(3, 2, 1)),
        *(Residual(*pair) for pair in zip(widths, widths[1:])),
        *(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 1000)),
    )
    assert sum(p.numel() for p in model.parameters()) == 11_689_512  # as published
    for module in model.modules():
        if isinstance(module, nn.Conv2d):
            nn.init.kaiming_normal_(module.weight, mode="fan_out")
    return compare(model.eval(), randn(1, 3, 224, 224), tolerance=2e-3, backward=False)


@check
def compiled():
    def run(model, x):
        return (torch.compile(model, fullgraph=True) if x.is_cuda else model)(x)

    model = nn.Sequential(
        *(nn.Conv2d(3, 8, 3), nn.GELU(), nn.Flatten()),
        *(nn.Linear(288, 32), nn.LayerNorm(32), nn.Softmax(1)),
    )
    return compare(run, model, randn(4, 3, 8, 8))


if __name__ == "__main__":
    main()
