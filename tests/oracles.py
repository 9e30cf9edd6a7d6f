"""Slow, plain definitions that the fast code is held to."""

import numpy as np
from scipy import fft
from scipy.linalg import eigh
from sklearn.preprocessing import normalize


def hamming(queries, codes):
    return np.bitwise_count(queries[:, None] ^ codes).sum(axis=2, dtype=np.int64)


def average_precision(relevant_in_order):
    hits = np.cumsum(relevant_in_order)
    precisions = hits / np.arange(1, len(hits) + 1)
    return (precisions * relevant_in_order).sum() / max(hits[-1], 1)


def gist(grey, n_scales=4, dtype=np.float64, workers=1):
    """GIST of images of shape (n, size, size), step by step as it is defined."""

    def pad(images, width):
        return np.pad(images, ((0, 0), (width, width), (width, width)), "symmetric")

    def frequencies(images):
        along = fft.fftfreq(images.shape[1])
        return along + 1j * along[:, None]

    def filtered(spectrum, gain):
        return fft.ifft2(spectrum * gain.astype(dtype), workers=workers)

    n, size, _ = grey.shape
    image = grey.astype(dtype) - grey.min(axis=(1, 2), keepdims=True)
    image = 255 * image / np.maximum(image.max(axis=(1, 2), keepdims=True), 1e-6)
    image = pad(np.log(1 + image), 5)
    low_pass = np.exp(-((abs(frequencies(image)) * image.shape[1]) ** 2) * np.log(2) / 16)
    white = image - filtered(fft.fft2(image), low_pass).real
    image = white / (0.2 + np.sqrt(abs(filtered(fft.fft2(white**2), low_pass))))
    image = pad(image[:, 5:-5, 5:-5], 32)
    spectrum, plane, cells = fft.fft2(image, workers=workers), frequencies(image), []
    for scale in range(n_scales):
        for orientation in range(8):
            turn = np.angle(np.exp(1j * (np.angle(plane) + np.pi * orientation / 8)))
            gain = np.exp(-3.5 * (abs(plane) * 1.85**scale / 0.3 - 1) ** 2 - 2 * np.pi * turn**2)
            energy = abs(filtered(spectrum, gain)[:, 32:-32, 32:-32])
            cells.append(energy.reshape(n, 4, size // 4, 4, size // 4).mean(axis=(2, 4)))
    return np.stack(cells, axis=1).reshape(n, -1)


def cca_itq_directions(X, Y, ridge):
    """The generalised eigenvectors of Gong and Lazebnik, each times its correlation."""
    d, both = X.shape[1], np.cov(X.T, Y.T)
    xx, xy, yy = both[:d, :d] + ridge * np.eye(d), both[:d, d:], both[d:, d:]
    squares, vectors = eigh(xy @ np.linalg.solve(yy + 1e-4 * np.eye(len(yy)), xy.T), xx)
    return (vectors * np.sqrt(squares.clip(0)))[:, ::-1]


def sweep_bits(G, Q, B):
    """SDH's code step: set each column of B in turn to its best signs."""
    B = B.copy()
    for _ in range(10):
        before = B.copy()
        for k in range(B.shape[1]):
            B[:, k] = np.where(Q[:, k] - B @ G[k] + B[:, k] * G[k, k] > 0, 1, -1)
        if (before == B).all():
            break
    return B


def sdh(X, Y, n_bits, rng):
    """SDH with the authors' settings. It returns the function from rows to real values."""
    anchors = normalize(rng.permutation(X)[:1000]).astype(float)

    def kernel(X):
        return np.c_[np.exp((normalize(X) @ anchors.T - 1) / 0.4**2), np.ones(len(X))]

    features, B = kernel(X), rng.choice([-1.0, 1.0], (len(X), n_bits))
    inverse = np.linalg.inv(features.T @ features + 0.01 * np.eye(features.shape[1]))
    for _ in range(5):
        W = np.linalg.solve(B.T @ B + np.eye(n_bits), B.T @ Y)
        B = sweep_bits(W @ W.T, Y @ W.T + 1e-5 * features @ (inverse @ (features.T @ B)), B)
    P = inverse @ (features.T @ B)
    return lambda X: kernel(X) @ P
