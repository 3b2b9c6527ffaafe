"""PDF files of many pages."""


def create_pdf(pages, font="Helvetica", padding_bytes=0):
    """Each page is a string of lines, or None for a damaged page."""
    objects = ["<</Type/Catalog/Pages 2 0 R>>", "", f"<</Type/Font/Subtype/Type1/BaseFont/{font}>>"]
    references = []
    for text in pages:
        content = "BT /F1 9 Tf 11 TL 20 780 Td " + " ".join(f"({line}) '" for line in (text or "").split("\n")) + " ET"
        objects.append(f"<</Length {len(content)}>>stream\n{content}\nendstream")
        resources = f"/Contents {len(objects)} 0 R/Resources<</Font<</F1 3 0 R>>>>"
        objects.append("null" if text is None else f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 900 800]{resources}>>")
        references.append(f"{len(objects)} 0 R")
    objects[1] = f"<</Type/Pages/Kids[{' '.join(references)}]/Count {len(references)}>>"
    objects.append(f"<</Length {padding_bytes}>>stream\n{'x' * padding_bytes}\nendstream")
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()
