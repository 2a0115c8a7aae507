"""Tasks from related papers. The study of superlatives needs none of them."""
