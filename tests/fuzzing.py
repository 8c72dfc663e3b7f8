"""Seeded cases, and ways to damage text and JSON. `FUZZ=100` in the environment runs a hundred times as many."""

import copy
import os
import random

_BYTES = [b"", b"\0", b"\xff", b"\n", b"\r", b" ", b'"', b"'", b"\\", b",", b"-", b".", b"9" * 30, b"1e999", b"nan"]
ODD_VALUES = [None, True, False, 0, 1, -1, 3, 0.5, -1e39, 1e300, 2**31, 10**400, "", "x", "1", "\0", "\ud800", [], {}]
ODD_VALUES += [[[]], [None], [1, 2], {"name": 1}, float("nan"), float("inf")]
_LETTERS = "abcXYZ019 _-.,;|\"'&<>=\\/%\u00e9\u65e5\U0001f600"


def cases(count):
    """Yield a generator for each case. Its seed is printed, so the last line of a failure names it."""
    for seed in range(count * int(os.environ.get("FUZZ", "1"))):
        print("seed", seed)
        yield random.Random(seed)


def name(rng, letters=_LETTERS):
    return "n" + "".join(rng.choices(letters, k=rng.randrange(8))) + "z"


def number(rng):
    """Return a value that nine digits hold exactly."""
    return float(f"{rng.uniform(-9, 9):.{rng.randrange(5)}f}e{rng.choice([0, 0, 0, 1, 2, -5])}") + 0.0


def damaged(rng, data, words=()):
    """Return `data` with a few bytes or lines cut, repeated, moved or replaced, some by the format's own `words`."""
    for _ in range(rng.choice([1, 1, 1, 2, 5])):
        at, length, way = rng.randrange(len(data) + 1), rng.choice([0, 1, 1, 4, 20]), rng.randrange(10)
        if way < 5:
            word = rng.choice([*_BYTES, *(word.encode() for word in words), rng.randbytes(1)])
            data = data[:at] + word * rng.choice([1, 1, 1, 1, 2, 1500]) + data[at + length :]
        elif way < 7:
            data = data[:at] + bytes([rng.choice([0, 1, 127, 255, rng.randrange(256)])]) + data[at + 1 :]
        elif way < 9:
            lines = data.split(b"\n")
            line = lines.pop(rng.randrange(len(lines)))
            for _ in range(rng.randrange(3)):
                lines.insert(rng.randrange(len(lines) + 1), line)
            data = b"\n".join(lines)
        else:
            data = data[:at]
    return data


def altered(rng, value, odd=ODD_VALUES):
    """Return a copy of lists and dictionaries in which one part is gone, repeated, renamed or of another kind."""
    value = holder = copy.deepcopy(value)
    while True:
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (isinstance(holder[key], list | dict) and holder[key] and rng.random() < 0.8):
            break
        holder = holder[key]
    way = rng.randrange(6)
    if way == 0:
        del holder[key]
    elif way == 1 and isinstance(holder, list):
        holder.append(holder[key])
    elif way == 1:
        holder[rng.choice(["name", "x", "", "0:x", "-9:location"])] = holder.pop(key)
    else:
        holder[key] = copy.deepcopy(rng.choice(odd))
    return value
