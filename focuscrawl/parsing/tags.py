"""Groups of HTML tags."""

HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
NON_TEXT_TAGS = (
    *("head", "title", "style", "template", "svg", "canvas", "datalist", "noembed", "noframes", "rp", "rt"),
    *("script", "iframe", "embed", "audio", "video", "input", "select"),
)
"""The elements whose content is not text of the page."""
BLOCK_TAGS = frozenset(
    (
        *HEADING_TAGS,
        *(
            "html",
            "body",
            "main",
            "article",
            "section",
            "header",
            "footer",
            "nav",
            "aside",
            "search",
            "dialog",
            "div",
            "p",
        ),
        *("ul", "ol", "menu", "dir", "li", "dl", "dt", "dd", "table", "caption", "thead", "tbody", "tfoot", "tr", "td"),
        *(
            "th",
            "figure",
            "figcaption",
            "blockquote",
            "address",
            "center",
            "details",
            "summary",
            "hgroup",
            "hr",
            "form",
        ),
        *("fieldset", "legend", "noscript", "pre", "xmp", "listing", "plaintext", "textarea"),
    )
)
"""The elements that start a block of text."""
DECORATION_TAG = "x-decoration"
"""The tag that `normalize_markup` gives to an element whose links count and whose text does not."""
