"""Orders that keep the place of a thing from favouring it."""


def balanced_orders(count: int) -> list[list[int]]:
    """A Williams design: each item takes each place, and follows each other, equally often."""
    first = [(step + 1) // 2 if step % 2 else -step // 2 for step in range(count)]
    orders = [[(index + shift) % count for index in first] for shift in range(count)]
    return orders + [order[::-1] for order in orders if count % 2 and count > 1]


def task_order(kinds: int, turn: int) -> list[tuple[int, int]]:
    """Each kind once for each of two sides, as (kind, side).

    The sides go A B B A and then B A A B, so the two tasks of one kind lie far apart and neither
    side comes earlier on average. Every other ``turn`` begins with B.
    """
    orders = balanced_orders(kinds)
    order = orders[turn // 2 % len(orders)]
    half = [(kind, (turn + (place + 1) // 2) % 2) for place, kind in enumerate(order)]
    return half + [(kind, 1 - side) for kind, side in half]
