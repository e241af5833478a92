"""fairtrial: no score without proof."""
