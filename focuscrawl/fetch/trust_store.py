"""The certificate authorities that HTTPS connections trust."""

import os
import ssl

import certifi


def get_bundled_ca_file() -> str | None:
    """Return the Mozilla roots to add to OpenSSL's default ones, which a plain macOS install lacks.

    None if `SSL_CERT_FILE` or `SSL_CERT_DIR` names the user's own roots.
    """
    return None if os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR") else certifi.where()


def create_ssl_context() -> ssl.SSLContext:
    """Return a client context of the standard library with the same roots as a crawl."""
    context = ssl.create_default_context()
    if ca_file := get_bundled_ca_file():
        context.load_verify_locations(ca_file)
    return context
