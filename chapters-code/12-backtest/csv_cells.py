"""Numbers and times as people write them. A whole column decides how it is read."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from itertools import pairwise

Column = dict[int, str]  # by line number

CURRENCY = re.compile(r"[$€£¥₹]|^[A-Z]{3,4}\s|\s[A-Z]{3,4}$|^['=]|\"")
GROUPED = (
    r"[-+]?(?:\d*|[1-9]\d?(?:[{0}]\d\d)*[{0}]\d{{3}}|[1-9]\d{{0,2}}(?:[{0}]\d{{3}})+)"
)
NUMBER = GROUPED + r"(?:[{1}]\d*)?(?<=\d|[{1}])(?:[eE][-+]?\d+)?"
SPACES = " '\u2019"
STYLES = {
    ".": re.compile(NUMBER.format("," + SPACES, ".")),
    ",": re.compile(NUMBER.format("." + SPACES, ",")),
}
MONTHS = [
    "jan",
    "feb",
    "mar",
    "apr",
    "may",
    "jun",
    "jul",
    "aug",
    "sep",
    "oct",
    "nov",
    "dec",
]
CLOCK = re.compile(
    r"T?(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*([AP]M)?\s*(?:UTC|GMT|Z)?(?:([-+]\d\d):?(\d\d)?)?"
)
# Rows that are out of order are sorted only by a full date or by seconds since 1970.
BEYOND_DOUBT = re.compile(r"\d{4}-\d\d-\d\d|\d{9}")


def number(text: str, point: str = ".") -> float | None:
    text = CURRENCY.sub("", text).replace("−", "-").strip()
    if not STYLES[point].fullmatch(text) or not re.search(r"\d", text):
        return None
    return float(re.sub(rf"[^\d{point}eE+-]", "", text).replace(",", "."))


def is_number(text: str) -> bool:
    return any(number(text, point) is not None for point in STYLES)


def numbers(column: Column, point_is_usual: bool) -> list[float]:
    readings, stuck = [], []
    for point in STYLES:
        values = []
        for line, text in column.items():
            if (value := number(text, point)) is None:
                stuck.append(line)
                break
            values.append(value)
        else:
            if point == "." and point_is_usual:
                return values
            readings.append(values)
    if not readings:
        text = column[line := max(stuck)]
        fault = (
            "is not written like the closes above it"
            if is_number(text)
            else "is not a price"
        )
        raise ValueError(
            f"line {line}: {text[:40]!r} {fault}; correct or delete that row"
        )
    for line, one, other in zip(column, readings[0], readings[-1], strict=True):
        if one != other:
            raise ValueError(
                f"line {line}: {column[line]!r} could be {one:g} or {other:g}; "
                "save the closes with two or four decimals"
            )
    return readings[0]


def moment(text: str, order: str) -> datetime | None:
    """`order` is "ymd", "dmy" or "mdy". A named month or a long year overrules it."""
    with suppress(ValueError):
        iso = datetime.fromisoformat(text)
        return iso if iso.tzinfo else iso.replace(tzinfo=UTC)
    text = re.sub(r"(?i)([ap])\.m\.", r"\1m", text)
    clock, date = CLOCK.search(text.upper()), CLOCK.sub(" ", text.upper()).lower()
    parts = re.findall(r"\d+", date)
    if month := next((n for n, it in enumerate(MONTHS, 1) if it in date), None):
        parts, order = ["1", *parts][-2:], "dmy"  # a month alone starts on its first
        parts.insert(1, str(month))
    elif re.fullmatch(r"\d{4}\D\d\d?", text):
        parts.append("1")
    if len(parts) != 3 or max(map(len, parts)) > 4:
        return None
    order = "ymd" if len(parts[0]) == 4 else order
    fields = dict(zip(order, map(int, parts), strict=True))
    if fields["y"] < 100:
        fields["y"] += 2000 if fields["y"] < 69 else 1900
    hours, minutes, seconds, half, east, more = clock.groups("") if clock else [""] * 6
    hour = int(hours or 0) % (12 if half else 24) + 12 * (half == "PM")
    with suppress(ValueError, OverflowError):
        zone = timezone(
            timedelta(hours=int(east or 0), minutes=int(east[:1] + (more or "0")))
        )
        day = datetime(
            fields["y"], fields["m"], fields["d"], hour, int(minutes or 0), tzinfo=zone
        )
        return day + timedelta(seconds=float(seconds or 0))
    return None


def _seconds(order: str) -> Callable[[str], float | None]:
    return lambda text: it.timestamp() if (it := moment(text, order)) else None


def _time_of_day(text: str) -> float | None:
    return (
        _seconds("ymd")(f"2000/1/1 {text}") if CLOCK.fullmatch(text.upper()) else None
    )


READINGS: list[Callable[[str], float | None]] = [
    number,
    lambda text: number(text, ","),
    _time_of_day,
    *map(_seconds, ("dmy", "mdy", "ymd")),
]


def is_time(text: str) -> bool:
    return any(read(text) is not None for read in READINGS)


def oldest_first(column: Column) -> list[int]:
    """The line numbers, in the order of their times."""
    lines, readings, stuck = list(column), [], []
    if len(lines) > 1 and len(set(column.values())) == 1:
        raise ValueError(
            "every row has the same time; restore that column, or delete it"
        )
    for read in READINGS:
        times = []
        for line, text in column.items():
            if (time := read(text)) is None:
                stuck.append(line)
                break
            times.append(time)
        else:
            if all(a <= b for a, b in pairwise(times)):
                return lines
            readings.append(times)
    if not readings:
        text = column[line := max(stuck)]
        raise ValueError(
            f"line {line}: cannot read the time {text[:40]!r}; "
            "write it as 2024-01-31 09:30"
        )
    if any(all(a >= b for a, b in pairwise(times)) for times in readings):
        return lines[::-1]
    times, first_at = readings[0], dict[float, int]()
    if not all(BEYOND_DOUBT.match(text) for text in column.values()):
        raise ValueError(
            "the rows seem to be out of order; sort them, and write their times "
            "as 2024-01-31 09:30"
        )
    for time, line in zip(times, lines, strict=True):
        if first_at.setdefault(time, line) != line:
            raise ValueError(
                f"the rows are out of order, and lines {first_at[time]} and {line} "
                "have the same time; keep one series, in UTC"
            )
    return [first_at[time] for time in sorted(times)]
