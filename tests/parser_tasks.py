"""Functions for parser workers to run in tests. A worker can import this module, but not a test module."""

import os
import re
import signal
import time
from pathlib import Path

from focuscrawl.parser_pool import worker


class Panic(BaseException):
    pass


def trigger_fault(fault):
    """Misbehave as `fault` names. Any other value does nothing."""
    match fault:
        case "spin":
            signal.setitimer(signal.ITIMER_PROF, min(0.05, signal.getitimer(signal.ITIMER_PROF)[0]))
            sum(range(10**15))
        case "block":
            signal.setitimer(signal.ITIMER_REAL, min(0.05, signal.getitimer(signal.ITIMER_REAL)[0]))
            time.sleep(600)
        case "crash":
            os.abort()
        case "allocate":
            bytes(2 * worker.BASE_MEMORY_BYTES)
        case "panic":
            raise Panic("message")
        case "print":
            os.write(1, b"noise")


def echo(value, suffix="") -> str:
    trigger_fault(value)
    return value + suffix if suffix else value


def get_pid(_) -> int:
    return os.getpid()


def echo_items(items) -> list[str]:
    return [echo(items[index]) for index in worker.iterate_with_checkpoints(len(items))]


def write_pid_and_spin(path) -> None:
    signal.setitimer(signal.ITIMER_PROF, 100)
    signal.setitimer(signal.ITIMER_REAL, 100)
    Path(path).write_text(str(os.getpid()))
    sum(range(10**15))


def install_faults():
    """Make the HTML and PDF parsers trigger the fault that a document names as "FAULT:name"."""
    import turbohtml

    from focuscrawl.parsing import pdf_indentation

    parse, extract_text = turbohtml.parse, pdf_indentation.extract_indented_text

    def trigger_named_fault(content):
        if match := re.search(r"FAULT:(\w+)", str(content)):
            trigger_fault(match[1])
        return content

    turbohtml.parse = lambda body, **options: parse(trigger_named_fault(body), **options)
    pdf_indentation.extract_indented_text = lambda text_page: trigger_named_fault(extract_text(text_page))
