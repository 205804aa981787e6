"""The file extensions that the rules about links tell apart."""

MARKDOWN = (".md", ".mdx", ".markdown")
IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")
# What a site generator can make a page from.
PAGE_SOURCES = (*MARKDOWN, ".rst", ".ipynb", ".qmd", ".rmd", ".adoc", ".html")
