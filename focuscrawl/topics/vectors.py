"""Static word vectors: the token table of a BERT-like model, averaged over a text's tokens."""

import io
import os
import warnings
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import accumulate, chain
from pathlib import Path

import numpy as np

from focuscrawl.cache import cached
from focuscrawl.errors import FocusError, FocusNote, FocusWarning

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
DEFAULT, NONE = "default", "none"
VARIABLE = "FOCUSCRAWL_VECTORS"
DIMENSIONS = 128

_TOKENIZER, _WEIGHTS = "tokenizer.json", "model.safetensors"
_TABLE = "word_embeddings.weight"
_ROWS_FOR_AXES = 5_000
_LONGEST_TEXT = 400
_PATIENCE_SECONDS = 8

type Tokens = tuple[int, ...]


class WordVectors:
    """`name` says where they came from."""

    def __init__(self, folder: Path, name: str) -> None:
        from tokenizers import Tokenizer

        self.name = name
        tokenizer = Tokenizer.from_file(folder / _TOKENIZER)
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        stored = cached("vectors", [folder / _WEIGHTS, __file__], lambda: _table_file(folder / _WEIGHTS))
        self._table = np.load(io.BytesIO(stored))
        self._word_tokens = lru_cache(maxsize=100_000)(self._tokenize)

    def tokens(self, text: str) -> Tokens:
        """Numbers are left out: in a link they are ids and dates more often than they are names."""
        words = text[:_LONGEST_TEXT].split()
        return tuple(chain.from_iterable(map(self._word_tokens, words)))

    def embed(self, texts: Sequence[Tokens]) -> np.ndarray:
        """A row of length 1 for each text, or of zeros if it has no tokens."""
        # Each text gets the last row, which is zeros, since reduceat cannot sum nothing.
        rows = self._table.take([token for text in texts for token in (*text, -1)], axis=0)
        return unit(np.add.reduceat(rows, [0, *accumulate(len(text) + 1 for text in texts[:-1])]))

    def _tokenize(self, word: str) -> Tokens:
        if not any(map(str.isalpha, word)):
            return ()
        ids = self._tokenizer.encode(word.strip(".,;:!?()\"'"), add_special_tokens=False).ids
        return tuple(token for token in ids if token < len(self._table))


def unit(vectors: np.ndarray) -> np.ndarray:
    scaled: np.ndarray = vectors / np.sqrt(np.vecdot(vectors, vectors) + 1e-12)[..., None]
    return scaled


def _table_file(path: Path) -> bytes:
    from safetensors import safe_open

    with safe_open(path, "numpy") as weights:
        names = [name for name in weights.keys() if name.endswith(_TABLE)]  # noqa: SIM118 - it is no dict
        if not names:
            raise ValueError(f"{_WEIGHTS} has no {_TABLE}")
        table = weights.get_tensor(names[0]).astype(np.float32, copy=False)
    np.save(file := io.BytesIO(), _compressed(table))
    return file.getvalue()


def _compressed(table: np.ndarray) -> np.ndarray:
    """On the main axes, partly whitened: that ranks links as well as the whole table, in a third of the time."""
    sample = table[:: 1 + len(table) // _ROWS_FOR_AXES]
    centre = sample.mean(axis=0)
    spread, axes = np.linalg.eigh((sample - centre).T @ (sample - centre))
    projection = (axes / np.maximum(spread, 1e-3 * spread[-1]) ** 0.25)[:, -DIMENSIONS:]
    return np.vstack([table @ projection - centre @ projection, np.zeros(projection.shape[1], np.float32)])


def vector_source(given: str | None) -> str:
    """DEFAULT, NONE or an absolute folder, from the option or else the environment. A bad folder is refused."""
    source = given or os.environ.get(VARIABLE) or DEFAULT
    if source.lower() in (DEFAULT, NONE):
        return source.lower()
    return _from_folder(Path(source).expanduser().resolve()).name


def load_vectors(source: str, language: str, *, download: bool = True) -> WordVectors | None:
    """None, with a warning, if they cannot be had. The default ones cover English only."""
    if source == NONE or (source == DEFAULT and language != "en"):
        return None
    try:
        return _default(download) if source == DEFAULT else _from_folder(Path(source))
    except _UnavailableError as error:
        warnings.warn(f"Going on without word vectors, which finds somewhat fewer pages. {error}", FocusWarning, 2)
        return None


class _UnavailableError(FocusError):
    pass


@cache
def _from_folder(folder: Path, name: str = "") -> WordVectors:
    from safetensors import SafetensorError

    try:
        return WordVectors(folder, name or str(folder))
    except (OSError, ValueError, TypeError, SafetensorError) as error:
        raise _UnavailableError(
            f"Cannot read word vectors from {folder}: {error}. "
            f"Give --vectors a folder with a model's {_TOKENIZER} and {_WEIGHTS}, or none."
        ) from None


def _default(download: bool) -> WordVectors:
    # Only the constants: the client takes longer to import than the vectors take to load.
    from huggingface_hub import constants

    folder = Path(constants.HF_HUB_CACHE, f"models--{MODEL.replace('/', '--')}", "snapshots", REVISION)
    if not all((folder / name).exists() for name in (_TOKENIZER, _WEIGHTS)):
        if not download or constants.HF_HUB_OFFLINE:
            raise _UnavailableError(f"{MODEL} has not been downloaded.")
        _download()
    return _from_folder(folder, f"{MODEL}@{REVISION[:7]}")


def _download() -> None:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    try:
        # The download itself would keep trying for minutes, on every run of a machine that is offline.
        get_hf_file_metadata(hf_hub_url(MODEL, _TOKENIZER, revision=REVISION), token=False, timeout=_PATIENCE_SECONDS)
        warnings.warn(
            f"Downloading word vectors from the Hugging Face Hub, once: {MODEL}, 91 MB. To do without: --vectors none",
            FocusNote,
            stacklevel=2,
        )
        for name in (_TOKENIZER, _WEIGHTS):
            hf_hub_download(MODEL, name, revision=REVISION, token=False)
    except FocusError:
        raise
    except Exception as error:  # noqa: BLE001 - the client passes on those of its several transports
        raise _UnavailableError(
            f"{MODEL} could not be downloaded ({type(error).__name__}). Give --vectors a folder that holds it, or none."
        ) from None
