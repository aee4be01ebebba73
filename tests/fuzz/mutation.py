"""Seeded damage to bytes and to JSON values."""

import json

ODD_BYTES = [b"\0", b"\xff", b"\x80", b"\x7f", b'"', b"\\", b"\\ud800", b"\xed\xa0\x80", b"[" * 999]
ODD_VALUES = [
    *(None, True, False, "", " ", "\0", "\ud800", "x" * 256, "😀" * 256, "x" * 257, [], {}, [[]]),
    *(0, -1, 1, 0.5, 2**31, 2**63 - 1, 2**63, 10**255, 10**11, 7.25e12, 1e308, 5e-324, -0.0),
    *(float("nan"), float("inf"), [[1] * 21] * 32, [[0] * 21] * 33, [[0.5] * 20]),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2026-02-30T00:00:00Z"),
    *("1969-12-31T23:59:59Z", "2016-12-31T23:59:60Z", "2026-01-01T00:00:00", "2026-01-01"),
    *("Pacific/Kiritimati", "Asia", "../UTC", "/UTC", "zone.tab", "UTC\0", "localtime"),
    *("post", "delete_post", "erase_user", "opt_out", "opt_in", "review", "dismissed"),
]


def damaged(random, data):
    data = bytearray(data)
    for _ in range(random.choice([1, 1, 2, 8])):
        at, size = random.randrange(len(data) + 1), random.choice([1, 1, 2, 8, 64])
        match random.randrange(7):
            case 0:
                del data[at : at + size]
            case 1:
                del data[at:]
            case 2:
                data[at:at] = random.choice([*ODD_BYTES, data[random.randrange(at + 1) :][:size]])
            case _:
                data = overwritten(random, data)
    return bytes(data)


def overwritten(random, data, start=0, stop=None):
    """Of the same length."""
    data = bytearray(data)
    if (stop := min(stop or len(data), len(data))) > start:
        at = random.randrange(start, stop)
        size = min(random.choice([1, 1, 2, 4, 8]), stop - at)
        flipped = bytes([data[at] ^ 1 << random.randrange(8)])
        new = random.choice([flipped, random.randbytes(size), b"\xff" * size, b"\0" * size])
        data[at : at + len(new)] = new
    return data


def changed(random, value):
    """A JSON value with one part replaced or left out."""
    if not (isinstance(value, dict | list) and value) or random.random() < 0.03:
        return random.choice(ODD_VALUES)
    value = value.copy()
    key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if random.random() < 0.1:
        del value[key]
    else:
        value[key] = changed(random, value[key])
    return value


def changed_json(random, value):
    return json.dumps(changed(random, value)).encode()
