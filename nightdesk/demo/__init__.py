"""The demo: three small repositories, a scripted child, and three real nights."""
