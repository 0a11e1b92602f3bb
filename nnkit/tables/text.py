"""Raw text as inputs: counts of its words, and their TF-IDF weights from the training rows."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd

from nnkit.numerics.statistics import evenly
from nnkit.numerics.types import Array, Indices

UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # Thai, Lao, kana and Chinese characters
MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff"  # accents and Indic vowels, which \w leaves out
WORD = re.compile(rf"[{UNSPACED}]|(?:[^\W{UNSPACED}]|[{MARKS}]){{2,}}")
MANY_DOCUMENTS = 100  # from which a word that only one of them has is dropped


def words_of(text: str) -> list[str]:
    """Runs of two or more letters or digits, in lower case; or, without spaces, each character."""
    return WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def typical_words(texts: Sequence[str]) -> float:
    """The median number of words with letters in them."""
    sample = texts[evenly(len(texts), 200)]
    return float(np.median([sum(map(str.isalpha, words_of(text))) for text in sample] or [0]))


def vocabulary(texts: Iterable[str]) -> list[str]:
    """Every word, in order."""
    return sorted({word for text in texts for word in words_of(text)})


def word_counts(texts: pd.Series, words: list[str]) -> Any:
    """A CSR array of (texts, words). Other words, and a missing text, count nothing."""
    from scipy.sparse import csr_array

    columns = {word: column for column, word in enumerate(words)}
    found = [[columns[w] for w in words_of(text) if w in columns] for text in texts.fillna("")]
    starts = np.cumsum([0, *map(len, found)])
    indices = np.fromiter(chain.from_iterable(found), np.intp, starts[-1])
    counts = csr_array((np.ones(len(indices)), indices, starts), (len(found), len(words)))
    counts.sum_duplicates()
    return counts


@dataclass(frozen=True)
class TfIdf:
    """Gives a word (1 + log count) times its inverse document frequency, and each text length 1.

    Other inputs are brought to a range of 1, so that none outweighs the words.
    """

    others: Indices  # the columns that count no word
    shifts: Array
    spans: Array
    words: list[Indices]  # for each column of text, the columns of X that are kept
    rarities: list[Array]  # and their inverse document frequencies

    @classmethod
    def of(cls, X: Any, blocks: Sequence[range]) -> Self:
        """From sparse training rows, in which these runs of columns count words."""
        count, documents = X.shape[0], np.bincount(X.indices[X.data != 0], minlength=X.shape[1])
        least = 2 if count >= MANY_DOCUMENTS else 1
        words = [block.start + np.flatnonzero(documents[block] >= least) for block in blocks]
        rarities = [1 + np.log((1 + count) / (1 + documents[kept])) for kept in words]
        others = np.setdiff1d(np.arange(X.shape[1]), np.concatenate(blocks))
        rest = X[:, others]
        low, high = (np.ravel(end.toarray()) for end in (rest.min(axis=0), rest.max(axis=0)))
        shifts = np.where(documents[others] == count, low, 0)  # zeros stay zeros
        return cls(others, shifts, np.where(high > low, high - low, np.inf), words, rarities)

    def apply(self, X: Any) -> Any:
        """A CSR array of the other inputs, and then the kept words."""
        from scipy.sparse import csr_array, hstack

        shifts = csr_array(np.ones((X.shape[0], 1))) @ csr_array(self.shifts[None])
        parts = [(X[:, self.others] - shifts).multiply(1 / self.spans)]
        for kept, rarity in zip(self.words, self.rarities, strict=True):
            part = X[:, kept]
            part.data = (1 + np.log(part.data)) * rarity[part.indices]
            lengths = np.sqrt((part * part).sum(axis=1))
            parts.append(part.multiply(1 / np.where(lengths, lengths, 1)[:, None]))
        return csr_array(hstack(parts))
