"""Slow, plain definitions that the fast code is held to."""

import numpy as np
from scipy import fft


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
