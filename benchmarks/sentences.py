"""Sentence embeddings to measure on. They need the bench extra."""

import os
from pathlib import Path

import numpy as np

import hashlab as hl

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def embedded(texts):
    """Return MiniLM's mean token of each text, at unit length."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenize, model = AutoTokenizer.from_pretrained(MODEL), AutoModel.from_pretrained(MODEL)
    order, vectors = np.argsort([*map(len, texts)]), np.empty((len(texts), 384), "f4")
    for rows in np.array_split(order, len(texts) // 128 + 1):
        batch = tokenize(
            [texts[i] for i in rows], padding=True, truncation=True, return_tensors="pt"
        )
        with torch.no_grad():
            tokens = model(**batch).last_hidden_state * batch["attention_mask"][..., None]
        vectors[rows] = torch.nn.functional.normalize(tokens.sum(1)).numpy()
    return vectors


def glosses():
    """Embed 31,000 of the definitions in Princeton's WordNet 3.0 (Debian's wordnet-base), once."""
    file = Path(os.environ.get("HASHLAB_DATA", "."), "glosses.npy")
    if not file.exists():
        files = [Path(f"/usr/share/wordnet/data.{part}") for part in ("noun", "verb", "adj", "adv")]
        lines = [line for one in files for line in one.read_text().splitlines() if line[0] != " "]
        texts = list(dict.fromkeys(line.partition("|")[2].strip() for line in lines))
        chosen = np.random.default_rng(0).permutation(len(texts))[:31_000]
        np.save(file, embedded([texts[i] for i in chosen]))
    return hl.Dataset(np.load(file), name="MiniLM sentences")
