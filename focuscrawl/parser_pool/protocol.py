"""The messages between a pool and its workers: a header, then a payload.

Requests are pickled. Responses are MessagePack, which is faster and cannot run code in the parent.
"""

import struct
from enum import IntEnum

HEADER = struct.Struct("!BQ")
"""The message type and the payload size."""

OUT_OF_MEMORY_EXIT_CODE = 3


class MessageType(IntEnum):
    SETUP = 1
    """Request: (function, context, warm_up), for all later tasks."""
    TASK = 2
    """Request: (argument, item_limit). `item_limit` is the last checkpoint of a failed attempt, or None."""
    READY = 3
    """Response to SETUP."""
    RESULT = 4
    """Response to TASK: the function's return value."""
    EXCEPTION = 5
    """Response to SETUP or TASK: (class name, message)."""
    CHECKPOINT = 6
    """Sent during a TASK: the number of items completed."""


def encode_message(message_type: MessageType, payload: bytes = b"") -> bytes:
    return HEADER.pack(message_type, len(payload)) + payload
