"""The multilingual sentence encoder that the screen learns from."""

import functools
import hashlib
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from rich.console import Console
from rich.progress import track

from earlyrisk.errors import InputError
from earlyrisk.models.compiled import Array
from earlyrisk.training.distil import DEFAULT_ENCODER, missing_extra

Encode = Callable[[Sequence[str]], Array]  # one unit vector for each sentence

_LONGEST = 64  # word pieces; a sentence rarely has more
_CHUNK = 2048


def load_encoder(name: str = DEFAULT_ENCODER, cache: Path | None = None) -> Encode:
    """`name` is a Hugging Face model or a folder. `cache` keeps vectors, never text."""
    model = functools.cache(lambda: _load(name))  # only once there is something to encode

    def encode(sentences: Sequence[str]) -> Array:
        vectors = model().encode(list(sentences), batch_size=32, normalize_embeddings=True)
        return np.asarray(vectors, np.float16)

    return lambda sentences: _encode_once(sentences, encode, cache and cache / _digest(name).hex())


def _load(name: str) -> Any:
    try:
        from sentence_transformers import SentenceTransformer

        model = SentenceTransformer(name, device="cpu")
    except ModuleNotFoundError as error:
        raise missing_extra(error) from None
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot load the encoder {name}: give --encoder a Hugging Face model that this "
            "machine can download, or the folder of one"
        ) from error
    model.max_seq_length = _LONGEST
    if torch.backends.quantized.engine != "none":  # 8-bit weights, where this torch has them
        with warnings.catch_warnings(action="ignore"):  # torch is moving this function to torchao
            torch.ao.quantization.quantize_dynamic(  # type: ignore[no-untyped-call]
                model, {torch.nn.Linear}, inplace=True
            )
    return model


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=8).digest()


def _encode_once(sentences: Sequence[str], encode: Encode, cache: Path | None) -> Array:
    """Encode each distinct sentence that the cache lacks, those of like length together."""
    known: dict[int, Array] = {}
    if cache:
        cache.mkdir(parents=True, exist_ok=True, mode=0o700)
        for path in sorted(cache.glob("*.npz")):
            with np.load(path) as shard:
                known.update(zip(shard["keys"].tolist(), shard["vectors"], strict=True))
    keys = {sentence: int.from_bytes(_digest(sentence)) for sentence in sentences}
    missing = sorted((s for s, key in keys.items() if key not in known), key=len)
    starts = range(0, len(missing), _CHUNK)
    for start in track(starts, "Encoding", console=Console(stderr=True), disable=len(starts) < 2):
        chunk = missing[start : start + _CHUNK]
        found, vectors = [keys[sentence] for sentence in chunk], encode(chunk)
        known.update(zip(found, vectors, strict=True))
        if cache:
            partial = cache / f"{found[0]:016x}.partial"
            with partial.open("wb") as file:
                np.savez(file, keys=np.array(found, np.uint64), vectors=vectors)
            partial.replace(partial.with_suffix(".npz"))
    return np.array([known[keys[sentence]] for sentence in sentences], np.float32)
