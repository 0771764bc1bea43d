"""The whole tracer."""

from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from faketrace.lab.tracer.network.cnns import RESIDUE, STRIDES, Cnn, ResidueCnn, single_stream
from faketrace.lab.tracer.network.part_reader import (
    EDITOR_CLASSES,
    NEIGHBOURS,
    REDRAW_CLASSES,
    PartReader,
    PartReading,
)
from faketrace.lab.tracer.network.self_spatial_extraction import (
    AttentionBlock,
    Fpn,
    TransformerEncoder,
    sine_positions,
)
from faketrace.lab.tracer.network.trace_modeling import Decoder, SpatialTraceMap
from faketrace.lab.tracer.recipe import TracerArchitecture, TracerRecipe
from faketrace.tracing.vocabulary import EOS, NM, PARTS, SOS, TOKENS, Edit

_BEAMS = 16
_NEVER = -1e4


class Memory(NamedTuple):
    features: Tensor
    """(B, N, width)."""
    log_map: Tensor
    """(B, N)."""
    parts: PartReading | None
    overlaps: PartReading | None


class TracerNetwork(nn.Module):
    places: Tensor
    barred: Tensor

    def __init__(self, recipe: TracerRecipe, pretrained: bool) -> None:
        super().__init__()
        shape, vocabulary = recipe.architecture, recipe.vocabulary()
        width = shape.width
        self.backbone = self._cnn(recipe, pretrained)
        self._add_neck(shape)
        self._side, self._steps = recipe.side_px // STRIDES[-1], vocabulary.max_steps
        self._pairs = recipe.reference_share > 0 and recipe.backbone != RESIDUE
        # What the earlier picture's features might have been, when there is no such picture.
        needs_stand_in = recipe.reference_share < 1 if self._pairs else shape.trace_map
        self.stand_in = nn.Conv2d(width, width, 3, padding=1) if needs_stand_in else None
        self.trace_map = SpatialTraceMap(self._side) if shape.trace_map else None
        reader, classes = (
            partial(PartReader, shape.fpn_width, width),
            EDITOR_CLASSES + REDRAW_CLASSES,
        )
        self.part_reader = reader(len(PARTS), classes) if shape.part_tokens else None
        # Its one class a pair is the logit that the second part's edit lies over the first's.
        self.overlap_reader = reader(*[len(NEIGHBOURS)] * 2) if shape.overlap_tokens else None
        self.encoder = TransformerEncoder(width, shape.heads, shape.encoder_layers, shape.dropout)
        self.cross = self._cross(shape) if self._pairs else None
        self.decoder = self._decoder(shape, self._steps + 1)
        self.kind = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 3))
        places = sine_positions(self._side, self._side, width)
        pooled = len(PARTS) * shape.part_tokens + len(NEIGHBOURS) * shape.overlap_tokens
        places = F.pad(places, [0, 0, 0, pooled])
        self.register_buffer("places", places, persistent=False)
        edits = [Edit(editor, part) for editor in vocabulary.editors for part in vocabulary.parts]
        barred = torch.full((TOKENS,), _NEVER)
        barred[[NM, EOS, *map(vocabulary.token, edits)]] = 0
        self.register_buffer("barred", barred, persistent=False)

    def _cnn(self, recipe: TracerRecipe, pretrained: bool) -> Cnn:
        if recipe.backbone == RESIDUE:
            return ResidueCnn(recipe.architecture.blurred_change)
        return single_stream(recipe.backbone, pretrained)

    def _add_neck(self, shape: TracerArchitecture) -> None:
        self.fpn = Fpn(self.backbone.channels, shape.fpn_width, shape.width)

    def _fuse(self, maps: list[Tensor]) -> tuple[Tensor, Tensor]:
        """The finest map, and the fused one."""
        return self.fpn(maps)

    def _cross(self, shape: TracerArchitecture) -> nn.Module:
        return AttentionBlock(shape.width, shape.heads, shape.dropout)

    def _decoder(self, shape: TracerArchitecture, length: int) -> nn.Module:
        sizes = shape.width, shape.heads, shape.decoder_layers, shape.dropout
        return Decoder(*sizes, length, autoregressive=shape.head == "autoregressive")

    def read(self, pixels: Tensor, reference: Tensor, has_reference: Tensor) -> Memory:
        """`reference` is aligned with `pixels`, and equal to it where `has_reference` is false."""
        fine, features, earlier = self._extract(pixels, reference, has_reference)
        x = _tokens(features)
        log_map = self.trace_map(features, earlier) if self.trace_map else 0 * x[..., 0].float()
        parts, overlaps = (
            reader(fine, has_reference) if reader else None
            for reader in (self.part_reader, self.overlap_reader)
        )
        x = torch.cat([x, *(found.tokens for found in (parts, overlaps) if found)], dim=1)
        log_map = F.pad(log_map, [0, x.shape[1] - log_map.shape[1]])
        x = self.encoder(x, self.places)
        if self.cross:
            places = self.places[: self._side**2]
            x = self.cross(x, self.places, (self.encoder(_tokens(earlier), places), places))
        return Memory(x, log_map, parts, overlaps)

    def _extract(
        self, pixels: Tensor, reference: Tensor, has_reference: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The picture's finest map, and its fused map and the reference's."""
        if isinstance(self.backbone, ResidueCnn):
            maps = self.backbone(pixels, reference)
        else:
            maps = self.backbone(torch.cat([pixels, reference]) if self._pairs else pixels)
        fine, fused = self._fuse(maps)
        count = pixels.shape[0]
        features, earlier = fused[:count], fused[-count:]
        if self.stand_in:
            given = has_reference.view(-1, 1, 1, 1) & self._pairs
            earlier = torch.where(given, earlier, features + self.stand_in(features))
        return fine[:count], features, earlier

    def next_tokens(self, tokens: Tensor, memory: Memory) -> Tensor:
        """Logits (B, K, L, TOKENS) for K chains of L tokens an image."""
        return self.decoder(tokens, memory.features, self.places, memory.log_map) + self.barred

    def kinds(self, memory: Memory) -> Tensor:
        pooled = torch.cat([memory.features.mean(dim=1), memory.features.amax(dim=1)], dim=1)
        return self.kind(pooled).float()

    def predict(
        self, pixels: Tensor, reference: Tensor, has_reference: Tensor
    ) -> dict[str, Tensor]:
        memory = self.read(pixels, reference, has_reference)
        chains, log_probabilities = self._beam_search(memory)
        return {
            "kinds": self.kinds(memory).log_softmax(dim=1),
            "chains": chains,
            "log_probabilities": log_probabilities,
        }

    def _beam_search(self, memory: Memory) -> tuple[Tensor, Tensor]:
        """The likeliest chains, (B, beams, steps), without SOS and EOS; and their scores."""
        scores = 0 * memory.log_map[:, :1]
        chains = torch.full_like(scores, SOS, dtype=torch.long)[..., None]
        tokens = torch.arange(TOKENS, device=scores.device)
        for _ in range(self._steps):
            ended = chains[..., -1:] == NM
            wrong = (tokens == EOS) | (ended & (tokens != NM))
            logits = self.next_tokens(chains, memory)[:, :, -1] + _NEVER * wrong
            scores, best = (scores[..., None] + logits.log_softmax(dim=2)).flatten(1).topk(_BEAMS)
            kept = chains.gather(1, (best // TOKENS)[..., None].expand(-1, -1, chains.shape[2]))
            chains = torch.cat([kept, (best % TOKENS)[..., None]], dim=2)
        return chains[..., 1:], scores


def _tokens(features: Tensor) -> Tensor:
    return features.flatten(2).transpose(1, 2)
