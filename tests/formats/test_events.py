from motorium.formats.events import difference
from motorium.messages import ActionEvent

ACTION = ActionEvent("a", 1, 2, 3, 0.9)
ROUTINE = ActionEvent("r", 1, 2, 3, 0.9, "routine")


def test_rounding_and_order_across_kinds_are_ignored():
    assert not difference([ACTION, ROUTINE], [ROUTINE, ActionEvent("a", 1, 2, 3 + 1e-6, 0.9)])


def test_first_mismatch_is_described():
    longer_action = ActionEvent("a", 1, 2.1, 3, 0.9)
    assert "but saw a from 1.00 to 2.10 s" in difference([ACTION], [longer_action])
    assert difference([], [ACTION]).startswith("Expected no more events")
