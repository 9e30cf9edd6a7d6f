"""Fitting, encoding and GIST against scikit-learn, faiss, UMAP and SciPy."""

import tracemalloc
import warnings
from functools import partial

import faiss
import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from sklearn.metrics import normalized_mutual_info_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

import hashlab as hl
from hashlab.methods.registry import METHODS
from tests import oracles

from .timing import best_time, duration, header, ratio_row, row


def imh_from_parts(X, n_bits=64, n_iter=1000):
    """Fit IMH with scikit-learn's parts; return its encoder and the codes of X."""
    base = (
        KMeans(400, init="random", n_init=1, max_iter=10, random_state=0)
        .fit(normalize(X))
        .cluster_centers_
    )
    embedding = TSNE(
        n_bits, perplexity=10, method="exact", init="random", max_iter=n_iter, random_state=0
    ).fit_transform(base)
    embedding -= embedding.mean(axis=0)
    search = NearestNeighbors(n_neighbors=5).fit(base)

    def encode(X):
        distances, near = search.kneighbors(normalize(X))
        weights = np.exp(-((distances / distances[:, -1].mean()) ** 2)).astype(np.float32)
        return hl.pack(np.einsum("nk,nkb->nb", weights, embedding[near]) > 0)

    return encode, encode(X)


def itq_by_faiss(X):
    transform = faiss.ITQTransform(X.shape[1], 64, True)
    transform.train(X)
    return lambda X: hl.pack(transform.apply(X) > 0), hl.pack(transform.apply(X) > 0)


def umap_then_itq(X):
    import umap

    pca = PCA(64).fit(X)
    reducer = umap.UMAP(n_components=16, min_dist=0).fit(normalize(pca.transform(X)))
    itq = hl.ITQ(64).fit(reducer.embedding_)
    return lambda X: hl.encode(itq, reducer.transform(normalize(pca.transform(X)))), hl.encode(
        itq, reducer.embedding_
    )


def fit_and_encode(name, peer, split, repeats, note="", **params):
    X, queries = split.database.features, split.queries.features

    def ours():
        model = hl.make_model(name, random_state=0, **params).fit(X)
        return lambda X: hl.encode(model, X), hl.encode(model, X)

    peer(X[:5000]), ours()  # warm both up
    timed = [best_time(lambda: peer(X), repeats), best_time(ours)]
    maps = [
        split.evaluate(encode(queries), codes, recall=False).map for _, (encode, codes) in timed
    ]
    assert maps[1] > maps[0] - 0.02, f"{name} is faster only by being worse: {maps}"
    quality = "mAP {:.3f} and {:.3f}".format(*maps)
    ratio_row(f"{name}{note}, fit and encode", timed[0][0], timed[1][0], quality)


def gemb_and_gist():
    data = hl.datasets.load("cifar-10", "gist")
    X = hl.split(data).database.features
    ours, model = best_time(lambda: hl.Gemb(32, n_iter=10, normalize=False, random_state=0).fit(X))
    options = {"max_iter": 10, "tol": 0, "init_params": "k-means++", "reg_covar": 1e-3}

    def peer():
        scores = PCA(model.axes_.shape[1]).fit_transform(X)
        return GaussianMixture(32, **options).fit(scores), scores

    theirs, (mixture, scores) = best_time(peer, 1)
    cells = mixture.predict(scores), model.predict_log_proba(X).argmax(axis=1)
    labels = hl.split(data).database.labels
    found = [normalized_mutual_info_score(labels, own) for own in cells]
    assert found[1] > found[0] - 0.02, f"Gemb is faster only by being worse: {found}"
    ratio_row("Gemb, 32 Gaussians, 10 rounds", theirs, ours, "NMI {:.3f} and {:.3f}".format(*found))

    images = data.images[:2048]
    ours, fast = best_time(lambda: hl.describe(images, "gist", cache=False, progress=False))
    theirs, plain = min(
        (
            best_time(
                lambda p=p: np.vstack(
                    [oracles.gist(b.mean(axis=3), 4, np.float32, -1) for b in np.split(images, p)]
                ),
                1,
            )
            for p in (16, 128)
        ),
        key=lambda timed: timed[0],
    )
    assert np.allclose(fast, plain, atol=1e-4)
    ratio_row("GIST of 2,048 images", theirs, ours, "")


def every_method(split):
    header("Fit on 69,000 x 784, 64 bits", "Time", "Peak memory beside the data")
    for name in METHODS:
        tracemalloc.start()
        seconds, _ = best_time(lambda name=name: split.fit(hl.make_model(name, random_state=0)), 1)
        row(name, duration(seconds), f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
        tracemalloc.stop()


def main():
    warnings.simplefilter("ignore")
    split = hl.split(hl.datasets.load("mnist"))
    header("Work", "Peer", "hashlab", "Ratio", "Peer's quality and ours")
    for steps in (1000, 300):  # the authors' number, and about the fewest that the peer takes
        peer = partial(imh_from_parts, n_iter=steps)
        fit_and_encode("IMH-tSNE", peer, split, 2, f", {steps:,} steps each", n_iter=steps)
    fit_and_encode("ITQ", itq_by_faiss, split, 3)
    fit_and_encode("AtlasHash", umap_then_itq, split, 1)
    gemb_and_gist()
    every_method(split)
