"""Users' regular expressions run in RE2, so that no page or URL can make one run long."""

from typing import Any

import re2


def re2_options(**settings: object) -> Any:
    """A bad pattern raises `re2.error`, and RE2 prints nothing itself."""
    options = re2.Options()
    for name, value in (settings | {"log_errors": False}).items():
        setattr(options, name, value)
    return options
