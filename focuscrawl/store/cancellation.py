"""Whether the user has asked this process to stop, for code that blocks while a signal's usual effect is deferred."""

from threading import Event

stop_requested = Event()
