"""Face parsing: which pixels are skin, hair, clothes and so on."""

REGIONS = (
    "background", "skin", "hair", "hat", "clothes", "brows", "eyes", "lips", "mouth", "glasses",
)  # fmt: skip
