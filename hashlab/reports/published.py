"""Published figures, to set beside ours."""

GEMB_LENGTHS = (16, 32, 64)

# Full mAP in per cent: Table 1 of the poster for Hoang, Do, Le Tan and Cheung, ICIP 2017.
GEMB_MAP = {
    ("cifar-10", "gist"): {
        "SH": (12.88, 12.71, 12.99),
        "SpH": (14.46, 15.13, 15.88),
        "BA": (15.34, 16.86, 17.74),
        "ITQ": (16.59, 17.42, 18.02),
        "Gemb + BA": (20.80, 22.20, 22.45),
        "Gemb + ITQ": (21.36, 22.44, 22.59),
    },
    ("cifar-10", "vgg16-fc7"): {
        "SH": (18.31, 16.54, 15.78),
        "SpH": (18.82, 20.93, 23.40),
        "BA": (25.38, 26.16, 27.99),
        "ITQ": (26.82, 27.38, 28.73),
        "Gemb + BA": (27.24, 28.52, 29.97),
        "Gemb + ITQ": (27.61, 29.12, 30.01),
    },
    ("labelme-12-50k", "gist"): {
        "SH": (10.74, 10.76, 10.95),
        "SpH": (11.86, 13.02, 13.67),
        "BA": (14.21, 14.55, 15.43),
        "ITQ": (15.07, 16.06, 16.58),
        "Gemb + BA": (19.95, 21.64, 21.69),
        "Gemb + ITQ": (20.79, 21.69, 21.92),
    },
    ("labelme-12-50k", "vgg16-fc7"): {
        "SH": (12.60, 12.59, 12.24),
        "SpH": (13.59, 15.10, 17.03),
        "BA": (16.96, 18.42, 20.80),
        "ITQ": (18.06, 19.40, 20.71),
        "Gemb + BA": (22.63, 24.05, 24.19),
        "Gemb + ITQ": (23.37, 24.26, 25.37),
    },
}


def gemb_map(data: str, descriptor: str, method: str, n_bits: int) -> float | None:
    """Return the published mAP as a share, if there is one."""
    row = GEMB_MAP.get((data, descriptor), {}).get(method, ())
    percent = dict(zip(GEMB_LENGTHS, row, strict=False)).get(n_bits)
    return percent and percent / 100
