"""The colours of the figures and of the page."""

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, VERMILION = "#0072b2", "#e69f00", "#009e73", "#d55e00"
SERIES = (BLUE, ORANGE, GREEN, VERMILION, "#cc79a7", "#56b4e9", "#222222")
INK, SOFT_INK, GREY, LIGHT_GREY, RULE = "#1c2430", "#55606e", "#717d8c", "#a9b2bd", "#e6e9ed"
INVERSION_BAND, CANDIDATE_BAND, SWEEP_BAND, MASK_BAND = "#cfe7f7", "#faeec4", "#fbe3d2", "#e2e2e2"
# The same colours, under their names in the page's style sheet.
PALETTE = {
    **{"blue": BLUE, "orange": ORANGE, "vermilion": VERMILION},
    **{"ink": INK, "soft-ink": SOFT_INK, "grey": GREY, "light-grey": LIGHT_GREY, "rule": RULE},
    **{"inversion-band": INVERSION_BAND, "candidate-band": CANDIDATE_BAND},
    **{"sweep-band": SWEEP_BAND, "mask-band": MASK_BAND},
}
