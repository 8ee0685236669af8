"""Writes programs for wide.c. They are large, sparse, hinted, threaded or late, as real jobs are."""

import random
from dataclasses import dataclass

SWITCH = ("enable", "disable", "automatic")
HINTS = {
    **dict.fromkeys(("romio_cb_read", "romio_cb_write", "romio_ds_read"), SWITCH),
    "romio_ds_write": ("disable", "disable", "enable"),
    "romio_no_indep_rw": ("true",),
    "romio_cb_alltoall": SWITCH,
    "cb_nodes": (1, 2, 3),
    "cb_config_list": ("*:*", "*:2"),
    "cb_buffer_size": (16384, 1 << 20),
    "collective_buffering": ("true", "false"),
    "ind_rd_buffer_size": (4096, 1 << 20),
    "ind_wr_buffer_size": (4096, 1 << 20),
    "striping_factor": (2,),
    "striping_unit": (65536,),
    "access_style": ("write_once", "read_mostly,random"),
    "file_perm": ("0600",),
    "OMPIO_SHAREDFP_RELAXED_ORDERING": ("true",),
}
CONSTRUCTORS = ("vector", "subarray", "indexed", "indexed_resized", "empty_member", "empty_block")
MANNERS = (
    None,
    None,
    "collective",
    "collective",
    "collective",
    "nonblocking",
    "split",
    "nonblocking_collective",
)
LONG_DELAY = 3500  # milliseconds


@dataclass(frozen=True)
class Program:
    """Each line is a tuple of words. The first is the program's own, and the others are its steps."""

    number: int
    lines: tuple

    def __str__(self):
        head, *steps = self.lines
        return "".join(f"{' '.join(line)}\n" for line in [(*head, f"number={self.number}"), *steps, ("end",)])

    @property
    def has_handover(self):
        return any(line[0] == "handover" for line in self.lines)

    @property
    def words(self):
        return {word.rstrip("0123456789") for line in self.lines for word in line}

    @property
    def delay(self):
        """In seconds."""
        return sum(int(word[5:]) for line in self.lines for word in line if word.startswith("late=")) / 1000

    def simpler(self):
        """Without one step, and then without one key."""
        lines = self.lines
        for place in reversed(range(1, len(lines))):
            yield Program(self.number, lines[:place] + lines[place + 1 :])
        for place, line in enumerate(lines):
            for word in range(1, len(line)):
                shorter = line[:word] + line[word + 1 :]
                yield Program(self.number, (*lines[:place], shorter, *lines[place + 1 :]))


def line_of(word, **keys):
    return (
        word,
        *(f"{key}={int(value) if value is True else value}" for key, value in keys.items() if value),
    )


class Generator:
    """Each program uses a small random part of all that there is."""

    def __init__(self, seed, number, scale, has_threads):
        self._random, self._number = random.Random(f"{seed} {number}"), number
        self._scale, self._has_threads = scale, has_threads
        self._size = self._pick(*["small"] * 5, "many_pieces", "many_pieces", "huge_blocks")

    def _pick(self, *choices):
        return self._random.choice(choices)

    def _sometimes(self, one_in, *choices):
        return self._pick(*choices or [True]) if self._random.randrange(one_in) == 0 else None

    def _shape(self):
        """A view of up to a million pieces, or of blocks of up to 8 GiB. A block and a tile have one more."""
        if self._size == "huge_blocks":
            return {
                "views": "slabs",
                "by": self._pick("subarray", "vector"),
                "block": self._pick(3 << 27, 1 << 30),
            }
        views = self._pick(
            None, None, None, "common", "interleaved", "interleaved", "slabs", "odd_dense", "even_dense"
        )
        is_large = self._size == "many_pieces"
        return {
            "views": views,
            "by": self._pick(*CONSTRUCTORS, "vector", "subarray"),
            "block": self._pick(0, 0, 3, 15),
            "gap": self._pick(0, 1, 2, 16),
            "pieces": self._scale * self._pick(10_000, 100_000)
            if is_large
            else self._pick(0, 1, 30 * self._scale),
        }

    def _head(self):
        hints = {f"hint:{key}": self._sometimes(8, *values) for key, values in HINTS.items()}
        own = self._sometimes(2, "descriptor", "descriptor", "lock_part", "lock_all")
        if own == "lock_all":
            hints["hint:romio_ds_write"] = "disable"  # A sieve would wait for the program's lock.
        return line_of(
            "program",
            **self._shape(),
            lead=self._pick(0, 0, 0, 64, 4096, (1 << 32) - 256),
            element=self._pick(None, "long", "double"),
            representation=self._sometimes(10, "external32"),
            access=self._sometimes(6, "wronly"),
            mode=self._sometimes(2, "append", "excl", "unique", "delete", "sequential", "sequential"),
            handler=self._sometimes(2, "fatal", "count", "jump"),
            own=own,
            twice=self._sometimes(8),
            then=self._sometimes(4, "chdir", "unlink"),
            cartesian=self._sometimes(5),
            **hints,
        )

    def _count(self):
        return self._scale * (
            self._pick(16, 2000, 20_000) if self._size == "many_pieces" else self._pick(1, 4, 100)
        )

    def _transfer(self, verb):
        manner, repeats = self._pick(*MANNERS), self._sometimes(8, 3, 2000 * self._scale)
        return {
            "manner": manner,
            "pointer": self._pick(None, "individual", "shared"),
            "first": self._pick(0, 0, 0, 1, 7, 400),
            "count": 4 if repeats else self._pick(0, *[self._count()] * 9),
            "repeats": repeats,
            "buffer": self._sometimes(4, *CONSTRUCTORS),
            "again": verb == "write" and not repeats and self._sometimes(4, 3),
            "ignores": self._sometimes(3),
            "alone": self._sometimes(4),
            "second": self._sometimes(2),
            "same": verb == "read" and self._sometimes(3),
            # Several libraries never end a request that passes the end.
            "past_end": verb == "read" and manner in (None, "collective") and self._sometimes(6),
        }

    def _step(self, verb):
        keys = {
            "write": lambda: self._transfer(verb),
            "read": lambda: self._transfer(verb),
            "seek": lambda: {"pointer": self._pick("individual", "shared")},
            "atomic": lambda: {"off": self._sometimes(5)},
            "handover": lambda: {"read_only": self._sometimes(2)},
            "threads": lambda: {"count": 2000 * self._scale},
        }.get(verb, lambda: {"count": self._count()})()
        late = self._sometimes(6, 20) or self._sometimes(50 if verb == "atomic" else 1000, LONG_DELAY)
        return line_of(
            verb, **keys, joined=self._sometimes(2), late=late, late_rank=late and self._pick(0, 1)
        )

    def program(self):
        others = ("seek", "seek", "set_size", "preallocate", "atomic", "mistake", "handover")
        verbs = [*["write", "read"] * 4, *others, *["threads"] * 3 * self._has_threads]
        steps = [
            self._pick("write", "write", *verbs),
            *(self._pick(*verbs) for _ in range(self._pick(1, 2, 4, 6))),
        ]
        return Program(
            self._number, (self._head(), *map(self._step, ["write", *steps][self._pick(0, 0, 1) :]))
        )
