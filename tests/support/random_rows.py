"""Seeded rows, partitionings and filters that PyIceberg and Spark both take."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal
from random import Random

# Steps below zero are before 1970.
VALUES = {
    "id": lambda step: step,
    "ts": lambda step: datetime(1970, 1, 1, tzinfo=UTC) + timedelta(hours=7 * step),
    "day": lambda step: VALUES["ts"](step * 12).date(),
    "name": lambda step: f"{'abé日'[step // 4 % 4]}{step % 3} and more than bounds hold {step}",
    "price": lambda step: Decimal(step * 25).scaleb(-2),
}
TRANSFORMS = {
    "id": ["bucket[3]", "truncate[10]"],
    "ts": ["day", "hour"],
    "day": ["identity", "month", "year"],
    "name": ["bucket[2]", "truncate[1]", "truncate[2]"],
    "price": ["identity"],
}
SPREAD = 12


def random_rows(random: Random, count: int) -> list[dict]:
    """Each column's values lie close together, so that bounds tell files apart."""
    centres = {column: random.randint(-SPREAD, SPREAD) for column in VALUES}
    return [
        {
            column: None if random.random() < 0.1 else VALUES[column](at + random.randint(-2, 2))
            for column, at in centres.items()
        }
        for _ in range(count)
    ]


def random_partitioning(random: Random, count: int) -> list[tuple[str, str]]:
    """Different columns, each with a transform."""
    columns = random.sample(list(TRANSFORMS), count)
    return [(column, random.choice(TRANSFORMS[column])) for column in columns]


def sql_text(value) -> str:
    if isinstance(value, int | Decimal):
        return str(value)
    return f"'{value if isinstance(value, str) else value.isoformat()}'"


def random_filter(random: Random, depth: int) -> str:
    if depth > 0:
        left, right = random_filter(random, depth - 1), random_filter(random, depth - 1)
        return f"{random.choice(['', '', 'not '])}({left} {random.choice(['and', 'or'])} {right})"

    column = random.choice(list(VALUES))
    one, two = (VALUES[column](random.randint(-SPREAD, SPREAD)) for _ in range(2))
    negation = random.choice(["", "not "])
    tests = [f"{symbol} {sql_text(one)}" for symbol in ("<", "<=", "=", "!=", ">=", ">")]
    tests += [f"is {negation}null", f"{negation}in ({sql_text(one)}, {sql_text(two)})"]
    if column == "name":
        tests += [f"{negation}like '{one[:length]}%'" for length in (1, 2, 20)]
    return f"{column} {random.choice(tests)}"
