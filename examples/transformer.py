"""Trains a small decoder in bf16, with fused attention, to continue counting.

warpgauge run --gpu a100 --sample -- python examples/transformer.py [STEPS]
"""

from __future__ import annotations

import sys

import torch
from torch import nn

TOKENS, LENGTH, WIDTH, HEADS, LAYERS, BATCH = 64, 32, 128, 2, 2, 4


class Decoder(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.tokens = nn.Embedding(TOKENS, WIDTH)
        self.positions = nn.Parameter(torch.randn(LENGTH, WIDTH) / 10)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                WIDTH, HEADS, 4 * WIDTH, 0, "gelu", batch_first=True, norm_first=True
            )
            for _ in range(LAYERS)
        )
        self.output = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, TOKENS))

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        x = self.tokens(tokens) + self.positions
        mask = nn.Transformer.generate_square_subsequent_mask(LENGTH, x.device, x.dtype)
        for layer in self.layers:
            x = layer(x, mask, is_causal=True)
        return self.output(x)


def counting(count: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Runs of tokens, and the token after each."""
    tokens = torch.randint(TOKENS, (count, 1)) + torch.arange(LENGTH)
    return tokens % TOKENS, (tokens + 1) % TOKENS


def main(steps: int) -> None:
    torch.manual_seed(0)
    model = Decoder().cuda()
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.002, fused=True)
    for step in range(steps):
        tokens, following = (tensor.cuda() for tensor in counting(BATCH))
        with torch.autograd.profiler.emit_nvtx():  # a range for each operator
            with torch.autocast("cuda", torch.bfloat16):
                loss = nn.functional.cross_entropy(model(tokens).flatten(0, 1), following.flatten())
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"step {step}: loss {loss.item():.4f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3)
