"""The workbench: a web page and a JSON API over the public Python API."""
